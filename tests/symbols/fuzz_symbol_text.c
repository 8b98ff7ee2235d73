// Reads the input as a symbol, a type's name, a path and a string in a program.
#include "symbols/demangle.h"
#include "symbols/recover/cxx.h"
#include "symbols/recover/strings.h"
#include "symbols/text.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    symbol_name name = {.class_name = text_module_label(text)};
    text_name_function(&name, text);
    if (!g_utf8_validate(name.method_name, -1, NULL) || !g_utf8_validate(name.class_name, -1, NULL) ||
        strpbrk(name.class_name, "./\\"))
        abort();
    symbol_name_clear(&name);
    g_free(demangle_type(text));
    g_free(cxx_lambda_owner(text));
    g_autofree char *subject = NULL;
    string_classify(text, &subject);
    if (subject && strpbrk(subject, "/\\") && !strstr(subject, "operator"))
        abort();
    return 0;
}
