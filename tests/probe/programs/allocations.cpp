// Allocations whose true profile is known. Built with -fno-builtin, so that none is optimised away.
#include "allocations.h"

#include <tickwise.h>

#define SITE(name, size)                                                                                     \
    FRAME void name(size_t total) {                                                                          \
        for (size_t done = 0; done < total; done += (size))                                                  \
            free(kept = malloc(size));                                                                       \
    }

SITE(tiny_blocks, 16)
SITE(middling_blocks, 4096)
SITE(huge_blocks, MEGABYTE / 4)

// The argument is the megabytes for each site.
SCENARIO(sites) {
    for (long round = strtol(arguments[0], nullptr, 10); round > 0; round--) {
        tiny_blocks(MEGABYTE);
        middling_blocks(MEGABYTE);
        huge_blocks(MEGABYTE);
    }
}

FRAME static void failing_requests() {
    volatile size_t impossible = SIZE_MAX / 2;
    errno = 0;
    EXPECT(!malloc(impossible) && errno == ENOMEM);
    EXPECT(!calloc(impossible, 4));
    bool threw = false;
    try {
        kept = operator new(impossible);
    } catch (const std::bad_alloc &) {
        threw = true;
    }
    EXPECT(threw);
    errno = EDOM;
    kept = malloc(MEGABYTE);
    EXPECT(errno == EDOM);
}

ALLOCATOR(then_moved)
ALLOCATOR(then_not_resized)
ALLOCATOR(then_resized_to_zero)
ALLOCATOR(then_freed_elsewhere)
ALLOCATOR(then_freed_unseen)
ALLOCATOR(at_reused_address)

FRAME static void *move_block(void *block) {
    return realloc(block, 8 * MEGABYTE);
}

static void *free_block(void *block) {
    free(block);
    return nullptr;
}

SCENARIO(lifetimes) {
    volatile size_t impossible = SIZE_MAX / 2;
    failing_requests();
    kept = move_block(then_moved());
    EXPECT(!realloc(kept = then_not_resized(), impossible));
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): servers do it
    kept = realloc(then_resized_to_zero(), 0);
    pthread_join(start_thread(free_block, then_freed_elsewhere()), nullptr);

    void *block = then_freed_unseen();
    free_unseen(block);
    EXPECT((kept = at_reused_address()) == block);
}

FRAME static void planted_leak() {
    kept = malloc(2000);
}

// Leaks 40 MB among a hundred times as much that is freed, and then is killed.
SCENARIO(leak_until_killed) {
    for (int round = 0; round < 20000; round++) {
        middling_blocks(200000);
        planted_leak();
    }
    end_as_by_signal(9);
}

// Lazily bound, loaded late and twice, with blocks that cross between it and the program.
SCENARIO(libraries) {
    for (int round = 0; round < 2; round++) {
        void *library = load_library(arguments[0]);
        kept = reinterpret_cast<void *(*)(size_t)>(function_of(library, "library_allocate"))(MEGABYTE);
        reinterpret_cast<void (*)(void *)>(function_of(library, "library_free"))(then_freed_elsewhere());
        unload_library(library);
    }
}

FRAME static void in_quick_tick() {
    kept = malloc(MEGABYTE);
}

FRAME static void in_slow_tick() {
    kept = malloc(MEGABYTE);
    sleep_ms(400);
}

static void *worker(void *) {
    name_thread("Worker");
    return kept = then_moved();
}

SCENARIO(ticks_and_threads) {
    pthread_join(start_thread(worker, nullptr), nullptr);
    for (auto *work : {in_quick_tick, in_slow_tick, in_quick_tick}) {
        tickwise_tick_begin();
        work();
        tickwise_tick_end();
    }
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {NAMED(sites),     NAMED(lifetimes),         NAMED(leak_until_killed),
                                         NAMED(libraries), NAMED(ticks_and_threads), {}};
    return argc > 1 && run_scenario(SCENARIOS, argv) == 0 ? 0 : run_scenario(SYSTEM_SCENARIOS, argv);
}
