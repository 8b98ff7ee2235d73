// Steps through code one instruction at a time, and walks the stack at each: prologues, epilogues, PLT
// stubs without unwind data, lazy binding and the vDSO.
#include "unit.h"
#include "unwind/compare.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    TRAP_FLAG = 0x100
};

static volatile int tally[VERDICTS], lost;
static volatile bool is_stepping;
static volatile uintptr_t outer_return;
static volatile double sink;

static void on_step(int number, siginfo_t *info, void *raw) {
    (void)number, (void)info;
    ucontext_t *context = raw;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    bool was_stepping = *flags & TRAP_FLAG;
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    if (!was_stepping)
        return;
    stack_trace *trace = trace_take();
    tally[compare_with_libunwind(trace, context)]++;
    unsigned times_found = 0;
    for (unsigned depth = 0; depth < trace->count; depth++)
        times_found += trace->frames[depth] == outer_return;
    lost += times_found != 1 || trace->flags & SAMPLE_INCOMPLETE;
    trace_release(trace);
}

static int by_sine(const void *left, const void *right) {
    return sin(*(const double *)left) < sin(*(const double *)right);
}

__attribute__((noinline)) static void with_realigned_stack(int size) {
    _Alignas(64) char fixed[64];
    char variable[size];
    snprintf(variable, size, "%g %s", sink, "text");
    snprintf(fixed, sizeof fixed, "%.20s", variable);
    sink = strtod(fixed, NULL);
}

__attribute__((noinline)) static void work(void) {
    outer_return = (uintptr_t)__builtin_return_address(0);
    is_stepping = true;
    raise(SIGTRAP);
    double values[] = {3, 1, 4, 1.5, 9, 2, 6};
    qsort(values, sizeof values / sizeof *values, sizeof *values, by_sine);
    with_realigned_stack(100 + (int)values[0]);
    sink = (double)time(NULL);
    is_stepping = false;
}

static void every_stack_is_right(void **state) {
    (void)state;
    system_refresh_modules();
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    // The second time the rules are cached.
    work();
    work();
    print_message("%d the same, %d without a rule\n", tally[SAME_STACK], tally[LIBUNWIND_HAS_NO_RULE]);
    assert_int_equal(lost, 0);
    assert_int_equal(tally[OTHER_STACK], 0);
    assert_in_range(tally[SAME_STACK], 5000, 1000000);
    assert_in_range(tally[LIBUNWIND_HAS_NO_RULE], 10, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_stack_is_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
