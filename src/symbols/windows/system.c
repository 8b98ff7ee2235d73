#include "symbols/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <io.h>
#include <windows.h>

enum {
    LARGEST_COPY = 64 << 20
};

static bool may_be_replaced(const char *path, HANDLE file) {
    wchar_t wide[MAX_PATH] = L"";
    GetSystemWindowsDirectoryW(wide, MAX_PATH);
    g_autofree char *system = g_utf16_to_utf8(wide, -1, NULL, NULL, NULL), *lower = g_ascii_strdown(path, -1);
    bool is_systems =
        system && !g_ascii_strncasecmp(path, system, strlen(system)) && path[strlen(system)] == '\\';
    LARGE_INTEGER size;
    return !g_str_has_suffix(lower, ".exe") && !is_systems && GetFileSizeEx(file, &size) &&
           size.QuadPart <= LARGEST_COPY;
}

// An open file cannot be renamed over, and on some file systems keeps its name after it is deleted. That
// would stop a server from reloading a plugin, so we read a copy, which goes when it is closed.
static HANDLE swap_for_copy(HANDLE file) {
    g_autofree char *path =
        g_strdup_printf("%s\\tickwise-%08x%08x", g_get_tmp_dir(), g_random_int(), g_random_int());
    g_autofree wchar_t *wide = g_utf8_to_utf16(path, -1, NULL, NULL, NULL);
    HANDLE copy = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (copy == INVALID_HANDLE_VALUE)
        return file;
    // Windows may stamp a write long after it, which would look like a change. This stops the stamping.
    SetFileTime(copy, NULL, NULL, &(FILETIME){MAXDWORD, MAXDWORD});
    char bytes[1 << 16];
    DWORD size = 1, written;
    bool is_copied = true;
    while (is_copied && size)
        is_copied =
            ReadFile(file, bytes, sizeof bytes, &size, NULL) && WriteFile(copy, bytes, size, &written, NULL);
    CloseHandle(is_copied ? file : copy);
    return is_copied ? copy : file;
}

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
    if (may_be_replaced(path, file))
        file = swap_for_copy(file);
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

// Every read asks for this, and GetFileInformationByHandle would ask the volume as well.
bool symbols_system_stamp(int descriptor, file_stamp *stamp) {
    HANDLE file = (HANDLE)_get_osfhandle(descriptor);
    LARGE_INTEGER size;
    FILETIME written;
    if (!GetFileSizeEx(file, &size) || !GetFileTime(file, NULL, NULL, &written))
        return false;
    *stamp = (file_stamp){size.QuadPart, (uint64_t)written.dwHighDateTime << 32 | written.dwLowDateTime};
    return true;
}

bool symbols_system_read(int descriptor, uint64_t offset, void *buffer, size_t size) {
    OVERLAPPED position = {.Offset = (DWORD)offset, .OffsetHigh = offset >> 32};
    DWORD count;
    return size <= MAXDWORD &&
           ReadFile((HANDLE)_get_osfhandle(descriptor), buffer, size, &count, &position) && count == size;
}
