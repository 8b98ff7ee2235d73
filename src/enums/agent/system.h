// All that the agent asks of the operating system. Paths are UTF-8, with forward slashes.
#pragma once

#include <stdio.h>

enum write_mode {
    WRITE_REPLACE,
    WRITE_IF_ABSENT,
};

// Returns 0 or an errno value. A folder that exists already is no error.
int system_make_folder(const char *path);
// NULL, with errno set, on failure. Child processes do not inherit the file.
FILE *system_create_file(const char *path, enum write_mode mode);

void system_sleep(unsigned milliseconds);
