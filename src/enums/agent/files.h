// Writing a file whole, or not at all.
#pragma once

#include "enums/agent/system.h"
#include "enums/classfile/bytes.h"

// Returns 0 or an errno value.
int file_write(const char *path, struct span content, enum write_mode mode);
