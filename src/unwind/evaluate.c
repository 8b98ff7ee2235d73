#include "unwind/evaluate.h"

// The operations that compilers, linkers and hand-written assembly put in unwind data
// (DWARF 5, section 7.7.1). None of them jumps, so every expression ends.
enum {
    OP_DEREF = 0x06,
    OP_CONST_FIRST = 0x08,
    OP_CONST_LAST = 0x0f,
    OP_CONST_ULEB = 0x10,
    OP_CONST_SLEB = 0x11,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MULTIPLY = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_ULEB = 0x23,
    OP_SHIFT_LEFT = 0x24,
    OP_GREATER_OR_EQUAL = 0x2a,
    OP_LITERAL_0 = 0x30,
    OP_LITERAL_31 = 0x4f,
    OP_REGISTER_0 = 0x70,
    MAX_OPERANDS = 8,
    // rbx, rbp and r12 to r15: a call preserves no others.
    PRESERVED_REGISTERS = 0xf048,
};

typedef struct {
    unwind_cursor *tables, *stack;
    const unwind_registers *frame;
    uint64_t operands[MAX_OPERANDS];
    unsigned count;
    bool failed;
} evaluation;

static void push(evaluation *state, uint64_t value) {
    state->failed |= state->count == MAX_OPERANDS;
    if (!state->failed)
        state->operands[state->count++] = value;
}

static uint64_t pop(evaluation *state) {
    state->failed |= state->count == 0;
    return state->failed ? 0 : state->operands[--state->count];
}

static uint64_t register_value(evaluation *state, unsigned number) {
    state->failed |= !(state->frame->known >> number & 1);
    return state->failed ? 0 : state->frame->value[number];
}

static uint64_t load(evaluation *state, uint64_t address) {
    uint64_t word = 0;
    state->failed = state->failed || !stack_word(state->stack, address, &word);
    return word;
}

static uint64_t combine(evaluation *state, unsigned op) {
    uint64_t right = pop(state), left = pop(state);
    switch (op) {
    case OP_AND:
        return left & right;
    case OP_MINUS:
        return left - right;
    case OP_MULTIPLY:
        return left * right;
    case OP_PLUS:
        return left + right;
    case OP_SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case OP_GREATER_OR_EQUAL:
        return (int64_t)left >= (int64_t)right;
    default:
        state->failed = true;
        return 0;
    }
}

static uint64_t operate(evaluation *state, unsigned op) {
    unwind_cursor *tables = state->tables;
    if (op >= OP_LITERAL_0 && op <= OP_LITERAL_31)
        return op - OP_LITERAL_0;
    if (op >= OP_REGISTER_0 && op < OP_REGISTER_0 + REGISTER_COUNT)
        return register_value(state, op - OP_REGISTER_0) + (uint64_t)cursor_sleb(tables);
    if (op >= OP_CONST_FIRST && op <= OP_CONST_LAST) {
        unsigned size = 1u << (op - OP_CONST_FIRST) / 2;
        return op & 1 ? (uint64_t)cursor_signed(tables, size) : cursor_unsigned(tables, size);
    }
    switch (op) {
    case OP_DEREF:
        return load(state, pop(state));
    case OP_CONST_ULEB:
        return cursor_uleb(tables);
    case OP_CONST_SLEB:
        return (uint64_t)cursor_sleb(tables);
    case OP_PLUS_ULEB:
        return pop(state) + cursor_uleb(tables);
    default:
        return combine(state, op);
    }
}

static uint64_t run_expression(evaluation *state, uint64_t address, uint64_t cfa) {
    unwind_cursor *tables = state->tables;
    cursor_seek(tables, address, UINT64_MAX);
    uint64_t size = cursor_uleb(tables);
    state->failed |= tables->failed;
    cursor_seek(tables, tables->at, tables->at + size);
    state->count = 0;
    push(state, cfa);
    while (cursor_has_more(tables) && !state->failed) {
        unsigned op = cursor_unsigned(tables, 1);
        if (op == OP_DROP)
            pop(state);
        else
            push(state, operate(state, op));
    }
    state->failed |= tables->failed;
    return pop(state);
}

static uint64_t follow_rule(evaluation *state, cfi_rule rule, unsigned number, uint64_t cfa) {
    uint64_t operand = (uint64_t)rule.operand;
    state->failed = false;
    switch (rule.kind) {
    case CFI_UNCHANGED:
        if (number == REGISTER_SP)
            return cfa;
        state->failed = !(PRESERVED_REGISTERS >> number & 1);
        return register_value(state, number);
    case CFI_AT_OFFSET:
        return load(state, cfa + operand);
    case CFI_IS_OFFSET:
        return cfa + operand;
    case CFI_IS_REGISTER:
        return register_value(state, rule.base) + operand;
    case CFI_AT_EXPRESSION:
        return load(state, run_expression(state, operand, cfa));
    case CFI_IS_EXPRESSION:
        return run_expression(state, operand, cfa);
    default:
        state->failed = true;
        return 0;
    }
}

bool cfi_evaluate(const cfi_row *row, unwind_cursor *tables, unwind_cursor *stack,
                  const unwind_registers *frame, unwind_registers *caller) {
    evaluation state = {.tables = tables, .stack = stack, .frame = frame};
    uint64_t cfa = follow_rule(&state, row->cfa, REGISTER_PC, 0);
    if (state.failed)
        return false;
    caller->known = 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        caller->value[number] = follow_rule(&state, row->registers[number], number, cfa);
        caller->known |= (uint32_t)!state.failed << number;
    }
    return caller->known >> REGISTER_SP & caller->known >> REGISTER_PC & 1;
}
