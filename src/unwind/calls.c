#include "unwind/calls.h"

#include "unwind/step.h"

enum {
    LONGEST_CALL = 7,
    LONGEST_STUB = 16,
    LONGEST_FUNCTION_READ = 4096,
    CALL_DIRECT = 0xe8,
    JUMP_DIRECT = 0xe9,
    JUMP_SHORT = 0xeb,
    // With the middle bits of the next byte: 2 for a call, 4 for a jump.
    INDIRECT = 0xff,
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

bool follows_a_call(const walker *walk, uint64_t return_address) {
    uint8_t code[LONGEST_CALL + 1] = {0};
    if (!read_exactly(walk, return_address - LONGEST_CALL, code, LONGEST_CALL))
        return false;
    const uint8_t *end = code + LONGEST_CALL;
    for (unsigned length = 2; length <= LONGEST_CALL; length++) {
        const uint8_t *call = end - length;
        if (call[0] == INDIRECT && (call[1] >> 3 & 7) == 2 && length_with_operand(call[1], call[2]) == length)
            return true;
    }
    return end[-5] == CALL_DIRECT;
}

// Looks at every byte as if an instruction began there, so it may find too much but never too little.
static bool may_jump_out(walker *walk, unwind_range function, uint64_t callee) {
    if (function.end - function.start > LONGEST_FUNCTION_READ)
        return true;
    unwind_cursor *code = &walk->tables;
    cursor_open(code, walk->memory);
    for (uint64_t at = function.start; at < function.end; at++) {
        cursor_seek(code, at, function.end);
        unsigned opcode = cursor_unsigned(code, 1);
        bool is_conditional = opcode == 0x0f && cursor_unsigned(code, 1) >> 4 == 8;
        if (opcode == INDIRECT && (cursor_unsigned(code, 1) >> 3 & 7) == 4 && !code->failed)
            return true;
        if (opcode != JUMP_DIRECT && opcode != JUMP_SHORT && !is_conditional)
            continue;
        int64_t distance = cursor_signed(code, opcode == JUMP_SHORT ? 1 : 4);
        uint64_t target = code->at + distance;
        bool leaves = target < function.start || target >= function.end;
        // A hooking library writes its jump over the first instruction.
        if (!code->failed && leaves &&
            (opcode == JUMP_SHORT ? target == callee : at == function.start || code_map_find(target)))
            return true;
    }
    return false;
}

bool call_may_reach(walker *walk, uint64_t return_address, uint64_t callee_key) {
    struct __attribute__((packed)) {
        uint8_t opcode;
        int32_t distance;
    } call;
    if (!read_exactly(walk, return_address - sizeof call, &call, sizeof call) || call.opcode != CALL_DIRECT)
        return true;
    uint64_t callee = step_find_entry(walk, callee_key) ? walk->entry.code.start : 0;
    uint64_t target = return_address + call.distance;
    bool is_in_stub = !callee && callee_key - target <= LONGEST_STUB;
    if (is_in_stub || target == callee || (target = final_target(walk, target)) == callee ||
        !step_find_entry(walk, target + 1))
        return true;
    return walk->entry.code.start == callee || may_jump_out(walk, walk->entry.code, callee);
}
