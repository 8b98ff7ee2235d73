// Turns mangled C++ and Rust names back into source text.
#pragma once

// "Level::tick(int) const", without a return type. NULL when `symbol` is not mangled.
char *demangle_symbol(const char *symbol);

// "Level" for the name in a class's type information, under either ABI. NULL for anything else.
char *demangle_type(const char *name);
