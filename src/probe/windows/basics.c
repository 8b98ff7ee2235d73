#include "probe/windows/basics.h"

#include "protocol/windows/meeting.h"

#include <string.h>

enum {
    LONGEST_DESCRIPTION = 256,
    LONGEST_UTF8_PER_UNIT = 3
};

uint64_t system_now(void) {
    return shared_clock();
}

uint32_t system_thread_id(void) {
    return GetCurrentThreadId();
}

static char program_name[THREAD_NAME_SIZE];

static void convert_name(const wchar_t *wide, size_t length, char name[THREAD_NAME_SIZE]) {
    char text[LONGEST_DESCRIPTION * LONGEST_UTF8_PER_UNIT];
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, length, text, sizeof text, NULL, NULL);
    if (size >= THREAD_NAME_SIZE)
        for (size = THREAD_NAME_SIZE - 1; (text[size] & 0xc0) == 0x80;)
            size--;
    memcpy(name, text, size);
}

void read_program_name(void) {
    const UNICODE_STRING *path = &NtCurrentTeb()->ProcessEnvironmentBlock->ProcessParameters->ImagePathName;
    const wchar_t *end = path->Buffer + path->Length / 2, *start = end, *extension = end;
    for (; start > path->Buffer && start[-1] != L'\\'; start--)
        extension = start[-1] == L'.' && extension == end ? start - 1 : extension;
    convert_name(start, extension - start, program_name);
}

// GetThreadDescription allocates, from a heap that may be hooked or locked.
void read_thread_name(HANDLE thread, char name[THREAD_NAME_SIZE]) {
    struct {
        UNICODE_STRING text;
        wchar_t storage[LONGEST_DESCRIPTION];
    } description;
    if (NtQueryInformationThread(thread, (THREADINFOCLASS)THREAD_DESCRIPTION, &description,
                                 sizeof description, NULL) >= 0 &&
        description.text.Length)
        convert_name(description.text.Buffer, description.text.Length / 2, name);
    else
        memcpy(name, program_name, THREAD_NAME_SIZE);
}

void system_own_thread_name(char name[THREAD_NAME_SIZE]) {
    read_thread_name(GetCurrentThread(), name);
}

void system_sleep(uint64_t nanoseconds) {
    Sleep((nanoseconds + 999999) / 1000000);
}

size_t readable_bytes(const void *address) {
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQuery(address, &region, sizeof region) || region.State != MEM_COMMIT ||
        region.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE))
        return 0;
    return (const char *)region.BaseAddress + region.RegionSize - (const char *)address;
}

void wait_until_none(const atomic_int *inside) {
    // The shortest real sleep lasts up to 16 ms, so the first millisecond only yields.
    for (uint64_t start = system_now(), waited = 0; *inside && waited < 1000000000;
         waited = system_now() - start)
        Sleep(waited > 1000000);
}
