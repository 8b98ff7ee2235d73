// Allocations whose true profile is known. Built with -fno-builtin, so that none is optimised away.
#include "windows_scenario.h"

#include <cerrno>
#include <cstdint>
#include <initializer_list>
#include <malloc.h>
#include <tickwise.h>

static const size_t MEGABYTE = 1 << 20;
static void *volatile kept;
static char long_text[MEGABYTE];
static HMODULE old_runtime;

// Each entry point is asked for one megabyte that is kept, and for one that is given back.
#define ENTRY_POINT(name, allocate, release)                                                                 \
    FRAME static void with_##name() {                                                                        \
        kept = (allocate);                                                                                   \
        void *block = kept = (allocate);                                                                     \
        EXPECT(block);                                                                                       \
        release;                                                                                             \
    }

ENTRY_POINT(malloc, malloc(MEGABYTE), free(block))
ENTRY_POINT(calloc, calloc(1024, 1024), free(block))
ENTRY_POINT(realloc, realloc(malloc(1), MEGABYTE), free(block))
ENTRY_POINT(recalloc, _recalloc(nullptr, 1024, 1024), free(block))
ENTRY_POINT(aligned_malloc, _aligned_malloc(MEGABYTE, 64), _aligned_free(block))
ENTRY_POINT(strdup, _strdup(long_text), free(block))
ENTRY_POINT(new, operator new(MEGABYTE), operator delete(block))
ENTRY_POINT(HeapAlloc, HeapAlloc(GetProcessHeap(), 0, MEGABYTE), HeapFree(GetProcessHeap(), 0, block))
ENTRY_POINT(HeapReAlloc, HeapReAlloc(GetProcessHeap(), 0, HeapAlloc(GetProcessHeap(), 0, 1), MEGABYTE),
            HeapFree(GetProcessHeap(), 0, block))
ENTRY_POINT(LocalAlloc, LocalAlloc(LMEM_FIXED, MEGABYTE), LocalFree(block))
ENTRY_POINT(msvcrt, ((void *(*)(size_t))function_of(old_runtime, "malloc"))(MEGABYTE),
            ((void (*)(void *))function_of(old_runtime, "free"))(block))

SCENARIO(entry_points) {
    memset(long_text, 'x', MEGABYTE - 1);
    old_runtime = LoadLibraryA("msvcrt.dll");
    for (auto *function :
         {with_malloc, with_calloc, with_realloc, with_recalloc, with_aligned_malloc, with_strdup, with_new,
          with_HeapAlloc, with_HeapReAlloc, with_LocalAlloc, with_msvcrt})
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

SCENARIO(sites) {
    for (long megabytes = strtol(arguments[0], nullptr, 10); megabytes > 0; megabytes--)
        for (auto *site : {tiny_blocks, middling_blocks, huge_blocks})
            site(MEGABYTE);
}

#define ALLOCATOR(name)                                                                                      \
    FRAME static void *name() {                                                                              \
        return malloc(MEGABYTE);                                                                             \
    }

ALLOCATOR(then_moved)
ALLOCATOR(then_not_resized)
ALLOCATOR(then_resized_to_zero)
ALLOCATOR(then_freed_elsewhere)
ALLOCATOR(then_freed_through_a_pointer)

FRAME static void *move_block(void *block) {
    return realloc(block, 8 * MEGABYTE);
}

FRAME static void keeping_errors() {
    errno = 0;
    EXPECT(!malloc(SIZE_MAX / 4) && errno == ENOMEM);
    // A heap that has the room already makes no call that could set the error itself.
    for (int i = 0; i < 1000; i++) {
        SetLastError(12345);
        errno = EDOM;
        void *block = HeapAlloc(GetProcessHeap(), 0, 30000);
        HeapFree(GetProcessHeap(), 0, HeapReAlloc(GetProcessHeap(), 0, block, 40000));
        EXPECT(GetLastError() == 12345 && errno == EDOM);
    }
}

FRAME static void in_private_heap(bool is_destroyed) {
    HANDLE heap = HeapCreate(0, 0, 0);
    for (int i = 0; i < 4; i++)
        kept = HeapAlloc(heap, 0, MEGABYTE / 4);
    if (is_destroyed)
        HeapDestroy(heap);
}

static void *free_block(void *block) {
    free(block);
    return nullptr;
}

SCENARIO(lifetimes) {
    keeping_errors();
    kept = move_block(then_moved());
    EXPECT(!realloc(kept = then_not_resized(), SIZE_MAX / 4));
    kept = realloc(then_resized_to_zero(), 0); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    pthread_join(start_thread(free_block, then_freed_elsewhere()), nullptr);
    ((void (*)(void *))function_of(GetModuleHandleA("ucrtbase.dll"), "free"))(then_freed_through_a_pointer());
    in_private_heap(false);
    in_private_heap(true);
}

FRAME static void planted_leak() {
    kept = malloc(2000);
}

SCENARIO(leak_until_killed) {
    for (int round = 0; round < 20000; round++) {
        middling_blocks(200000);
        planted_leak();
    }
    TerminateProcess(GetCurrentProcess(), 9);
}

SCENARIO(libraries) {
    for (int round = 0; round < 2; round++) {
        HMODULE library = LoadLibraryA(arguments[0]);
        kept = ((void *(*)(size_t))function_of(library, "library_allocate"))(MEGABYTE);
        ((void (*)(void *))function_of(library, "library_free"))(then_freed_elsewhere());
        FreeLibrary(library);
    }
}

FRAME static void in_quick_tick() {
    kept = malloc(MEGABYTE);
}

FRAME static void in_slow_tick() {
    kept = malloc(MEGABYTE);
    Sleep(400);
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
    static const scenario SCENARIOS[] = {NAMED(entry_points),
                                         NAMED(sites),
                                         NAMED(lifetimes),
                                         NAMED(leak_until_killed),
                                         NAMED(libraries),
                                         NAMED(ticks_and_threads),
                                         {}};
    return argc > 1 ? run_scenario(SCENARIOS, argv) : 2;
}
