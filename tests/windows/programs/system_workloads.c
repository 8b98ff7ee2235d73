// Stacks that only Windows has, and a server to send commands to.
#include "workloads.h"

#include <tickwise.h>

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
        tickwise_tick_begin();
        half(now_ms() + 5);
        free(malloc(1 << 20));
        tickwise_tick_end();
        // A command would wait half a second for this answer.
        while (tickwise_receive())
            tickwise_send("{\"type\": \"world\"}");
        Sleep(20);
    }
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

const scenario SYSTEM_SCENARIOS[] = {NAMED(serve), NAMED(awkward_stacks), {0}};
