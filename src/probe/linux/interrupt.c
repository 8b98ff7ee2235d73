#include "probe/linux/interrupt.h"

#include "probe/linux/resume.h"

#include <string.h>

// Both are ignored by default, so one that is still pending at an exec, or after the server has reset
// its handlers, does no harm. Neither queues up. SIGPROF stays the server's.
static const int CANDIDATES[] = {SIGURG, SIGWINCH};
enum {
    CANDIDATE_COUNT = sizeof CANDIDATES / sizeof *CANDIDATES
};

static int claimed;

int interrupt_claim_signal(void) {
    if (interrupt_is_ours(claimed))
        return claimed;
    claimed = 0;
    for (unsigned i = 0; i < CANDIDATE_COUNT && !claimed; i++) {
        if (signal_is_handled(signal_action_of(CANDIDATES[i])))
            continue;
        resume_prepare();
        struct sigaction action = {.sa_sigaction = interrupt_handler,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        // sigfillset would leave out the signal that cancels a thread.
        memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
        sigdelset(&action.sa_mask, SIGSYS);
        struct sigaction previous;
        if (sigaction(CANDIDATES[i], &action, &previous) != 0)
            continue;
        if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) {
            // The server installed its own in the same instant.
            sigaction(CANDIDATES[i], &previous, NULL);
            continue;
        }
        claimed = CANDIDATES[i];
    }
    return claimed;
}

void interrupt_release_signal(void) {
    if (interrupt_is_ours(claimed))
        sigaction(claimed, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    claimed = 0;
}
