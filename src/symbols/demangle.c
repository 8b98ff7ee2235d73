#include "symbols/demangle.h"

#include "symbols/pe/undecorate.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

// A short name can expand exponentially through back references.
enum {
    MAX_OUTPUT = 256 * 1024
};

typedef struct {
    GString *text;
    jmp_buf too_long;
} output;

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *context);

static void append(const char *text, size_t length, void *context) {
    output *out = context;
    if (out->text->len > MAX_OUTPUT)
        longjmp(out->too_long, 1);
    g_string_append_len(out->text, text, length);
}

static char *run(demangler *demangle, const char *symbol, int options) {
    output out = {.text = g_string_new(NULL)};
    if (setjmp(out.too_long))
        return g_string_free(out.text, TRUE);
    return g_string_free(out.text, !demangle(symbol, options, append, &out));
}

char *demangle_symbol(const char *symbol) {
    if (*symbol == '?')
        return undecorate_symbol(symbol);
    // Rust's older scheme is also valid C++, with a hash for a last name.
    char *text = run(rust_demangle_callback, symbol, 0);
    return text ? text : run(cplus_demangle_v3_callback, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

char *demangle_type(const char *name) {
    if (*name == '.')
        return undecorate_type(name);
    // GCC marks a type that is local to its file with a star.
    return run(cplus_demangle_v3_callback, name + (*name == '*'),
               DMGL_PARAMS | DMGL_ANSI | DMGL_TYPES | DMGL_RET_DROP);
}
