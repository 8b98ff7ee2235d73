#include "probe/linux/descriptors.h"

#include "probe/linux/kernel.h"

#include <fcntl.h>

enum {
    UNSHARE_FIRST = 2,
    MAX_KEPT = 256
};

static bool table_is_private;

void descriptors_isolate(void) {
    table_is_private = KERNEL(SYS_close_range, 0, ~0u, UNSHARE_FIRST) == 0;
}

bool descriptors_are_private(void) {
    return table_is_private;
}

int descriptor_open(int *kept, const char *path) {
    if (*kept < 0)
        *kept = (int)KERNEL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    return *kept;
}

void descriptor_put(int *kept) {
    if (!table_is_private || *kept >= MAX_KEPT)
        descriptor_close(kept);
}

void descriptor_close(int *kept) {
    if (*kept >= 0)
        KERNEL(SYS_close, *kept);
    *kept = -1;
}
