// What the two halves of the undecorator share: names and types contain each other.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    BACK_REFERENCES = 10
};

// A digit stands for one of the first ten names, or parameter types, of the innermost template.
typedef struct {
    const char *names[BACK_REFERENCES], *spellings[BACK_REFERENCES], *types[BACK_REFERENCES];
    unsigned name_count, type_count;
} back_references;

// After a failure the input reads as ended, so every loop stops.
typedef struct {
    const char *at;
    bool failed;
    unsigned depth;
    size_t text_size;
    GPtrArray *texts; // owns every string that the functions return
    back_references back;
} undecorator;

typedef struct {
    const char *result, *parameters; // "int", "(char) const"
} function_type;

const char *und_fail(undecorator *in);
const char *und_text(undecorator *in, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool und_skip(undecorator *in, const char *prefix);
char und_next(undecorator *in);
const char *und_number(undecorator *in);

// Runs `parse` one level deeper, or fails when names nest too deep.
const char *und_nested(undecorator *in, const char *(*parse)(undecorator *in));

const char *und_symbol(undecorator *in);
const char *und_type_name(undecorator *in);

const char *und_type(undecorator *in);
const char *und_qualifiers(undecorator *in);
const char *und_template_arguments(undecorator *in);
function_type und_function(undecorator *in, bool has_this);
