// Preloaded into a real program: compares the two unwinders on a timer, and prints the tally at exit.
#include "unwind/compare.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static atomic_int tally[VERDICTS];
static FILE *report;

static void on_timer(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    stack_trace *trace = trace_take();
    tally[compare_with_libunwind(trace, context)]++;
    trace_release(trace);
}

__attribute__((constructor)) static void start(void) {
    report = fopen("tally", "w");
    system_refresh_modules();
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}

__attribute__((destructor)) static void finish(void) {
    signal(SIGPROF, SIG_IGN);
    fprintf(report, "%d %d %d\n", tally[SAME_STACK], tally[OTHER_STACK], tally[LIBUNWIND_HAS_NO_RULE]);
    fclose(report);
}
