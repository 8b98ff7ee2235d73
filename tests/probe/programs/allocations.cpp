// Allocations whose true profile is known. Built with -fno-builtin, so that none is optimised away.
#include "scenario.h"

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <dlfcn.h>
#include <initializer_list>
#include <malloc.h>
#include <new>
#include <sys/wait.h>
#include <thread>
#include <tickwise.h>
#include <unistd.h>

static const size_t MEGABYTE = 1 << 20;
static void *volatile kept;

// Each entry point is asked for one megabyte that is kept, and for one that is given back.
#define ENTRY_POINT(name, allocate, release)                                                                 \
    FRAME static void with_##name() {                                                                        \
        kept = (allocate);                                                                                   \
        void *block = kept = (allocate);                                                                     \
        EXPECT(block);                                                                                       \
        release;                                                                                             \
    }

static char long_text[MEGABYTE];
static const std::align_val_t WIDE{256};

__attribute__((always_inline)) static inline void *aligned_block() {
    void *block = nullptr;
    return posix_memalign(&block, 64, MEGABYTE) == 0 ? block : nullptr;
}

ENTRY_POINT(malloc, malloc(MEGABYTE), free(block))
ENTRY_POINT(calloc, calloc(1024, 1024), free(block))
ENTRY_POINT(realloc, realloc(nullptr, MEGABYTE), free(block))
ENTRY_POINT(reallocarray, reallocarray(nullptr, 1024, 1024), free(block))
ENTRY_POINT(memalign, memalign(64, MEGABYTE), free(block))
ENTRY_POINT(aligned_alloc, aligned_alloc(64, MEGABYTE), free(block))
ENTRY_POINT(posix_memalign, aligned_block(), free(block))
ENTRY_POINT(valloc, valloc(MEGABYTE), free(block))
ENTRY_POINT(strdup, strdup(long_text), free(block))
ENTRY_POINT(strndup, strndup(long_text, MEGABYTE), free(block))
ENTRY_POINT(new, operator new(MEGABYTE), operator delete(block))
ENTRY_POINT(new_sized, operator new(MEGABYTE), operator delete(block, MEGABYTE))
ENTRY_POINT(new_array, operator new[](MEGABYTE), operator delete[](block))
ENTRY_POINT(new_nothrow, operator new(MEGABYTE, std::nothrow), operator delete(block, std::nothrow))
ENTRY_POINT(new_aligned, operator new(MEGABYTE, WIDE), operator delete(block, WIDE))
ENTRY_POINT(
    new_array_aligned, operator new[](MEGABYTE, WIDE, std::nothrow), operator delete[](block, MEGABYTE, WIDE))

SCENARIO(entry_points) {
    memset(long_text, 'x', MEGABYTE - 1);
    for (auto *function :
         {with_malloc, with_calloc, with_realloc, with_reallocarray, with_memalign, with_aligned_alloc,
          with_posix_memalign, with_valloc, with_strdup, with_strndup, with_new, with_new_sized,
          with_new_array, with_new_nothrow, with_new_aligned, with_new_array_aligned})
        function();
}

#define SITE(name, size)                                                                                     \
    FRAME static void name(size_t total) {                                                                   \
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
    EXPECT(!calloc(impossible, 4) && !reallocarray(nullptr, impossible, 4));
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

#define ALLOCATOR(name)                                                                                      \
    FRAME static void *name() {                                                                              \
        return malloc(MEGABYTE);                                                                             \
    }

ALLOCATOR(then_moved)
ALLOCATOR(then_not_resized)
ALLOCATOR(then_resized_to_zero)
ALLOCATOR(then_freed_elsewhere)
ALLOCATOR(then_freed_unseen)
ALLOCATOR(then_freed_in_child)
ALLOCATOR(at_reused_address)

FRAME static void *move_block(void *block) {
    return realloc(block, 8 * MEGABYTE);
}

SCENARIO(lifetimes) {
    volatile size_t impossible = SIZE_MAX / 2;
    failing_requests();
    kept = move_block(then_moved());
    EXPECT(!realloc(kept = then_not_resized(), impossible));
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): servers do it
    kept = realloc(then_resized_to_zero(), 0);
    std::thread([block = then_freed_elsewhere()] { free(block); }).join();

    void *block = then_freed_in_child();
    if (fork() == 0) {
        free(block);
        kept = at_reused_address();
        exit(0);
    }
    wait(nullptr);

    block = then_freed_unseen();
    reinterpret_cast<void (*)(void *)>(dlsym(RTLD_DEFAULT, "free"))(block);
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
    raise(SIGKILL);
}

// Lazily bound, loaded late and twice, with blocks that cross between it and the program.
SCENARIO(libraries) {
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(arguments[0], RTLD_LAZY);
        EXPECT(library);
        kept = reinterpret_cast<void *(*)(size_t)>(dlsym(library, "library_allocate"))(MEGABYTE);
        reinterpret_cast<void (*)(void *)>(dlsym(library, "library_free"))(then_freed_elsewhere());
        dlclose(library);
    }
}

FRAME static void in_quick_tick() {
    kept = malloc(MEGABYTE);
}

FRAME static void in_slow_tick() {
    kept = malloc(MEGABYTE);
    sleep_ms(400);
}

SCENARIO(ticks_and_threads) {
    std::thread([] {
        pthread_setname_np(pthread_self(), "Worker");
        kept = then_moved();
    }).join();
    for (auto *work : {in_quick_tick, in_slow_tick, in_quick_tick}) {
        tickwise_tick_begin();
        work();
        tickwise_tick_end();
    }
}

// Gigabytes of blocks of half a megabyte, whose pages are never touched.
SCENARIO(huge_heap) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TOP_PAD, 256 * MEGABYTE);
    for (long count = 2048 * strtol(arguments[0], nullptr, 10); count > 0; count--)
        EXPECT((kept = malloc(MEGABYTE / 2)));
}

// Stops its recorder, which is its parent, so that the ring overflows while blocks come and go.
SCENARIO(overflow) {
    void *early = then_freed_elsewhere();
    kept = then_not_resized();
    kill(getppid(), SIGSTOP);
    middling_blocks(1500 * MEGABYTE);
    free(early);
    kill(getppid(), SIGCONT);
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {NAMED(entry_points),      NAMED(sites),     NAMED(lifetimes),
                                         NAMED(leak_until_killed), NAMED(libraries), NAMED(ticks_and_threads),
                                         NAMED(huge_heap),         NAMED(overflow),  {}};
    // In a program at a fixed address, this makes a stub in the program the address of malloc.
    kept = reinterpret_cast<void *>(&malloc);
    return argc > 1 ? run_scenario(SCENARIOS, argv) : 2;
}
