// Rewrites the classes of one jar, so that it needs no agent.
#pragma once

#include "enums/jar/inputs.h"

// `inputs` has the libraries so far, and afterwards the jar's calls and their verdicts. A jar with
// nothing to rewrite comes back byte for byte.
GBytes *rewrite_jar(struct inputs *inputs, const char *path, uint16_t warm_up, GError **error);
