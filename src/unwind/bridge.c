// Crosses a frame that rules cannot: generated code, a stub without unwind data, or a frame that hangs
// on rbp in a sleeping thread, whose rbp the kernel does not tell. It searches the stack for a return
// address, and believes one only if the walk from there reaches the root, along calls
// that can lead to each other.
#include "unwind/calls.h"
#include "unwind/step.h"

enum {
    MAX_NESTED_GAPS = 4,
    MAX_SEARCH_BYTES = 128 * 1024,
    CALLS_CHECKED = 6,
};

// A frame's unused part holds old frames, which can line up with the live ones. But where the two meet,
// the caller calls some other function.
static bool calls_connect(walker *walk, unsigned first) {
    for (unsigned caller = first; caller < walk->count && caller < first + CALLS_CHECKED; caller++)
        if (!call_may_reach(walk, walk->frames[caller], walk->frames[caller - 1]))
            return false;
    return true;
}

static bool bridge(walker *walk, const unwind_registers *stuck, unsigned gaps);

// A stub pushes at most one word.
static bool is_stub(const unwind_registers *stuck, uint64_t slot) {
    return rule_cache_find(stuck->value[REGISTER_PC]).kind == RULE_NO_DATA &&
           slot <= stuck->value[REGISTER_SP] + 8;
}

// A stub leaves rbp alone. Other generated code may use it for anything, but hardly to point up the stack.
static bool keeps_bp(const unwind_registers *stuck, uint64_t slot) {
    return is_stub(stuck, slot) ||
           (!code_map_find(stuck->value[REGISTER_PC]) && stuck->value[REGISTER_BP] - slot < MAX_SEARCH_BYTES);
}

// Whether the stack reaches its root if the stuck frame's return address is in this slot.
static bool try_slot(walker *walk, const unwind_registers *stuck, uint64_t slot, unsigned gaps) {
    unwind_registers caller = {.known = 1u << REGISTER_SP | 1u << REGISTER_PC};
    caller.value[REGISTER_SP] = slot + 8;
    uint64_t bp_depth = rule_cache_find(stuck->value[REGISTER_PC]).bp_words * 8u;
    if (keeps_bp(stuck, slot)) {
        caller.value[REGISTER_BP] = stuck->value[REGISTER_BP];
        caller.known |= stuck->known & 1u << REGISTER_BP;
    } else if (bp_depth && stack_word(&walk->stack, slot + 8 - bp_depth, &caller.value[REGISTER_BP])) {
        caller.known |= 1u << REGISTER_BP;
    }
    if (!stack_word(&walk->stack, slot, &caller.value[REGISTER_PC]))
        return false;
    unsigned count = walk->count;
    step_result result = step_by_rules(walk, &caller, true);
    if (result != STEP_FAILED && calls_connect(walk, count) &&
        (result == STEP_ROOT ||
         (follows_a_call(walk, caller.value[REGISTER_PC]) && bridge(walk, &caller, gaps + 1))))
        return true;
    walk->count = count;
    return false;
}

static bool bridge(walker *walk, const unwind_registers *stuck, unsigned gaps) {
    const uint64_t sp = stuck->value[REGISTER_SP];
    for (uint64_t slot = sp, word; gaps < MAX_NESTED_GAPS && slot < sp + MAX_SEARCH_BYTES; slot += 8) {
        if (!walk->search_budget || slot == walk->own_stack.end || !stack_word(&walk->stack, slot, &word))
            break;
        if (!code_map_find(word))
            continue;
        walk->search_budget--;
        if (follows_a_call(walk, word) && try_slot(walk, stuck, slot, gaps)) {
            walk->bridged |= !is_stub(stuck, slot);
            return true;
        }
    }
    return false;
}

bool bridge_to_root(walker *walk, const unwind_registers *stuck) {
    return bridge(walk, stuck, 0);
}
