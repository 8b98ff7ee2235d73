// Undoes what our signal did to a system call.
//
// We signal only running threads, but one may enter a wait just before the signal lands. SA_RESTART
// covers few waits: poll, epoll_wait, nanosleep and their kin end with EINTR, and a long write ends
// short. The handler finds out which call it cut and lets it go on, so the server never sees it.
#pragma once

#include "probe/trace.h"

#include <ucontext.h>

enum {
    NO_CALL = -1,
    UNKNOWN_CALL = -2
};

// On the probe's thread, before the handler is installed.
void resume_prepare(void);

// The number of the system call that the signal may have cut. `trace` may be NULL.
long resume_find_call(const ucontext_t *context, const stack_trace *trace);

// May sleep for the rest of the wait. `lost` is how long ago the signal was sent.
void resume_call(ucontext_t *context, long number, int own_signal, uint64_t lost);

// A libc function, and the one system call that it waits in.
typedef struct {
    const char *name;
    long call;
    unwind_range code;
} waiting_function;

enum {
    CALL_IN_FIRST_ARGUMENT = -3
};

extern waiting_function waiting_functions[] __attribute__((visibility("hidden")));
