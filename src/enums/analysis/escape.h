// Follows the array that one call returns, to see whether any use could tell it from a fresh copy.
#pragma once

#include "enums/analysis/verdict.h"
#include "enums/classfile/classfile.h"

// Bounds the work for one class, in instructions, jumps and handlers visited.
enum {
    ESCAPE_STEPS_PER_CLASS = 20 * 1000 * 1000
};

// `pc` is the instruction after the call. `steps` is what remains of the class's allowance.
struct verdict escape_analyse(const struct classfile *class, const struct method *method, uint32_t pc,
                              int64_t *steps);
