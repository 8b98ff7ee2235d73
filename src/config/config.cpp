#include "config/config.h"

// toml++ asserts things that bad input breaks, and under NDEBUG lets the compiler assume them.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

struct config {
    toml::table root;
};

namespace {

config_result fail(config_error *error, size_t line, const std::string &message) {
    error->line = static_cast<int>(line);
    snprintf(error->message, sizeof error->message, "%s", message.c_str());
    return CONFIG_INVALID;
}

size_t line_with_too_many_dots(std::string_view text) {
    size_t line = 1, dots = 0;
    for (char letter : text) {
        if (letter == '\n')
            line++, dots = 0;
        else if (letter == '.' && ++dots > CONFIG_MAX_DOTS_PER_LINE)
            return line;
    }
    return 0;
}

// `debug = true` hides every key under [debug], which is a wrong type and not an absence.
config_result check_parents(const config *config, std::string_view key, config_error *error) {
    for (size_t dot = key.find('.'); dot != key.npos; dot = key.find('.', dot + 1)) {
        const toml::node *parent = config->root.at_path(key.substr(0, dot)).node();
        if (parent && !parent->is_table())
            return fail(error, parent->source().begin.line,
                        std::string(key.substr(0, dot)) + " must be a table");
    }
    return CONFIG_ABSENT;
}

// `take` stores the node's value and returns true, if the node has the wanted type.
template <typename Take>
config_result get(const config *config, const char *key, const char *wanted, config_error *error, Take take) {
    const toml::node *node = config->root.at_path(key).node();
    if (!node)
        return check_parents(config, key, error);
    if (take(*node))
        return CONFIG_FOUND;
    return fail(error, node->source().begin.line, std::string(key) + " must be " + wanted);
}

template <typename Value> bool take_exact(const toml::node &node, Value *value) {
    std::optional<Value> found = node.value_exact<Value>();
    if (found)
        *value = *found;
    return found.has_value();
}

void visit_table(const toml::table &table, const std::string &prefix,
                 void (*visit)(const char *, int, void *), void *context) {
    for (const auto &[name, node] : table) {
        std::string key = prefix + std::string(name.str());
        if (node.is_table())
            visit_table(*node.as_table(), key + ".", visit, context);
        else
            visit(key.c_str(), static_cast<int>(node.source().begin.line), context);
    }
}

} // namespace

config_result config_parse(const char *text, size_t size, config **config, config_error *error) try {
    if (size > CONFIG_MAX_BYTES)
        return fail(error, 0, "the file is larger than 1 MiB");
    std::string_view view(text, size);
    if (view.find('\0') != view.npos)
        return fail(error, 1, "the file is not UTF-8 text; save it as UTF-8");
    if (size_t line = line_with_too_many_dots(view))
        return fail(error, line, "the line has more than 256 dots; split it");
    *config = new ::config{toml::parse(view)};
    return CONFIG_FOUND;
} catch (const toml::parse_error &fault) {
    return fail(error, fault.source().begin.line, fault.what());
} catch (const std::exception &fault) {
    return fail(error, 0, fault.what());
}

config_result config_read(const char *path, config **config, config_error *error) try {
    std::ifstream file(std::filesystem::u8path(path), std::ios::binary);
    if (!file)
        return errno == ENOENT ? CONFIG_ABSENT : fail(error, 0, strerror(errno));
    std::string text;
    char block[4096];
    while (file && text.size() <= CONFIG_MAX_BYTES)
        text.append(block, file.read(block, sizeof block).gcount());
    if (file.bad())
        return fail(error, 0, strerror(errno));
    return config_parse(text.data(), text.size(), config, error);
} catch (const std::exception &fault) {
    return fail(error, 0, fault.what());
}

void config_free(config *config) {
    delete config;
}

config_result config_get_bool(const config *config, const char *key, bool *value, config_error *error) {
    return get(config, key, "true or false", error, [=](auto &node) { return take_exact(node, value); });
}

config_result config_get_integer(const config *config, const char *key, int64_t *value, config_error *error) {
    return get(config, key, "a whole number", error, [=](auto &node) { return take_exact(node, value); });
}

config_result config_get_number(const config *config, const char *key, double *value, config_error *error) {
    return get(config, key, "a number", error, [=](const toml::node &node) {
        if (node.is_integer())
            *value = static_cast<double>(node.as_integer()->get());
        return node.is_integer() || take_exact(node, value);
    });
}

config_result config_get_string(const config *config, const char *key, const char **value,
                                config_error *error) {
    return get(config, key, "text in quotes", error, [=](auto &node) { return take_exact(node, value); });
}

config_result config_get_array_length(const config *config, const char *key, size_t *value,
                                      config_error *error) {
    return get(config, key, "a list in brackets", error, [=](const toml::node &node) {
        if (node.is_array())
            *value = node.as_array()->size();
        return node.is_array();
    });
}

int config_line(const config *config, const char *key) {
    const toml::node *node = config->root.at_path(key).node();
    return node ? static_cast<int>(node->source().begin.line) : 0;
}

void config_each_key(const config *config, void (*visit)(const char *key, int line, void *context),
                     void *context) {
    visit_table(config->root, "", visit, context);
}
