// Walks one interrupted context with our unwinder and with libunwind.
#pragma once

#include "probe/linux/own_stack.h"
#include "probe/system.h"

#include <string.h>
#include <ucontext.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

typedef enum {
    SAME_STACK,
    OTHER_STACK,
    LIBUNWIND_HAS_NO_RULE, // it guesses then, so it is no reference
    VERDICTS,
} verdict;

static inline verdict compare_with_libunwind(stack_trace *ours, ucontext_t *context) {
    walk_signal_context(ours, context);
    unw_cursor_t cursor;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    unsigned depth = 0;
    bool is_same = true;
    do {
        unw_word_t address;
        unw_proc_info_t function;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        if (unw_get_proc_info(&cursor, &function) != 0 || function.end_ip - function.start_ip <= 1)
            return LIBUNWIND_HAS_NO_RULE;
        // Ours adds one to an address that was interrupted.
        is_same &= depth < ours->count && ours->frames[depth] - address <= 1;
    } while (++depth < MAX_FRAMES && unw_step(&cursor) > 0);
    return is_same && depth == ours->count && !ours->flags ? SAME_STACK : OTHER_STACK;
}
