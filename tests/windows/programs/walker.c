// Checks the probe's unwinder at every instruction of some code, by single steps.
#include "platform.h"
#include "probe/random.h"
#include "probe/windows/modules.h"
#include "stack_walk64.h"

#include <malloc.h>

enum {
    TRAP_FLAG = 0x100,
    PAGE = 4096
};

typedef void work(void);
void saves_in_home_space(work *), hangs_on_r13(work *), chains_its_saves(work *), ends_in_tail_call(work *);

static volatile bool is_stepping;
static loaded_image stepped_image;
static unsigned steps, wrong, unlike_peer;

// The truth: each call that has not returned, as seen while stepping.
static struct { uint64_t place, address; } calls[MAX_FRAMES];
static unsigned depth;

static void follow_calls(const CONTEXT *context) {
    static uint64_t last_ip, last_sp;
    while (depth && calls[depth - 1].place < context->Rsp)
        depth--;
    uint64_t top = *(const uint64_t *)context->Rsp;
    if (context->Rsp == last_sp - 8 && top - last_ip - 2 < 7 && context->Rip - last_ip > 8)
        calls[depth].place = context->Rsp, calls[depth++].address = top;
    last_ip = context->Rip, last_sp = context->Rsp;
}

static bool is_true(const stack_trace *trace) {
    bool matches = trace->count > depth && !(trace->flags & SAMPLE_INCOMPLETE);
    for (unsigned i = 1; matches && i <= depth; i++)
        matches = trace->frames[i] == calls[depth - i].address;
    return matches;
}

static void check_step(const CONTEXT *context) {
    static stack_trace ours;
    static uint64_t theirs[MAX_FRAMES];
    steps++;
    // The second walk runs on cached rules.
    for (int walk = 0; walk < 2; walk++) {
        walk_context(context, &ours);
        wrong += !is_true(&ours);
    }
    unsigned count = stack_walk64(*context, theirs);
    unlike_peer += count != ours.count || memcmp(theirs, ours.frames, count * sizeof *theirs) != 0;
}

static LONG CALLBACK on_step(EXCEPTION_POINTERS *event) {
    CONTEXT *context = event->ContextRecord;
    if (event->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    follow_calls(context);
    // Elsewhere the thread may hold a lock that dbghelp.dll needs.
    if (depth && context->Rip - (uintptr_t)stepped_image.base < stepped_image.size)
        check_step(context);
    context->EFlags = is_stepping ? context->EFlags | TRAP_FLAG : context->EFlags & ~TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}

FRAME static void step_through(HMODULE module, work *run) {
    stepped_image = image_at(module);
    EXPECT(modules_start_listening() && SymInitialize(GetCurrentProcess(), "", true));
    AddVectoredExceptionHandler(true, on_step);
    run();
    is_stepping = true;
    __asm__ volatile("pushf\n orq %0, (%%rsp)\n popf\n nop\n nop" ::"i"(TRAP_FLAG) : "memory");
    run();
    is_stepping = false;
    printf("%u %u %u\n", steps, wrong, unlike_peer);
}

FRAME static void leaf(void) {
}

FRAME static void with_variable_frame(work *inner, int size) {
    _Alignas(64) volatile char fixed[64] = {0};
    volatile char *variable = alloca(size);
    *variable = fixed[0];
    inner();
}

FRAME static void with_huge_frame(void) {
    volatile char buffer[600000];
    buffer[0] = 0;
    with_variable_frame(leaf, 100 + buffer[0]);
}

FRAME static void through_assembly(void) {
    saves_in_home_space(leaf);
    hangs_on_r13(leaf);
    chains_its_saves(leaf);
    ends_in_tail_call(leaf);
}

// The variable frame hangs on rbp, which the functions inside it save and spoil.
FRAME static void every_kind(void) {
    with_huge_frame();
    with_variable_frame(through_assembly, 100);
}

SCENARIO(own_frames) {
    step_through(GetModuleHandleA(NULL), every_kind);
}

static void *(*compile_pattern)(const char *, size_t, uint32_t, int *, size_t *, void *);

FRAME static void compile_a_pattern(void) {
    const char PATTERN[] = "(?i)^(a|b+)[c-f]{2,}(?<name>x*?)\\1$";
    EXPECT(compile_pattern(PATTERN, sizeof PATTERN - 1, 0, &(int){0}, &(size_t){0}, NULL));
}

// PCRE2, as Microsoft's compiler built it.
SCENARIO(library_frames) {
    HMODULE library = LoadLibraryA("pcre2-8.dll");
    compile_pattern = function_of(library, "pcre2_compile_8");
    step_through(library, compile_a_pattern);
}

// Nothing outside the copy can be read, so a stray read is a crash.
SCENARIO(damaged_tables) {
    loaded_image original = image_at(LoadLibraryA("zlib.dll"));
    uint8_t *copy =
        (uint8_t *)VirtualAlloc(NULL, original.size + 2 * PAGE, MEM_RESERVE, PAGE_NOACCESS) + PAGE;
    EXPECT(original.size && VirtualAlloc(copy, original.size, MEM_COMMIT, PAGE_READWRITE));
    unsigned results[3] = {0};
    uint64_t random = 1;
    for (unsigned round = 0; round < 500; round++) {
        memcpy(copy, original.base, original.size);
        for (unsigned i = 0; i < round * 20; i++)
            copy[random_next(&random) % original.size] = random_next(&random);
        frame_layout layout;
        for (unsigned i = 0; i < 2000; i++)
            results[frame_layout_at((loaded_image){copy, original.size}, random_next(&random) % original.size,
                                    i % 2, &layout)]++;
    }
    EXPECT(results[LAYOUT_FOUND] && results[LAYOUT_LEAF] && results[LAYOUT_UNKNOWN]);
}

int main(int argc, char **argv) {
    static const scenario SCENARIOS[] = {
        NAMED(own_frames), NAMED(library_frames), NAMED(damaged_tables), {0}};
    return argc > 1 ? run_scenario(SCENARIOS, argv) : 2;
}
