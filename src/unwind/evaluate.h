// Applies a row of call frame rules, DWARF expressions included, to a frame's registers.
#pragma once

#include "unwind/cfi.h"

// `tables` reads the unwind data and `stack` the thread's memory. A register whose rule cannot be
// followed becomes unknown. False when the caller's stack pointer or address is among those.
bool cfi_evaluate(const cfi_row *row, unwind_cursor *tables, unwind_cursor *stack,
                  const unwind_registers *frame, unwind_registers *caller);

static inline bool stack_word(unwind_cursor *stack, uint64_t address, uint64_t *word) {
    cursor_seek(stack, address, UINT64_MAX);
    *word = cursor_unsigned(stack, 8);
    return !stack->failed;
}
