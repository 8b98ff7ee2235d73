// Writes a profile again with other names for some functions.
#pragma once

#include "spark/read.h"
#include "symbols/symbols.h"

// `names` has an entry for each of the file's functions, which is NULL to keep its name. Callees of one
// caller that end up alike become one node, nodes that weigh nothing go, and every other field stays.
// Returns NULL if the result would be too large to read again.
GString *profile_rewrite(const spark_file *file, const symbol_name *const *names);
