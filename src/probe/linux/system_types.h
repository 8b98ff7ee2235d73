#pragma once

#include "unwind/walk.h"

// The dynamic model allocates at first touch, which a hook or a signal handler must not.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define PROBE_EXPORT __attribute__((visibility("default")))

typedef struct {
    uint32_t id;
    int stat_file, syscall_file; // -1 while closed
    uint64_t cpu_time, cpu_time_at_status;
    unsigned distrust; // how many more looks must find our signal open before it is sent
    bool is_in_handler;
    _Atomic uint64_t signalled_at;
    _Atomic uint64_t resuming_since; // 0 unless the handler is finishing a system call
} system_thread;

typedef walker system_walker;
