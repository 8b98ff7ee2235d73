// Times the unwinder beside StackWalk64, and the heap's hooks beside the unhooked calls.
#include "platform.h"
#include "probe/channel.h"
#include "probe/system.h"
#include "probe/windows/modules.h"
#include "stack_walk64.h"

enum {
    DEPTH = 64,
    ROUNDS = 300,
    PAIRS = 20000
};

static stack_trace trace;
static CONTEXT context;
static void *volatile kept;

static void walk_ours(void) {
    walk_context(&context, &trace);
}

static void walk_theirs(void) {
    trace.count = stack_walk64(context, trace.frames);
}

// What exceptions are unwound with. It takes the function tables' lock, so a sampler cannot use it.
static void walk_native(void) {
    CONTEXT at = context;
    uint64_t base, frame;
    void *handler;
    for (RUNTIME_FUNCTION *entry; at.Rip && (entry = RtlLookupFunctionEntry(at.Rip, &base, NULL));)
        RtlVirtualUnwind(0, base, at.Rip, entry, &at, &handler, &frame, NULL);
}

// The fastest of many short runs, in nanoseconds for each call.
static double fastest(void (*run)(void), int calls, int rounds) {
    double best = 1e18;
    while (rounds--) {
        uint64_t start = system_now();
        for (int i = 0; i < calls; i++)
            run();
        double took = (double)(system_now() - start) / calls;
        best = took < best ? took : best;
    }
    return best;
}

FRAME static void time_walks(void) {
    RtlCaptureContext(&context);
    walk_theirs();
    unsigned depth = trace.count;
    double theirs = fastest(walk_theirs, 5, 100), native = fastest(walk_native, 50, 100);
    double ours = fastest(walk_ours, 1000, 100);
    EXPECT(trace.count == depth && depth > DEPTH);
    printf("A walk of %u frames   ns     times ours\n", depth);
    printf("  tickwise         %8.0f\n", ours);
    printf("  RtlVirtualUnwind %8.0f %8.1f\n", native, native / ours);
    printf("  StackWalk64      %8.0f %8.1f   target: 5, %s\n", theirs, theirs / ours,
           theirs >= 5 * ours ? "met" : "MISSED");
}

// Different functions with frames of different sizes, as a real stack has.
#define LEVEL(name, size, inner)                                                                             \
    FRAME static void name(int levels) {                                                                     \
        volatile char frame[size];                                                                           \
        frame[0] = 1;                                                                                        \
        levels ? inner(levels - 1) : time_walks();                                                           \
        frame[0]++;                                                                                          \
    }
FRAME static void level_a(int levels);
LEVEL(level_d, 24, level_a)
LEVEL(level_c, 300, level_d)
LEVEL(level_b, 8, level_c)
LEVEL(level_a, 120, level_b)

static void *(*allocate_directly)(HANDLE, DWORD, size_t);
static BOOL (*free_directly)(HANDLE, DWORD, void *);
static HANDLE heap;

static void allocate_and_free(void) {
    free(kept = malloc(64));
}

static void hook_allocation_alone(void) {
    free_directly(heap, 0, kept = malloc(64));
}

static void hook_free_alone(void) {
    free(kept = allocate_directly(heap, 0, 64));
}

static void enter_mode(profile_mode mode) {
    channel.mode = mode;
    system_set_hooks(mode);
}

// The two take turns, so that the machine's changes of pace touch them alike.
static void time_hook(const char *name, profile_mode mode, void (*pair)(void)) {
    double best[] = {1e18, 1e18};
    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        enter_mode(round % 2 ? mode : MODE_OFF);
        double took = fastest(pair, PAIRS, 3);
        best[round % 2] = took < best[round % 2] ? took : best[round % 2];
        channel.shared->allocations.positions.tail = channel.shared->allocations.positions.head;
    }
    printf("  %-38s%8.1f %8.1f   target: 2, %s\n", name, best[0], best[1] - best[0],
           best[1] - best[0] <= 2 ? "met" : "MISSED");
}

static void time_hooks(void) {
    static shared_block shared;
    channel.shared = &shared;
    channel.interval = 524287;
    channel.generation = 1;
    heap = (HANDLE)_get_heap_handle();
    allocate_directly = function_of(GetModuleHandleA("ntdll.dll"), "RtlAllocateHeap");
    free_directly = function_of(GetModuleHandleA("ntdll.dll"), "RtlFreeHeap");
    printf("An allocation and its free, in ns       unhooked     more\n");
    time_hook("--alloc", MODE_ALLOCATIONS, allocate_and_free);
    time_hook("--alloc-live-only, the allocation", MODE_LEAKS, hook_allocation_alone);
    time_hook("--alloc-live-only, the free", MODE_LEAKS, hook_free_alone);
    time_hook("--alloc-live-only, both", MODE_LEAKS, allocate_and_free);
    EXPECT(shared.allocations.positions.head > 0);

    // The fastest runs above are those that happened to take no sample.
    channel.interval = 1;
    channel.generation++;
    fastest(allocate_and_free, PAIRS / 4, 1);
    printf("  %-38s%17.0f\n", "with a sample", fastest(allocate_and_free, 100, 20));
}

int main(void) {
    EXPECT(modules_start_listening() && SymInitialize(GetCurrentProcess(), "", true));
    level_a(DEPTH - 1);
    time_hooks();
    return 0;
}
