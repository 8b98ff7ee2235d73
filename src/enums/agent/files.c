#include "enums/agent/files.h"

#include <errno.h>

int file_write(const char *path, struct span content, enum write_mode mode) {
    FILE *file = system_create_file(path, mode);
    if (!file)
        return errno;
    bool written = fwrite(content.data, 1, content.size, file) == content.size;
    int error = !fclose(file) && written ? 0 : errno;
    if (error)
        remove(path);
    return error;
}
