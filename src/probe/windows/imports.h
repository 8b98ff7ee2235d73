// Redirects a module's import slots. A slot is known by the function that it holds, so that it makes no
// difference under which name, or through which API set, the module asked for it.
#pragma once

#include "probe/windows/image.h"

#include <stdbool.h>

// On the host's thread, before anything is patched.
void imports_find_real_functions(void);

// Leaves exactly these groups of hooks in place. False if a slot could not be written.
bool imports_patch(loaded_image image, unsigned groups);
