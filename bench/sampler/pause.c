// Measures how long a sample holds up a busy thread at depth 64, as the gaps in its own clock readings.
//
//   pause SAMPLER MILLISECONDS_BETWEEN_SAMPLES warm|cold SECONDS
//
// SAMPLER is "empty" or "unw_step" for a signal sampler in this program, and anything else to leave it to
// one outside. Prints the microseconds of all gaps together.
#include "stacks.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

// Shorter is the loop itself, and longer is the machine doing something else.
enum {
    SHORTEST_GAP = 1000,
    LONGEST_GAP = 400000,
    COLD_BYTES = 256 << 20
};

static pthread_t busy_thread;
static uint64_t interval, seed = 1;
static char *cold_memory;
static uint64_t all_gaps;

static void do_nothing(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

static void walk_steps(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    unw_cursor_t cursor;
    unw_word_t address;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    while (unw_step(&cursor) > 0)
        unw_get_reg(&cursor, UNW_REG_IP, &address);
}

static void *send_signals(void *unused) {
    for (uint64_t due = nanoseconds(), jitter = 2;; pthread_kill(busy_thread, SIGUSR1)) {
        due += interval / 2 + random_next(&jitter) % interval;
        struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
    return unused;
}

static void watch_for_gaps(void) {
    static size_t at;
    for (uint64_t last = nanoseconds(), end = last + 3000000; last < end;) {
        for (int line = 0; cold_memory && line < 8; line++)
            cold_memory[at = (at + 4096 + 64) % COLD_BYTES]++;
        uint64_t now = nanoseconds();
        if (now - last > SHORTEST_GAP && now - last < LONGEST_GAP)
            all_gaps += now - last;
        last = now;
    }
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    interval = (uint64_t)(strtod(argv[2], NULL) * 1e6);
    if (strcmp(argv[3], "cold") == 0)
        cold_memory = memset(malloc(COLD_BYTES), 1, COLD_BYTES);
    if (strcmp(argv[1], "empty") == 0 || strcmp(argv[1], "unw_step") == 0) {
        pthread_t sampler;
        busy_thread = pthread_self();
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_sigaction = *argv[1] == 'e' ? do_nothing : walk_steps,
                                      .sa_flags = SA_SIGINFO},
                  NULL);
        pthread_create(&sampler, NULL, send_signals, NULL);
    }
    path along = {.at_bottom = watch_for_gaps};
    // The first part warms up the samplers' caches of rules.
    for (int part = 0; part < 2; part++) {
        all_gaps = 0;
        for (uint64_t end = nanoseconds() + (uint64_t)((part ? strtod(argv[4], NULL) : 0.3) * 1e9);
             nanoseconds() < end;) {
            shuffle(&along, &seed);
            descend(&along);
        }
    }
    printf("%.1f\n", (double)all_gaps / 1e3);
    return 0;
}
