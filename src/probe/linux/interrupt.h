// The signal that makes a running thread walk its own stack.
#pragma once

#include "probe/linux/kernel.h"

#include <signal.h>

// The signal whose handler is ours, after installing it if need be. 0 when the server uses them all.
int interrupt_claim_signal(void);
void interrupt_release_signal(void);

void interrupt_handler(int number, siginfo_t *info, void *context);

// Our handler blocks all but SIGSYS, which a sandbox may need. That also tells it from a thread that blocks
// everything. /proc shows only the first 31 signals.
static inline bool interrupt_is_handler_mask(signal_set blocked) {
    return blocked == (INT32_MAX & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(SIGSYS)));
}

static inline bool interrupt_is_ours(int number) {
    return number && signal_action_of(number).handler == (uintptr_t)interrupt_handler;
}
