// Names and whole symbols.
#include "symbols/pe/undecorate.h"

#include "symbols/pe/undecorate_internal.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 128,
    MAX_TEXT_SIZE = 4 << 20
};

// Stand-ins for names that depend on what follows them.
static const char constructor[] = "", destructor[] = "~", conversion[] = "operator ";

static const struct {
    const char *code, *name;
} special_names[] = {
    {"0", constructor},
    {"1", destructor},
    {"B", conversion},
    {"2", "operator new"},
    {"3", "operator delete"},
    {"4", "operator="},
    {"5", "operator>>"},
    {"6", "operator<<"},
    {"7", "operator!"},
    {"8", "operator=="},
    {"9", "operator!="},
    {"A", "operator[]"},
    {"C", "operator->"},
    {"D", "operator*"},
    {"E", "operator++"},
    {"F", "operator--"},
    {"G", "operator-"},
    {"H", "operator+"},
    {"I", "operator&"},
    {"J", "operator->*"},
    {"K", "operator/"},
    {"L", "operator%"},
    {"M", "operator<"},
    {"N", "operator<="},
    {"O", "operator>"},
    {"P", "operator>="},
    {"Q", "operator,"},
    {"R", "operator()"},
    {"S", "operator~"},
    {"T", "operator^"},
    {"U", "operator|"},
    {"V", "operator&&"},
    {"W", "operator||"},
    {"X", "operator*="},
    {"Y", "operator+="},
    {"Z", "operator-="},
    {"_0", "operator/="},
    {"_1", "operator%="},
    {"_2", "operator>>="},
    {"_3", "operator<<="},
    {"_4", "operator&="},
    {"_5", "operator|="},
    {"_6", "operator^="},
    {"_U", "operator new[]"},
    {"_V", "operator delete[]"},
    {"__L", "operator co_await"},
    {"__M", "operator<=>"},
    {"_D", "`vbase dtor'"},
    {"_E", "`vector deleting dtor'"},
    {"_F", "`default ctor closure'"},
    {"_G", "`scalar deleting dtor'"},
    {"_H", "`vector ctor iterator'"},
    {"_I", "`vector dtor iterator'"},
    {"_L", "`eh vector ctor iterator'"},
    {"_M", "`eh vector dtor iterator'"},
    {"_O", "`copy ctor closure'"},
    {"__E", "`dynamic initializer'"},
    {"__F", "`dynamic atexit destructor'"},
};

const char *und_fail(undecorator *in) {
    in->failed = true;
    in->at = "";
    return "";
}

const char *und_text(undecorator *in, const char *format, ...) {
    if (in->failed || in->text_size > MAX_TEXT_SIZE)
        return und_fail(in);
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    in->text_size += strlen(text) + 1;
    g_ptr_array_add(in->texts, text);
    return text;
}

bool und_skip(undecorator *in, const char *prefix) {
    size_t length = strlen(prefix);
    bool found = !strncmp(in->at, prefix, length);
    in->at += found ? length : 0;
    return found;
}

char und_next(undecorator *in) {
    return *in->at ? *in->at++ : *und_fail(in);
}

// A digit is one less than its value; anything else is hex in the letters A to P.
const char *und_number(undecorator *in) {
    const char *sign = und_skip(in, "?") ? "-" : "";
    if (g_ascii_isdigit(*in->at))
        return und_text(in, "%s%d", sign, und_next(in) - '0' + 1);
    uint64_t value = 0;
    while (*in->at >= 'A' && *in->at <= 'P')
        value = value << 4 | (und_next(in) - 'A');
    return und_skip(in, "@") ? und_text(in, "%s%" PRIu64, sign, value) : und_fail(in);
}

const char *und_nested(undecorator *in, const char *(*parse)(undecorator *in)) {
    if (in->depth == MAX_DEPTH)
        return und_fail(in);
    in->depth++;
    const char *text = parse(in);
    in->depth--;
    return text;
}

// Remembers the name that was spelled from `start` up to here.
static const char *remember(undecorator *in, const char *start, const char *name) {
    back_references *back = &in->back;
    if (in->failed || back->name_count == BACK_REFERENCES)
        return name;
    const char *spelling = und_text(in, "%.*s", (int)(in->at - start), start);
    for (unsigned i = 0; i < back->name_count; i++)
        if (!strcmp(back->spellings[i], spelling))
            return name;
    back->spellings[back->name_count] = spelling;
    return back->names[back->name_count++] = name;
}

static const char *plain_name(undecorator *in) {
    const char *start = in->at;
    if (g_ascii_isdigit(*start)) {
        unsigned number = und_next(in) - '0';
        return number < in->back.name_count ? in->back.names[number] : und_fail(in);
    }
    size_t length = strcspn(start, "@");
    if (!length || !start[length])
        return und_fail(in);
    in->at += length + 1;
    return remember(in, start,
                    g_str_has_prefix(start, "?A") ? "(anonymous namespace)"
                                                  : und_text(in, "%.*s", (int)length, start));
}

static const char *special_or_plain_name(undecorator *in) {
    if (!und_skip(in, "?"))
        return plain_name(in);
    for (size_t i = 0; i < G_N_ELEMENTS(special_names); i++)
        if (und_skip(in, special_names[i].code))
            return special_names[i].name;
    return und_fail(in);
}

static const char *template_name(undecorator *in, const char **arguments) {
    back_references outer = in->back;
    in->back = (back_references){0};
    const char *name = special_or_plain_name(in);
    *arguments = und_nested(in, und_template_arguments);
    in->back = outer;
    return name;
}

static const char *scope_name(undecorator *in) {
    const char *start = in->at, *arguments;
    if (und_skip(in, "?$")) {
        const char *name = template_name(in, &arguments);
        return remember(in, start, und_text(in, "%s%s", name, arguments));
    }
    if (g_str_has_prefix(start, "?A") || !und_skip(in, "?"))
        return plain_name(in);
    und_number(in); // which block of the function
    return und_skip(in, "?") ? und_nested(in, und_symbol) : und_fail(in);
}

// Scopes come innermost first. Returns them as a prefix, "a::b::".
static const char *scopes(undecorator *in, const char **innermost) {
    const char *prefix = "";
    while (!in->failed && !und_skip(in, "@")) {
        const char *scope = scope_name(in);
        if (!*prefix)
            *innermost = scope;
        prefix = und_text(in, "%s::%s", scope, prefix);
    }
    return prefix;
}

const char *und_type_name(undecorator *in) {
    const char *name = scope_name(in), *unused;
    return und_text(in, "%s%s", scopes(in, &unused), name);
}

// A letter from A to X gives a member's access and, in pairs, whether it is plain, static, virtual or
// a thunk. A thunk has numbers that adjust `this`.
static function_type symbol_type(undecorator *in) {
    und_skip(in, "$$J0");
    char kind = und_next(in);
    if (kind >= '0' && kind <= '4') { // a variable, or a function's exception handler
        und_type(in);
        und_qualifiers(in);
    }
    if (g_ascii_isdigit(kind))
        return (function_type){"", ""};
    unsigned sort = (kind - 'A') / 2 % 4, adjustments = sort == 3;
    if (kind == '$') {
        adjustments = und_skip(in, "R") ? 4 : 2;
        und_next(in);
    } else if (!g_ascii_isupper(kind)) {
        und_fail(in);
    }
    while (adjustments--)
        und_number(in);
    return und_function(in, kind == '$' || (kind < 'Y' && sort != 1));
}

const char *und_symbol(undecorator *in) {
    if (!und_skip(in, "?"))
        return und_fail(in);
    const char *arguments = "", *class = "";
    const char *name = und_skip(in, "?$") ? template_name(in, &arguments) : special_or_plain_name(in);
    const char *prefix = scopes(in, &class);
    function_type type = symbol_type(in);
    if (name == constructor || name == destructor)
        name = und_text(in, "%s%.*s", name, (int)(*class ? 1 + strcspn(class + 1, "<") : 0), class);
    else if (name == conversion)
        name = und_text(in, "%s%s", name, type.result);
    return und_text(in, "%s%s%s%s", prefix, name, arguments, type.parameters);
}

static char *undecorate(const char *text, const char *(*parse)(undecorator *in)) {
    undecorator in = {.at = text, .texts = g_ptr_array_new_with_free_func(g_free)};
    const char *parsed = parse(&in);
    char *result = in.failed || *in.at ? NULL : g_strdup(parsed);
    g_ptr_array_unref(in.texts);
    return result;
}

char *undecorate_symbol(const char *symbol) {
    return undecorate(symbol, und_symbol);
}

char *undecorate_type(const char *name) {
    return g_str_has_prefix(name, ".?A") ? undecorate(name + 3, und_type) : NULL;
}
