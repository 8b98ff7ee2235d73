#include "symbols/recover/cxx.h"

#include <glib.h>
#include <string.h>

static const char *const noise[] = {
    "(anonymous namespace)::",
    "{anonymous}::",
    "`anonymous namespace'::",
    "`anonymous-namespace'::",
    "[abi:cxx11]",
    "__cxx11::",
    "__1::",
};

// How GCC, Clang and Microsoft's compiler begin the name of a lambda's type.
static const char *const lambda_marks[] = {"::{lambda(", "::$_", "::<lambda_"};

static char *without_noise(const char *name) {
    GString *text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        g_string_replace(text, noise[i], "", 0);
    return g_string_free(text, FALSE);
}

char *cxx_plain(const char *name) {
    g_autofree char *text = without_noise(name);
    GString *plain = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = text; *at; at++) {
        size_t symbols = !depth && g_str_has_suffix(plain->str, "operator") ? strspn(at, "<>=-") : 0;
        if (symbols) {
            g_string_append_len(plain, at, symbols);
            at += symbols - 1;
        } else if (*at == '<') {
            depth++;
        } else if (*at == '>' && depth) {
            depth--;
        } else if (!depth) {
            g_string_append_c(plain, *at);
        }
    }
    return g_string_free(plain, FALSE);
}

const char *cxx_member(const char *name) {
    const char *last = g_strrstr(name, "::");
    return last ? last + 2 : name;
}

char *cxx_scope(const char *name) {
    const char *member = cxx_member(name);
    return member == name ? NULL : g_strndup(name, member - name - 2);
}

bool cxx_is_library(const char *scope) {
    return scope &&
           (!strcmp(scope, "std") || g_str_has_prefix(scope, "std::") || g_str_has_prefix(scope, "__"));
}

// Where the template argument that goes on to `end` begins.
static const char *argument_start(const char *text, const char *end) {
    for (unsigned depth = 0; end > text; end--) {
        if (strchr(")>}", end[-1]))
            depth++;
        else if (strchr("(<{,", end[-1]) && !depth)
            break;
        else if (strchr("(<{", end[-1]))
            depth--;
    }
    return end + strspn(end, " `");
}

char *cxx_lambda_owner(const char *type) {
    g_autofree char *text = without_noise(type);
    const char *mark = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lambda_marks); i++) {
        const char *found = strstr(text, lambda_marks[i]);
        if (found && (!mark || found < mark))
            mark = found;
    }
    const char *start = mark ? argument_start(text, mark) : NULL;
    if (start >= mark)
        return NULL;
    g_autofree char *function = g_strndup(start, mark - start);
    char *owner = cxx_plain(function);
    char *call_operator = strstr(owner, "operator()");
    char *rest = call_operator ? call_operator + strlen("operator()") : owner;
    rest[strcspn(rest, "('")] = '\0';
    return owner;
}
