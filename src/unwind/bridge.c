// Crosses a frame that rules cannot: generated code, a stub without unwind data, or a frame that hangs
// on rbp in a sleeping thread, whose rbp the kernel does not tell. It searches the stack for a return
// address, and believes one only if the walk from there reaches the root.
#include "unwind/step.h"

enum {
    MAX_NESTED_GAPS = 4,
    MAX_SEARCH_BYTES = 128 * 1024,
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

// With `callee` set, only a direct call to it counts.
static bool follows_call(const walker *walk, uint64_t address, uint64_t callee) {
    uint8_t code[LONGEST_CALL + 1] = {0};
    if (!read_exactly(walk, address - LONGEST_CALL, code, LONGEST_CALL))
        return false;
    const uint8_t *end = code + LONGEST_CALL;
    if (end[-5] == CALL_DIRECT) {
        int32_t distance;
        __builtin_memcpy(&distance, end - 4, sizeof distance);
        return !callee || address + distance == callee || final_target(walk, address + distance) == callee;
    }
    for (unsigned length = 2; length < LONGEST_CALL && !callee; length++) {
        const uint8_t *call = end - length;
        if (call[0] == CALL_INDIRECT && (call[1] >> 3 & 7) == 2 &&
            length_with_operand(call[1], call[2]) == length)
            return true;
    }
    return false;
}

static bool bridge(walker *walk, const unwind_registers *stuck, step_result reason, unsigned gaps);

static bool reaches_root(walker *walk, unwind_registers *caller, unsigned gaps) {
    unsigned count = walk->count;
    step_result result = step_by_rules(walk, caller, true);
    if (result == STEP_ROOT)
        return true;
    if (result != STEP_FAILED && follows_call(walk, caller->value[REGISTER_PC], 0) &&
        bridge(walk, caller, result, gaps + 1))
        return true;
    walk->count = count;
    return false;
}

static bool search(walker *walk, const unwind_registers *stuck, uint64_t callee, unsigned gaps) {
    uint64_t sp = stuck->value[REGISTER_SP], word;
    frame_rule rule = rule_cache_find(stuck->value[REGISTER_PC]);
    for (uint64_t slot = sp; slot < sp + MAX_SEARCH_BYTES && walk->search_budget; slot += 8) {
        if (slot == walk->own_stack.end || !stack_word(&walk->stack, slot, &word))
            return false;
        if (!code_map_find(word))
            continue;
        walk->search_budget--;
        if (!follows_call(walk, word, callee))
            continue;

        unwind_registers caller = {.known = 1u << REGISTER_SP | 1u << REGISTER_PC};
        caller.value[REGISTER_SP] = slot + 8;
        caller.value[REGISTER_PC] = word;
        // A stub pushes at most one word and leaves rbp alone.
        bool is_stub = rule.kind == RULE_NO_DATA && slot <= sp + 8;
        if (is_stub) {
            caller.value[REGISTER_BP] = stuck->value[REGISTER_BP];
            caller.known |= stuck->known & 1u << REGISTER_BP;
        } else if (rule.bp_words &&
                   stack_word(&walk->stack, slot + 8 - rule.bp_words * 8u, &caller.value[REGISTER_BP])) {
            caller.known |= 1u << REGISTER_BP;
        }
        if (reaches_root(walk, &caller, gaps)) {
            walk->bridged |= !is_stub;
            return true;
        }
    }
    return false;
}

static bool bridge(walker *walk, const unwind_registers *stuck, step_result reason, unsigned gaps) {
    if (gaps == MAX_NESTED_GAPS)
        return false;
    // A frame's unused part holds old return addresses, so a call to this very function goes first.
    if (reason == STEP_LACKS_REGISTER && step_find_entry(walk, stuck->value[REGISTER_PC])) {
        unsigned reserve = walk->search_budget / 2;
        walk->search_budget -= reserve;
        if (search(walk, stuck, walk->entry.code.start, gaps))
            return true;
        walk->search_budget += reserve;
    }
    return search(walk, stuck, 0, gaps);
}

bool bridge_to_root(walker *walk, const unwind_registers *stuck, step_result reason) {
    return bridge(walk, stuck, reason, 0);
}
