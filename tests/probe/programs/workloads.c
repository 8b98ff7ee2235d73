// Work whose true profile is known.
#include "scenario.h"

#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <tickwise.h>
#include <ucontext.h>
#include <unistd.h>

FRAME static void half(double end) {
    spin_until(end);
}

FRAME static void three_tenths(double end) {
    spin_until(end);
}

FRAME static void fifth(double end) {
    spin_until(end);
}

// Each phase keeps its place in a period that is a whole number of default intervals.
SCENARIO(periodic) {
    double start = now_ms(), period = strtod(arguments[0], NULL);
    for (int cycle = 0; cycle < strtod(arguments[1], NULL) / period; cycle++) {
        half(start + period * (cycle + 0.5));
        three_tenths(start + period * (cycle + 0.8));
        fifth(start + period * (cycle + 1));
    }
}

SCENARIO(busy) {
    half(now_ms() + strtod(arguments[0], NULL));
}

static double threads_end;

FRAME static void *busy_thread(void *name) {
    prctl(PR_SET_NAME, name);
    spin_until(threads_end);
    return NULL;
}

FRAME static void *idle_thread(void *name) {
    prctl(PR_SET_NAME, name);
    poll(NULL, 0, -1);
    return NULL;
}

// Milliseconds, a number of idle threads, and the busy threads' names.
SCENARIO(threads) {
    pthread_t busy_ones[64];
    int count = 0;
    for (long idle = strtol(arguments[1], NULL, 10); idle > 0; idle--)
        start_thread(idle_thread, "Sleeper");
    threads_end = now_ms() + strtod(arguments[0], NULL);
    for (char **name = arguments + 2; *name; name++)
        busy_ones[count++] = start_thread(busy_thread, *name);
    while (count--)
        pthread_join(busy_ones[count], NULL);
}

FRAME static void *short_thread(void *unused) {
    SPIN(3);
    return unused;
}

// Half of the work is done by threads that last 3 ms.
SCENARIO(short_threads) {
    for (int idle = 0; idle < 60; idle++)
        start_thread(idle_thread, "Sleeper");
    FOR_MILLISECONDS(3000) {
        pthread_join(start_thread(short_thread, NULL), NULL);
        half(now_ms() + 3);
    }
}

FRAME static void ordinary_work(void) {
    SPIN(5);
}

FRAME static void slow_work(void) {
    SPIN(150);
}

FRAME static void wait_for_disk(void) {
    poll(NULL, 0, 150);
}

FRAME static void between_ticks(void) {
    sleep_ms(20);
}

SCENARIO(ticks) {
    start_thread(idle_thread, "Sleeper");
    for (int tick = 1; tick <= 30; tick++) {
        tickwise_tick_begin();
        if (tick % 15 == 0) {
            slow_work();
            wait_for_disk();
        } else {
            ordinary_work();
        }
        tickwise_tick_end();
        between_ticks();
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

FRAME static void read_clock(void) {
    FOR_MILLISECONDS(200) {
    }
}

FRAME static void call_stubs(void) {
    FOR_MILLISECONDS(400)
    for (int i = 0; i < 2000; i++)
        pthread_testcancel();
}

FRAME static void in_handler(int number) {
    SPIN(200 + 0 * number);
}

FRAME static void raise_signal(int flags) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
}

FRAME static void on_alternate_stack(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    raise_signal(SA_ONSTACK);
}

FRAME static void with_aligned_frame(int size) {
    _Alignas(64) volatile char fixed[64] = {0};
    volatile char variable[size];
    variable[0] = fixed[0];
    half(now_ms() + 100 + variable[0]);
}

FRAME static void with_huge_frame(void) {
    volatile char buffer[1 << 20];
    buffer[0] = 0;
    half(now_ms() + 100 + buffer[0]);
}

FRAME static void after_trampoline(void) {
    SPIN(200);
}

// As a hooking library or a JIT compiler makes: anonymous code with a frame of its own.
FRAME static void through_generated_code(void) {
    // sub $520, %rsp; call *%rdi; add $520, %rsp; ret
    static const unsigned char CODE[] = {0x48, 0x81, 0xec, 8, 2, 0, 0, 0xff, 0xd7,
                                         0x48, 0x81, 0xc4, 8, 2, 0, 0, 0xc3};
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void (*)(void)))memcpy(page + 64, CODE, sizeof CODE))(after_trampoline);
}

// Leaves old return addresses where the generated code's frame will be.
FRAME static void litter(int depth) {
    if (depth)
        litter(depth - 1);
}

FRAME SCENARIO(awkward_stacks) {
    read_clock();
    call_stubs();
    raise_signal(0);
    on_alternate_stack();
    with_aligned_frame(100);
    with_huge_frame();
    litter(3);
    through_generated_code();
}

FRAME static void in_coroutine(void) {
    SPIN(300);
}

// The stack ends at an unreadable page, so a walk that ran past its end would crash.
SCENARIO(coroutine) {
    enum {
        SIZE = 1 << 16
    };
    char *stack = mmap(NULL, SIZE + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + SIZE, 4096, PROT_NONE);
    ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    inside.uc_link = &outside;
    makecontext(&inside, in_coroutine, 0);
    swapcontext(&outside, &inside);
}

// Each library in turn is put at the first path, loaded, run and unloaded, as a plugin is on a reload.
SCENARIO(reload) {
    for (char **source = arguments + 1; *source; source++) {
        EXPECT(rename(*source, arguments[0]) == 0);
        void *library = dlopen(arguments[0], RTLD_NOW);
        EXPECT(library);
        ((void (*)(double))dlsym(library, "library_spin"))(400);
        dlclose(library);
    }
}

// Writes rubbish over the start of the block that it shares with the recorder, from this offset on.
SCENARIO(scribble) {
    char line[512], *block = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        block = strstr(line, "memfd:tickwise") ? (char *)strtoul(line, NULL, 16) : block;
    EXPECT(block && fclose(maps) == 0);
    half(now_ms() + 500);
    for (int round = 0; round < 30; round++) {
        for (long at = strtol(arguments[0], NULL, 10); at < 1 << 21; at += random() % 64)
            block[at] = (char)random();
        fifth(now_ms() + 10);
    }
}

SCENARIO(die) {
    half(now_ms() + 300);
    raise((int)strtol(arguments[0], NULL, 10));
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {NAMED(periodic),  NAMED(busy),          NAMED(threads),
                                         NAMED(ticks),     NAMED(deep),          NAMED(awkward_stacks),
                                         NAMED(coroutine), NAMED(reload),        NAMED(scribble),
                                         NAMED(die),       NAMED(short_threads), {0}};
    int status = run_scenario(SCENARIOS, argv);
    return argc > 1 ? status : 2;
}
