// Takes any bytes through the whole engine, and checks what must hold for all of them.
#pragma once

#include "enums/analysis/plain_copy.h"
#include "enums/rewrite/rewrite.h"

#include <stdlib.h>

static inline void require(bool condition) {
    if (!condition)
        abort();
}

static inline size_t count_calls(struct span bytes) {
    struct classfile class;
    require(classfile_read(&class, bytes) == CLASSFILE_OK);
    struct calls calls = calls_find(&class);
    size_t count = calls.count;
    calls_free(&calls);
    classfile_free(&class);
    return count;
}

// Returns whether the class was rewritten.
static inline bool exercise_engine(struct span bytes) {
    struct classfile class;
    bool changed = false;
    if (classfile_read(&class, bytes) == CLASSFILE_OK) {
        struct span field;
        plain_copy_check_class(&class, &field);
        struct calls calls = calls_find(&class);
        require(!calls.count || calls_may_be_in(bytes));
        for (size_t i = 0; i < calls.count; i++)
            classfile_line(&class, calls.items[i].method, calls.items[i].pc);
        struct rewritten out;
        changed = rewrite_class(&class, &calls, (struct rewrite_options){bytes.size % 2, 1, 0}, &out);
        // All results are well formed, and every original call is still there.
        require(!changed || count_calls(buffer_span(&out.class)) == calls.count);
        for (size_t i = 0; changed && i < out.generated_count; i++)
            require(!count_calls(buffer_span(&out.generated[i].bytes)));
        rewritten_free(&out);
        calls_free(&calls);
    }
    classfile_free(&class);
    return changed;
}
