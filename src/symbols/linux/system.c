#include "symbols/system.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int symbols_system_open(const char *path) {
    // Without O_NONBLOCK a named pipe would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) || S_ISREG(status.st_mode))
        return descriptor;
    close(descriptor);
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return -1;
}

// Every 64-bit process under one kernel has the same vDSO, so ours stands for the server's.
int symbols_system_open_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return -1;
    ssize_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    if (descriptor < 0 || write(descriptor, header, size) == size)
        return descriptor;
    close(descriptor);
    return -1;
}

void symbols_system_close(int descriptor) {
    close(descriptor);
}

bool symbols_system_stamp(int descriptor, file_stamp *stamp) {
    struct stat status;
    if (fstat(descriptor, &status))
        return false;
    *stamp = (file_stamp){status.st_size, status.st_mtim.tv_sec * 1000000000ull + status.st_mtim.tv_nsec};
    return true;
}

bool symbols_system_read(int descriptor, uint64_t offset, void *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)buffer + done, size - done, offset + done);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}
