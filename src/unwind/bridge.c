// Crosses a frame that rules cannot: generated code, a stub without unwind data, or a frame that hangs
// on rbp in a sleeping thread, whose rbp the kernel does not tell. It searches the stack for a return
// address, and believes one only if the walk from there reaches the root.
#include "unwind/step.h"

enum {
    MAX_NESTED_GAPS = 4,
    MAX_SEARCH_BYTES = 128 * 1024,
    CALLS_CHECKED = 6,
    RETRY_BUDGET = 64,
    LONGEST_CALL = 8,
    CALL_DIRECT = 0xe8,
    CALL_INDIRECT = 0xff,
};

static bool read_exactly(const walker *walk, uint64_t address, void *out, size_t size) {
    return walk->memory.read(walk->memory.context, address, out, size) == size;
}

// The length of an instruction whose opcode byte is followed by this ModRM byte and perhaps this SIB.
static unsigned length_with_operand(uint8_t modrm, uint8_t sib) {
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

// Sees through a PLT stub: an optional endbr64 and bnd prefix, then a jump through the GOT.
static uint64_t final_target(const walker *walk, uint64_t target) {
    uint8_t code[8];
    if (!read_exactly(walk, target, code, sizeof code))
        return target;
    unsigned at = code[0] == 0xf3 ? 4 : 0;
    at += code[at] == 0xf2;
    int32_t distance;
    uint64_t destination;
    bool is_stub = code[at] == 0xff && code[at + 1] == 0x25 &&
                   read_exactly(walk, target + at + 2, &distance, sizeof distance) &&
                   read_exactly(walk, target + at + 6 + distance, &destination, sizeof destination);
    return is_stub ? destination : target;
}

typedef enum {
    NOT_A_CALL,
    MAY_CALL_CALLEE, // directly, or through a pointer
    CALLS_ANOTHER,
} call_kind;

// What the instruction before a return address does. `callee` is a function's start, or 0 if unknown.
static call_kind call_before(const walker *walk, uint64_t address, uint64_t callee) {
    uint8_t code[LONGEST_CALL + 1] = {0};
    if (!read_exactly(walk, address - LONGEST_CALL, code, LONGEST_CALL))
        return NOT_A_CALL;
    const uint8_t *end = code + LONGEST_CALL;
    if (end[-5] == CALL_DIRECT) {
        int32_t distance;
        __builtin_memcpy(&distance, end - 4, sizeof distance);
        uint64_t target = address + distance;
        return callee && (target == callee || final_target(walk, target) == callee) ? MAY_CALL_CALLEE
                                                                                    : CALLS_ANOTHER;
    }
    for (unsigned length = 2; length < LONGEST_CALL; length++) {
        const uint8_t *call = end - length;
        if (call[0] == CALL_INDIRECT && (call[1] >> 3 & 7) == 2 &&
            length_with_operand(call[1], call[2]) == length)
            return MAY_CALL_CALLEE;
    }
    return NOT_A_CALL;
}

static uint64_t function_of(walker *walk, uint64_t key) {
    return step_find_entry(walk, key) ? walk->entry.code.start : 0;
}

// Old frames can line up with the live ones, but where the two meet the caller calls some other
// function. A tail call looks the same, so this is a doubt and no proof. Returns how many frames are
// left from the first doubtful caller to the root, or 0.
static unsigned frames_from_doubt(walker *walk, unsigned first) {
    for (unsigned caller = first; caller < walk->count && caller < first + CALLS_CHECKED; caller++) {
        uint64_t callee = function_of(walk, walk->frames[caller - 1]);
        if (callee && call_before(walk, walk->frames[caller], callee) == CALLS_ANOTHER)
            return walk->count - caller;
    }
    return 0;
}

static bool bridge(walker *walk, const unwind_registers *stuck, unsigned gaps);

static bool is_stub(const unwind_registers *stuck, uint64_t slot) {
    return rule_cache_find(stuck->value[REGISTER_PC]).kind == RULE_NO_DATA &&
           slot <= stuck->value[REGISTER_SP] + 8;
}

// Whether the stack reaches its root if the stuck frame's return address is in this slot.
static bool try_slot(walker *walk, const unwind_registers *stuck, uint64_t slot, unsigned gaps) {
    unwind_registers caller = {.known = 1u << REGISTER_SP | 1u << REGISTER_PC};
    caller.value[REGISTER_SP] = slot + 8;
    uint64_t bp_depth = rule_cache_find(stuck->value[REGISTER_PC]).bp_words * 8u;
    if (is_stub(stuck, slot)) {
        // It pushes at most one word and leaves rbp alone.
        caller.value[REGISTER_BP] = stuck->value[REGISTER_BP];
        caller.known |= stuck->known & 1u << REGISTER_BP;
    } else if (bp_depth && stack_word(&walk->stack, slot + 8 - bp_depth, &caller.value[REGISTER_BP])) {
        caller.known |= 1u << REGISTER_BP;
    }
    if (!stack_word(&walk->stack, slot, &caller.value[REGISTER_PC]))
        return false;
    step_result result = step_by_rules(walk, &caller, true);
    return result == STEP_ROOT ||
           (result != STEP_FAILED && call_before(walk, caller.value[REGISTER_PC], 0) != NOT_A_CALL &&
            bridge(walk, &caller, gaps + 1));
}

// The next slot that holds a return address, or 0.
static uint64_t next_candidate(walker *walk, uint64_t slot, uint64_t end) {
    for (uint64_t word; slot < end && slot != walk->own_stack.end && walk->search_budget; slot += 8) {
        if (!stack_word(&walk->stack, slot, &word))
            break;
        if (!code_map_find(word))
            continue;
        walk->search_budget--;
        if (call_before(walk, word, 0) != NOT_A_CALL)
            return slot;
    }
    return 0;
}

static bool bridge(walker *walk, const unwind_registers *stuck, unsigned gaps) {
    const unsigned count = walk->count;
    const uint64_t sp = stuck->value[REGISTER_SP];
    const bool callee_is_known = function_of(walk, stuck->value[REGISTER_PC]);
    uint64_t slot = sp - 8, best = 0, walked = 0;
    unsigned least_doubt = UINT32_MAX;
    while (gaps < MAX_NESTED_GAPS && least_doubt &&
           (slot = next_candidate(walk, slot + 8, sp + MAX_SEARCH_BYTES))) {
        walk->count = count;
        walked = slot;
        if (!try_slot(walk, stuck, slot, gaps))
            continue;
        // A later slot can do better only while it still explains the doubtful call.
        unsigned length = walk->count - count, doubt = frames_from_doubt(walk, count);
        if (best && length < least_doubt + !callee_is_known)
            break;
        if (doubt < least_doubt) {
            best = slot;
            least_doubt = is_stub(stuck, slot) ? 0 : doubt;
        }
    }
    if (best && walked != best) {
        walk->count = count;
        walk->search_budget += gaps ? 0 : RETRY_BUDGET;
        best = try_slot(walk, stuck, best, gaps) ? best : 0;
    }
    walk->count = best ? walk->count : count;
    walk->bridged |= best && !is_stub(stuck, best);
    return best;
}

bool bridge_to_root(walker *walk, const unwind_registers *stuck) {
    return bridge(walk, stuck, 0);
}
