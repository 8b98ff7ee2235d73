// The stack as dbghelp.dll sees it, in the probe's terms.
#pragma once

#include "probe/windows/walk.h"

#include <dbghelp.h>
#include <string.h>

// Under Wine, ReadProcessMemory would be nearly all of the walk's time.
static inline BOOL CALLBACK read_directly(HANDLE process, DWORD64 address, void *out, DWORD size,
                                          DWORD *done) {
    (void)process;
    memcpy(out, (const void *)address, *done = size);
    return true;
}

static inline unsigned stack_walk64(CONTEXT context, uint64_t *frames) {
    STACKFRAME64 frame = {.AddrPC = {context.Rip, 0, AddrModeFlat},
                          .AddrStack = {context.Rsp, 0, AddrModeFlat},
                          .AddrFrame = {context.Rbp, 0, AddrModeFlat}};
    unsigned count = 0;
    while (count < MAX_FRAMES &&
           StackWalk64(IMAGE_FILE_MACHINE_AMD64, GetCurrentProcess(), GetCurrentThread(), &frame, &context,
                       read_directly, SymFunctionTableAccess64, SymGetModuleBase64, NULL) &&
           frame.AddrPC.Offset) {
        frames[count] = frame.AddrPC.Offset + (count == 0);
        count++;
    }
    return count;
}

static inline void walk_context(const CONTEXT *context, stack_trace *trace) {
    cpu_registers registers = {.address = context->Rip};
    memcpy(registers.general, &context->Rax, sizeof registers.general);
    walk_from(&registers, (uintptr_t)((NT_TIB *)NtCurrentTeb())->StackBase, trace);
}
