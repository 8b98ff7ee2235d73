// What the Windows test programs share, beside what all of them do.
#pragma once

#include "scenario.h"

#include <windows.h>

static inline void name_thread(const char *name) {
    wchar_t wide[128];
    EXPECT(MultiByteToWideChar(CP_ACP, 0, name, -1, wide, ARRAYSIZE(wide)));
    SetThreadDescription(GetCurrentThread(), wide);
}

static inline void *function_of(HMODULE library, const char *name) {
    void *function = (void *)GetProcAddress(library, name);
    EXPECT(library && function);
    return function;
}
