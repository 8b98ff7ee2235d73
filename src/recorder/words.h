// Splits a typed command into words, and reads flags from words into a struct.
#pragma once

#include "recorder/basics.h"

enum {
    MAX_COMMAND_BYTES = 16384
};

// A word that starts with a quote, or has one after "=", runs to the matching quote. A backslash escapes
// only that quote, so patterns and apostrophes need no care.
char **words_split(const char *line, GError **error);

typedef enum {
    FLAG_SWITCH,    // bool
    FLAG_NUMBER,    // double
    FLAG_TEXT,      // char *, owned, made valid UTF-8
    FLAG_PATH,      // char *, owned, as it was given
    FLAG_TEXT_LIST, // GPtrArray * of strings, owned
} flag_kind;

// A table of these ends with a NULL name, and has at most 32.
typedef struct {
    const char *name;
    flag_kind kind;
    size_t offset;
    const char *value_name, *help;
} flag_spec;

typedef enum {
    FLAG_TAKEN,
    FLAG_UNKNOWN,
    FLAG_INVALID,
} flag_result;

// Takes the flag at **words, and moves past it and its value. `given` gets the flag's bit.
flag_result flags_take(const flag_spec *flags, void *values, uint32_t *given, char ***words, GError **error);
// All of `words` must be flags.
bool flags_parse(const flag_spec *flags, void *values, uint32_t *given, char **words, GError **error);
bool flags_were_given(const flag_spec *flags, uint32_t given, const char *name);
char *flags_help(const flag_spec *flags);
