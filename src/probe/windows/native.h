// The calls of ntdll.dll that the probe needs, and that mingw-w64's headers lack. They do without the
// locks, the allocations or the scan of the whole system that their kernel32.dll counterparts involve.
#pragma once

#include <windows.h>
#include <winternl.h>

enum {
    THREAD_BASICS = 0,
    THREAD_IS_LAST = 12,
    THREAD_DESCRIPTION = 38,
};

typedef struct {
    NTSTATUS exit_status;
    NT_TIB *environment_block;
    CLIENT_ID ids;
    ULONG_PTR affinity;
    LONG priority, base_priority;
} thread_basics;

typedef struct {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
    ULONG size;
} library_notice;

enum {
    LIBRARY_LOADED = 1
};

typedef void CALLBACK library_listener(ULONG reason, const library_notice *notice, void *context);
typedef void CALLBACK library_visitor(const LDR_DATA_TABLE_ENTRY *entry, void *context, BOOLEAN *stop);

typedef NTSTATUS NTAPI listen_to_loader(ULONG flags, library_listener *listen, void *context, void **cookie);
typedef NTSTATUS NTAPI visit_libraries(void *reserved, library_visitor *visit, void *context);
typedef NTSTATUS NTAPI next_thread(HANDLE process, HANDLE after, ACCESS_MASK access, ULONG attributes,
                                   ULONG flags, HANDLE *next);
typedef NTSTATUS NTAPI wait_on_address(const void *address, const void *unwanted, size_t size,
                                       const LARGE_INTEGER *delay);
typedef BOOLEAN NTAPI is_shutting_down(void);

// This takes the loader's lock, so it is only for the host's thread, while it starts the probe.
static inline void *native_function(const char *name) {
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
}

extern IMAGE_DOS_HEADER __ImageBase;
