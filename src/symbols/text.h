// The wording of names in a profile.
#pragma once

#include "symbols/symbols.h"

// "libc" for /usr/lib/libc.so.6, with either kind of slash.
char *text_module_label(const char *path);

// Valid UTF-8 on one line, of a length that a viewer can show.
char *text_printable(const char *text);

// Sets method_name and method_desc from a symbol, mangled or not.
void text_name_function(symbol_name *name, const char *symbol);
