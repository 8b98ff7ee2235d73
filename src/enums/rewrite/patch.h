// Puts a guard around each shareable call of one method, and moves all that points into its code.
//
//     ldc_w         this class
//     invokestatic  Holder.sharedN      the enum's own array, or null
//     dup
//     ifnonnull     join
//     pop
//     invokestatic  E.values            the original call
//     ldc_w         this class
//     invokestatic  Holder.seenN        counts it, and returns the array
//   join:
//     checkcast     E[]
//
// The first calls are the original one, made from the original frame. So loading, access checks,
// initialization, errors and stack traces are the JVM's own, also when E turns out not to be an enum.
#pragma once

#include "enums/analysis/verdict.h"
#include "enums/classfile/classfile.h"
#include "enums/rewrite/constants.h"

enum {
    // A multiple of four, so that no switch needs other padding.
    GUARD_GROWTH = 20,
    GUARD_JOIN = 20,
};

// Where the call is, and the constants that its guard names.
struct site {
    uint32_t pc;
    uint16_t shared, seen, array_class;
};

struct patch {
    const struct classfile *class;
    const struct method *method;
    struct constants *constants;
    // The constant that tells the holder who is calling.
    uint16_t caller;
    // In ascending order.
    const struct site *sites;
    size_t site_count;
    // Starts as REASON_ONLY_READ, and holds the first failure.
    enum reason failure;
};

// Writes the body of the new Code attribute.
void patch_method(struct patch *patch, struct buffer *out);

// Where an instruction is after patching. A guarded call is at the start of its guard.
int64_t patch_move(const struct patch *patch, int64_t pc);

static inline void patch_fail_if(struct patch *patch, bool failed, enum reason reason) {
    if (failed && patch->failure == REASON_ONLY_READ)
        patch->failure = reason;
}

// Each writes the body of one of the Code attribute's own attributes.
void patch_stack_map(struct patch *patch, struct span old, struct buffer *out);
void patch_debug_table(struct patch *patch, struct attribute old, struct buffer *out);
