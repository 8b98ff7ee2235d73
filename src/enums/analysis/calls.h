// Finds a class's calls of a static T[] T.values(), and judges what each does with the array.
#pragma once

#include "enums/analysis/verdict.h"
#include "enums/classfile/classfile.h"

// In the name of every generated class.
#define HOLDER_MARK "$$SharedValues"

struct call {
    const struct method *method;
    uint32_t pc;
    // The constant pool entry of the callee.
    uint16_t index;
    struct member callee;
    struct verdict verdict;
    // The enum's array field, for the jar rewriter to fill in. The agent finds it at run time.
    struct span field;
};

// In the order of the class file.
struct calls {
    struct call *items;
    size_t count;
};

// A quick test on raw bytes that nine classes in ten fail. Every caller and every enum passes.
bool calls_may_be_in(struct span bytes);

// If memory runs out, calls are missing from the list and so stay as they are.
struct calls calls_find(const struct classfile *class);
void calls_free(struct calls *calls);

static inline bool call_is_shareable(const struct call *call) {
    return call->verdict.reason == REASON_ONLY_READ;
}

// The type that the callee returns.
static inline struct span call_array_type(const struct call *call) {
    return (struct span){call->callee.descriptor.data + 2, call->callee.descriptor.size - 2};
}
