// The functions that take the place of the system's in import slots.
//
// Each replaces the lowest function that one DLL imports from another on the way to the service. The UCRT's
// malloc, operator new, a statically linked runtime and LocalAlloc all reach the heap through such a slot,
// exactly once.
#pragma once

#include <stddef.h>

typedef enum {
    HOOKS_THREADS = 1 << 0,
    HOOKS_CHILDREN = 1 << 1,
    HOOKS_SAMPLING = 1 << 2,
    HOOKS_TRACKING = 1 << 3,
} hook_group;

typedef struct {
    const wchar_t *library;
    const char *name;
    void **real;
    hook_group group;
    void *replacement;
} import_hook;

// Each list ends with a NULL name.
extern const import_hook heap_hooks[], thread_hooks[], child_hooks[];
