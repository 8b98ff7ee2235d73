// Takes C++ names apart as text. Each result is a new string.
#pragma once

#include <stdbool.h>

// Without template arguments and anonymous namespaces, in any compiler's spelling.
char *cxx_plain(const char *name);

// "a::b" for the plain name "a::b::c", and NULL for "c".
char *cxx_scope(const char *name);

// The last part of a plain name, within it.
const char *cxx_member(const char *name);

// Whether a scope, which may be NULL, is the C++ library's.
bool cxx_is_library(const char *scope);

// The plain name of the function around the first lambda that a type mentions, or NULL.
char *cxx_lambda_owner(const char *type);
