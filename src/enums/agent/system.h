// All that the agent asks of the operating system. Paths are UTF-8, with forward slashes.
#pragma once

#include "enums/classfile/bytes.h"

enum write_mode {
    WRITE_REPLACE,
    WRITE_IF_ABSENT,
};

// These return 0 or an errno value. A folder that exists already is no error.
int system_make_folder(const char *path);
int system_write_file(const char *path, struct span content, enum write_mode mode);

void system_sleep(unsigned milliseconds);
