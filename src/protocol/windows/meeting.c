#include "protocol/windows/meeting.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAME_SIZE = 48,
    PIPE_PATIENCE_MS = 2500,
};

static const wchar_t *name_note(note_kind kind, uint32_t process, wchar_t name[NAME_SIZE]) {
    wcscpy_s(name, NAME_SIZE, kind == NOTE_INVITATION ? L"tickwise.invitation." : L"tickwise.greeting.");
    _ultow(process, name + wcslen(name), 10);
    return name;
}

HANDLE note_post(note_kind kind, uint32_t process, const void *content, size_t size) {
    wchar_t name[NAME_SIZE];
    SetLastError(0);
    HANDLE note = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, NOTE_SIZE,
                                     name_note(kind, process, name));
    if (!note)
        return NULL;
    void *view = GetLastError() == ERROR_ALREADY_EXISTS ? NULL : MapViewOfFile(note, FILE_MAP_WRITE, 0, 0, 0);
    if (!view) {
        CloseHandle(note);
        return NULL;
    }
    memcpy(view, content, size);
    UnmapViewOfFile(view);
    return note;
}

bool note_take(note_kind kind, uint32_t process, void *content) {
    wchar_t name[NAME_SIZE];
    HANDLE note = OpenFileMappingW(FILE_MAP_WRITE, false, name_note(kind, process, name));
    if (!note)
        return false;
    void *view = MapViewOfFile(note, FILE_MAP_WRITE, 0, 0, NOTE_SIZE);
    CloseHandle(note);
    if (!view)
        return false;
    memcpy(content, view, NOTE_SIZE);
    memset(view, 0, NOTE_SIZE);
    UnmapViewOfFile(view);
    return true;
}

// A thread runs the calls queued before its start first of all, once the program's own DLLs are ready.
// kernel32.dll lies at one address in all processes of an architecture.
static bool queue_load(const PROCESS_INFORMATION *suspended, const wchar_t *library) {
    size_t size = (wcslen(library) + 1) * sizeof *library;
    void *path = VirtualAllocEx(suspended->hProcess, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    void *load = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
    // The call would take this thread's activation context along, which is an address in this process.
    ULONG_PTR activation;
    if (!path || !WriteProcessMemory(suspended->hProcess, path, library, size, NULL) ||
        !ActivateActCtx(NULL, &activation))
        return false;
    bool is_queued = QueueUserAPC(load, suspended->hThread, (ULONG_PTR)path);
    DeactivateActCtx(0, activation);
    return is_queued;
}

bool invite_process(const PROCESS_INFORMATION *suspended, const wchar_t *probe, const char *address) {
    USHORT emulated, machine;
    if (!IsWow64Process2(suspended->hProcess, &emulated, &machine) ||
        emulated != IMAGE_FILE_MACHINE_UNKNOWN || machine != IMAGE_FILE_MACHINE_AMD64)
        return false;
    HANDLE note = note_post(NOTE_INVITATION, suspended->dwProcessId, address, strlen(address) + 1), kept;
    return note &&
           DuplicateHandle(GetCurrentProcess(), note, suspended->hProcess, &kept, 0, false,
                           DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE) &&
           queue_load(suspended, probe);
}

HANDLE pipe_connect(const wchar_t *name) {
    HANDLE pipe;
    do
        pipe = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                           SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeW(name, PIPE_PATIENCE_MS));
    return pipe == INVALID_HANDLE_VALUE ? NULL : pipe;
}

uint64_t shared_clock(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart / rate.QuadPart * 1000000000 +
           count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}
