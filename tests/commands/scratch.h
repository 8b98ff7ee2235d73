// A file that a test or a fuzzer fills again and again. It goes when the process does.
#pragma once

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline const char *scratch_file(const void *bytes, size_t size) {
    static int file;
    static char path[32];
    file = file ? file : memfd_create("scratch", 0);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size)
        g_error("cannot write %s", path);
    return path;
}
