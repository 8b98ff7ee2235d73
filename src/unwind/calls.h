// Reads machine code around a return address, to judge whether it belongs to a live frame.
#pragma once

#include "unwind/walk.h"

bool follows_a_call(const walker *walk, uint64_t return_address);

// False only when the call before `return_address` cannot have led to the code at `callee_key`, not
// even through tail calls.
bool call_may_reach(walker *walk, uint64_t return_address, uint64_t callee_key);
