#include "symbols/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <io.h>
#include <windows.h>

int symbols_system_open(const char *path) {
    g_autofree wchar_t *wide = g_utf8_to_utf16(path, -1, NULL, NULL, NULL);
    HANDLE file =
        CreateFileW(wide ? wide : L"", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    NULL, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        DWORD cause = GetLastError();
        errno = cause == ERROR_FILE_NOT_FOUND || cause == ERROR_PATH_NOT_FOUND ? ENOENT : EACCES;
        return -1;
    }
    int descriptor =
        GetFileType(file) == FILE_TYPE_DISK ? _open_osfhandle((intptr_t)file, _O_RDONLY | _O_NOINHERIT) : -1;
    if (descriptor < 0) {
        CloseHandle(file);
        errno = ESPIPE;
    }
    return descriptor;
}

int symbols_system_open_vdso(void) {
    errno = ENOENT;
    return -1;
}

// Not g_close: GLib may be linked to another C runtime, with descriptors of its own.
void symbols_system_close(int descriptor) {
    _close(descriptor);
}

bool symbols_system_stamp(int descriptor, file_stamp *stamp) {
    BY_HANDLE_FILE_INFORMATION status;
    if (!GetFileInformationByHandle((HANDLE)_get_osfhandle(descriptor), &status))
        return false;
    *stamp = (file_stamp){(uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow,
                          (uint64_t)status.ftLastWriteTime.dwHighDateTime << 32 |
                              status.ftLastWriteTime.dwLowDateTime};
    return true;
}

bool symbols_system_read(int descriptor, uint64_t offset, void *buffer, size_t size) {
    OVERLAPPED position = {.Offset = (DWORD)offset, .OffsetHigh = offset >> 32};
    DWORD count;
    return size <= MAXDWORD &&
           ReadFile((HANDLE)_get_osfhandle(descriptor), buffer, size, &count, &position) && count == size;
}
