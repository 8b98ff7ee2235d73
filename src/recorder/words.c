#include "recorder/words.h"

#include <math.h>
#include <string.h>

// The quote that closes the one at `text`, or NULL. Phones type curly ones.
static const char *closing_quote(const char *text) {
    return *text == '"' ? "\"" : *text == '\'' ? "'" : strncmp(text, "“", strlen("“")) == 0 ? "”" : NULL;
}

// Returns what follows the closing quote, or NULL.
static const char *append_quoted(GString *word, const char *opening) {
    const char *closing = closing_quote(opening);
    size_t size = strlen(closing);
    for (const char *at = opening + size; *at; at++) {
        if (strncmp(at, closing, size) == 0)
            return at + size;
        at += *at == '\\' && strncmp(at + 1, closing, size) == 0;
        g_string_append_c(word, *at);
    }
    return NULL;
}

char **words_split(const char *line, GError **error) {
    if (strlen(line) > MAX_COMMAND_BYTES) {
        recorder_fail(error, "The command is longer than %d bytes.", MAX_COMMAND_BYTES);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    while (*(line += strspn(line, " \t\r\n"))) {
        g_autoptr(GString) word = g_string_new(NULL);
        while (line && *line && !strchr(" \t\r\n", *line)) {
            bool opens = closing_quote(line) && (!word->len || line[-1] == '=');
            if (opens)
                line = append_quoted(word, line);
            else
                g_string_append_c(word, *line++);
        }
        if (!line) {
            recorder_fail(error, "A quote is not closed: %s", word->str);
            return NULL;
        }
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}

static const flag_spec *find_flag(const flag_spec *flags, const char *name, size_t length) {
    for (; flags->name; flags++)
        if (strlen(flags->name) == length && g_ascii_strncasecmp(flags->name, name, length) == 0)
            return flags;
    return NULL;
}

static bool store_value(const flag_spec *flag, void *place, const char *value, GError **error) {
    if (flag->kind == FLAG_TEXT) {
        *(char **)place = g_utf8_make_valid(value, -1);
    } else if (flag->kind == FLAG_PATH) {
        *(char **)place = g_strdup(value);
    } else if (flag->kind == FLAG_TEXT_LIST) {
        GPtrArray **list = place;
        *list = *list ? *list : g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(*list, g_utf8_make_valid(value, -1));
    } else {
        char *end;
        *(double *)place = g_ascii_strtod(value, &end);
        if (end == value || value[strspn(value, "0123456789.-")] || *end || !isfinite(*(double *)place))
            return recorder_fail(error, "--%s needs a number, not '%s'.", flag->name, value);
    }
    return true;
}

static bool take_known(const flag_spec *flag, void *place, char ***words, GError **error) {
    const char *value = strchr(*(*words)++, '=');
    if (flag->kind == FLAG_SWITCH) {
        *(bool *)place = true;
        return !value || recorder_fail(error, "--%s takes no value.", flag->name);
    }
    if (value)
        return store_value(flag, place, value + 1, error);
    if (!**words || g_str_has_prefix(**words, "--"))
        return recorder_fail(error, "--%s needs a value.", flag->name);
    return store_value(flag, place, *(*words)++, error);
}

flag_result flags_take(const flag_spec *flags, void *values, uint32_t *given, char ***words, GError **error) {
    const char *word = **words;
    const flag_spec *flag =
        g_str_has_prefix(word, "--") ? find_flag(flags, word + 2, strcspn(word + 2, "=")) : NULL;
    if (!flag)
        return FLAG_UNKNOWN;
    uint32_t bit = 1u << (flag - flags);
    if (*given & bit && flag->kind != FLAG_SWITCH && flag->kind != FLAG_TEXT_LIST) {
        recorder_fail(error, "--%s is given twice.", flag->name);
        return FLAG_INVALID;
    }
    *given |= bit;
    return take_known(flag, (char *)values + flag->offset, words, error) ? FLAG_TAKEN : FLAG_INVALID;
}

bool flags_parse(const flag_spec *flags, void *values, uint32_t *given, char **words, GError **error) {
    while (*words) {
        flag_result result = flags_take(flags, values, given, &words, error);
        if (result == FLAG_UNKNOWN && **words == '-')
            return recorder_fail(error, "There is no flag %s here.", *words);
        if (result == FLAG_UNKNOWN)
            return recorder_fail(error, "Unexpected word '%s'. Put quotes around a value with spaces.",
                                 *words);
        if (result == FLAG_INVALID)
            return false;
    }
    return true;
}

bool flags_were_given(const flag_spec *flags, uint32_t given, const char *name) {
    return given >> (find_flag(flags, name, strlen(name)) - flags) & 1;
}

char *flags_help(const flag_spec *flags) {
    GString *help = g_string_new(NULL);
    for (; flags->name; flags++) {
        g_autofree char *usage = g_strjoin(" ", flags->name, flags->value_name, NULL);
        g_string_append_printf(help, "  --%-20s%s\n", usage, flags->help);
    }
    return g_string_free(help, false);
}
