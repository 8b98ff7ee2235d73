#include "enums/agent/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int system_make_folder(const char *path) {
    return mkdir(path, 0777) && errno != EEXIST ? errno : 0;
}

int system_write_file(const char *path, struct span content, enum write_mode mode) {
    FILE *file = fopen(path, mode == WRITE_IF_ABSENT ? "wbxe" : "wbe");
    if (!file)
        return errno;
    bool written = fwrite(content.data, 1, content.size, file) == content.size;
    int error = !fclose(file) && written ? 0 : errno;
    if (error)
        remove(path);
    return error;
}

void system_sleep(unsigned milliseconds) {
    usleep(1000 * milliseconds);
}
