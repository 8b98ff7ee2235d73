// Adds a thread's Python frames to its native stack, by reading the interpreter's own structures. That
// never calls the interpreter, and reads all but the stack through system_gather, so it cannot fault.
#pragma once

#include "probe/trace.h"

// --- What a system's folder provides

typedef struct {
    uint64_t address, size;
} memory_piece;

enum {
    MAX_GATHERED_PIECES = 512
};

// Anywhere. Copies pieces of this process's memory to `out`, back to back, and returns how many bytes
// came before the first that is unreadable.
size_t system_gather(const memory_piece *pieces, unsigned count, void *out);

// --- What a system's folder calls

// The address of a function or variable that the module itself exports, or 0.
typedef uint64_t export_finder(const void *module, const char *name);

// For each module as it is announced to a recorder, one at a time. Its code lies from `start` to `end`.
// False when the recorder could not be told, and the call must be repeated.
bool python_notice_module(uint64_t start, uint64_t end, export_finder *find, const void *module);
void python_forget_module(uint64_t start);

// While this is set, a walk must fill trace->stack_pointers.
extern atomic_bool python_is_present __attribute__((visibility("hidden")));

void python_read_frames(stack_trace *trace, uint32_t thread);

// Anywhere, once after walking a running or waiting thread, and before it moves on.
static inline void python_add_frames(stack_trace *trace, uint32_t thread) {
    if (python_is_present)
        python_read_frames(trace, thread);
}
