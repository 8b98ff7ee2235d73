// The walk's parts: following rules (step.c) and searching the stack without them (bridge.c).
#pragma once

#include "unwind/rule_cache.h"
#include "unwind/walk.h"

typedef enum {
    STEP_ROOT,
    STEP_NO_DATA,        // the last frame is in code without unwind data
    STEP_LACKS_REGISTER, // its rule needs a register that we do not know
    STEP_FAILED,
} step_result;

// Records the frame that `registers` describes and all callers that rules lead to. Its PC is a key of
// the rule cache. On return it describes the last frame recorded.
step_result step_by_rules(walker *walk, unwind_registers *registers, bool at_return_address);

// Finds the function that holds `key` in walk->entry.
bool step_find_entry(walker *walk, uint64_t key);

// Goes on from a frame where step_by_rules stopped. True when that reached the root.
bool bridge_to_root(walker *walk, const unwind_registers *stuck);
