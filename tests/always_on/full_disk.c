// Preloaded, it makes every disk look full while the file that FULL_DISK_SWITCH names holds "f", and makes
// writes fail without warning, as a quota does, while it holds "q". A real one would need root.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int state(void) {
    const char *path = getenv("FULL_DISK_SWITCH");
    FILE *file = path ? fopen(path, "r") : NULL;
    int letter = file ? fgetc(file) : EOF;
    if (file)
        fclose(file);
    return letter;
}

int statvfs(const char *file, struct statvfs *buf) {
    int result = ((int (*)(const char *, struct statvfs *))dlsym(RTLD_NEXT, "statvfs"))(file, buf);
    if (state() == 'f')
        buf->f_bavail = 100;
    return result;
}

int fsync(int fd) {
    if (state() != 'q')
        return fdatasync(fd);
    errno = ENOSPC;
    return -1;
}
