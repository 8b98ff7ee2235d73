// Runs DWARF call frame instructions to learn how to reach a frame's caller.
#pragma once

#include "unwind/eh_frame.h"

// DWARF's numbers for the x86-64 registers.
enum {
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

typedef struct {
    uint64_t value[REGISTER_COUNT];
    uint32_t known; // one bit for each register
} unwind_registers;

typedef enum {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     // saved at CFA + operand
    CFI_IS_OFFSET,     // equal to CFA + operand
    CFI_IS_REGISTER,   // equal to the register `base`, plus operand
    CFI_AT_EXPRESSION, // operand is the address of a length-prefixed expression
    CFI_IS_EXPRESSION,
} cfi_kind;

typedef struct {
    uint8_t kind, base;
    int64_t operand;
} cfi_rule;

// The CFA (canonical frame address) is the caller's stack pointer.
typedef struct {
    cfi_rule cfa, registers[REGISTER_COUNT];
} cfi_row;

enum {
    CFI_MAX_REMEMBERED = 4
};

// Too large for a signal handler's stack, so the caller supplies it.
typedef struct {
    cfi_row row, initial, remembered[CFI_MAX_REMEMBERED];
    unsigned remembered_count;
    uint64_t location;
} cfi_machine;

// Leaves the row for `address` in machine->row.
bool cfi_run(cfi_machine *machine, unwind_cursor *cursor, const eh_frame_entry *entry, uint64_t address);
