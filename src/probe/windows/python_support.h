// Windows's side of probe/python/python.h.
#pragma once

#include "probe/python/python.h"

// An export_finder whose module is a loaded_image.
uint64_t find_image_export(const void *module, const char *name);
