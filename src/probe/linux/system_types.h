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
    _Atomic uint64_t signalled_at, handler_started_at; // 0 once the handler has finished
} system_thread;

typedef walker system_walker;
