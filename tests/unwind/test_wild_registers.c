// Whatever the registers and the stack hold, a walk ends and does not fault.
#include "probe/linux/own_stack.h"
#include "probe/random.h"
#include "probe/system.h"
#include "unit.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    WORDS = PAGE / 8
};

static uint64_t wild_value(uint64_t *seed, const uint64_t *stack) {
    uint64_t value = random_next(seed), offset = value >> 8;
    switch (value % 4) {
    case 0:
        return (uintptr_t)stack + offset % (3 * PAGE) - PAGE;
    case 1:
        return (uintptr_t)fprintf + offset % 300000;
    case 2:
        return (uintptr_t)&seed + offset % 8192;
    default:
        return random_next(seed) >> offset % 64;
    }
}

static void walks_never_fault(void **state) {
    (void)state;
    char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t *stack = (uint64_t *)(pages + PAGE), seed = 1;
    assert_int_equal(mprotect(stack, PAGE, PROT_READ | PROT_WRITE), 0);
    system_refresh_modules();
    stack_trace *trace = trace_take();
    unsigned longest = 0;
    for (int round = 0; round < 5000; round++) {
        for (int word = 0; word < WORDS; word++)
            stack[word] = wild_value(&seed, stack);
        unwind_registers start = {.known = (1u << REGISTER_COUNT) - 1};
        for (int number = 0; number < REGISTER_COUNT; number++)
            start.value[number] = wild_value(&seed, stack);
        unwind_range page = {(uintptr_t)stack, (uintptr_t)stack + PAGE};
        if (round % 2)
            walk_own_stack(trace, &start);
        else
            walk_into_trace(trace, &start, (unwind_source){read_own_memory, NULL}, page);
        assert_in_range(trace->count, 1, MAX_FRAMES);
        longest = trace->count > longest ? trace->count : longest;
    }
    assert_true(longest > 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(walks_never_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
