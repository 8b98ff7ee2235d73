// What reading symbols needs from the operating system.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Changes whenever a file's contents do, and not when it is renamed or deleted.
typedef struct {
    uint64_t size;
    uint64_t modified;
} file_stamp;

// Opens a regular file for reading, without keeping others from renaming or deleting it. Returns a
// descriptor, or -1 with errno set.
int symbols_system_open(const char *path);

// A descriptor for a copy of the code that the kernel maps into every process, or -1.
int symbols_system_open_vdso(void);

void symbols_system_close(int descriptor);

bool symbols_system_stamp(int descriptor, file_stamp *stamp);

// Reads exactly `size` bytes.
bool symbols_system_read(int descriptor, uint64_t offset, void *buffer, size_t size);
