#pragma once

#include "unwind/walk.h"

// The dynamic model allocates at first touch, which a hook or a signal handler must not.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define PROBE_EXPORT __attribute__((visibility("default")))

typedef struct {
    uint32_t id;
    int stat_file, syscall_file; // -1 while closed
    bool blocked_signal;         // when last seen running
    _Atomic uint64_t signalled_at;
} system_thread;

typedef walker system_walker;
