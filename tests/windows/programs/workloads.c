// Work whose true profile is known.
#include "windows_scenario.h"

#include <tickwise.h>

#define SPINS_UNTIL(name)                                                                                    \
    FRAME static void name(double end) {                                                                     \
        spin_until(end);                                                                                     \
    }

SPINS_UNTIL(half)
SPINS_UNTIL(three_tenths)
SPINS_UNTIL(fifth)
SPINS_UNTIL(ordinary_work)
SPINS_UNTIL(slow_work)

SCENARIO(periodic) {
    double period = strtod(arguments[0], NULL), start = now_ms(), end = start + strtod(arguments[1], NULL);
    while (start < end) {
        half(start + period * 0.5);
        three_tenths(start + period * 0.8);
        fifth(start += period);
    }
}

SCENARIO(busy) {
    half(now_ms() + strtod(arguments[0], NULL));
}

static double threads_end;

FRAME static void *busy_thread(void *name) {
    name_thread(name);
    spin_until(threads_end);
    return NULL;
}

FRAME static void *idle_thread(void *name) {
    name_thread(name);
    Sleep(INFINITE);
    return NULL;
}

// Milliseconds, and the busy threads' names.
SCENARIO(threads) {
    start_thread(idle_thread, "Sleeper");
    threads_end = now_ms() + strtod(arguments[0], NULL);
    for (char **name = arguments + 1; *name; name++)
        start_thread(busy_thread, *name);
    sleep_ms(threads_end - now_ms());
}

FRAME static void wait_for_disk(void) {
    Sleep(150);
}

FRAME static void between_ticks(void) {
    Sleep(20);
}

static void run_ticks(int count) {
    for (int tick = 1; tick <= count; tick++) {
        tickwise_tick_begin();
        (tick % 15 ? ordinary_work : slow_work)(now_ms() + (tick % 15 ? 5 : 150));
        if (tick % 15 == 0)
            wait_for_disk();
        tickwise_tick_end();
        between_ticks();
    }
}

SCENARIO(ticks) {
    start_thread(idle_thread, "Sleeper");
    run_ticks(30);
}

static void *exit_at_end_of_input(void *unused) {
    while (getchar() != EOF) {
    }
    puts("done");
    exit(0);
    return unused;
}

// Ticks until its input ends. Given a recorder and a data folder, it attaches as a plugin does.
FRAME SCENARIO(serve) {
    const char *failure = arguments[0] ? tickwise_attach(arguments[0], arguments[1]) : NULL;
    printf("%lu %s\n", GetCurrentProcessId(), failure ? failure : "ready");
    fflush(stdout);
    start_thread(exit_at_end_of_input, NULL);
    for (;;) {
        run_ticks(1);
        free(malloc(1 << 20));
    }
}

FRAME static void recurse(long depth) {
    if (depth)
        recurse(depth - 1);
    else
        half(now_ms() + 300);
}

SCENARIO(deep) {
    recurse(strtol(arguments[0], NULL, 10));
}

FRAME static void WINAPI in_fiber(void *back) {
    half(now_ms() + 150);
    SwitchToFiber(back);
}

// As a compiler at run time makes: code outside every module, with a frame of its own.
FRAME static void through_generated_code(void) {
    // sub $40, %rsp; call *%rdx; add $40, %rsp; ret
    static const char CODE[] = "\x48\x83\xec\x28\xff\xd2\x48\x83\xc4\x28\xc3";
    void *page = VirtualAlloc(NULL, sizeof CODE, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
    ((void (*)(double, void (*)(double)))memcpy(page, CODE, sizeof CODE))(now_ms() + 150, fifth);
}

// Spins with a stack pointer that no stack holds.
FRAME static void without_a_stack(void) {
    FOR_MILLISECONDS(150)
    __asm__ volatile("mov %%rsp, %%rdx\n sub $0x800000, %%rsp\n mov $100000, %%ecx\n"
                     "1: dec %%ecx\n jnz 1b\n mov %%rdx, %%rsp" ::
                         : "rcx", "rdx");
}

FRAME SCENARIO(awkward_stacks) {
    SwitchToFiber(CreateFiber(0, in_fiber, ConvertThreadToFiber(NULL)));
    through_generated_code();
    without_a_stack();
}

// Each library in turn is put at the first path, loaded, run and unloaded, as a plugin is on a reload.
SCENARIO(reload) {
    for (char **source = arguments + 1; *source; source++) {
        DeleteFileA(arguments[0]);
        EXPECT(MoveFileA(*source, arguments[0]));
        HMODULE library = LoadLibraryA(arguments[0]);
        ((void (*)(double))function_of(library, "library_spin"))(400);
        FreeLibrary(library);
    }
}

SCENARIO(die) {
    half(now_ms() + 300);
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    if (strcmp(arguments[0], "crash") == 0)
        __builtin_trap();
    TerminateProcess(GetCurrentProcess(), 9);
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {NAMED(periodic), NAMED(busy), NAMED(threads),        NAMED(ticks),
                                         NAMED(serve),    NAMED(deep), NAMED(awkward_stacks), NAMED(reload),
                                         NAMED(die),      {0}};
    return argc > 1 ? run_scenario(SCENARIOS, argv) : 2;
}
