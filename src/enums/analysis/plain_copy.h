// Recognizes a values() method that does nothing but copy one of its enum's arrays.
#pragma once

#include "enums/analysis/verdict.h"
#include "enums/classfile/classfile.h"

// Whether a method of `owner` is declared as owner[] values().
bool is_values_signature(struct span owner, struct span name, struct span descriptor);

// The field that the method copies, by any compiler's idiom; its name is empty if it does anything else.
struct member plain_copy_field(const struct pool *pool, struct span enum_name, uint16_t method_flags,
                               struct span code);

// Any code could write the elements of an array in a field that is not private.
static inline bool plain_copy_accepts_field(uint16_t flags) {
    return (flags & ACC_PRIVATE) && (flags & ACC_STATIC);
}

// The same checks on a whole class file. Returns REASON_ONLY_READ and the field's name if they pass.
enum reason plain_copy_check_class(const struct classfile *class, struct span *field);
