#include "enums/analysis/calls.h"

#include "enums/analysis/escape.h"
#include "enums/analysis/plain_copy.h"
#include "enums/classfile/bytecode.h"

#include <stdlib.h>

typedef uint8_t byte_vector __attribute__((vector_size(16)));

static bool span_contains(struct span text, struct span part) {
    for (size_t i = 0; i + part.size <= text.size; i++)
        if (text.data[i] == part.data[0] && !memcmp(text.data + i, part.data, part.size))
            return true;
    return false;
}

// Whether any of 64 positions starts with the length and first letter of "values".
static bool block_may_match(const uint8_t *block) {
    byte_vector found = {0};
#pragma GCC unroll 4
    for (int i = 0; i < 64; i += 16) {
        byte_vector lengths, letters;
        memcpy(&lengths, block + i, 16);
        memcpy(&letters, block + i + 1, 16);
        found |= (byte_vector)((lengths == 6) & (letters == 'v'));
    }
    uint64_t halves[2];
    memcpy(halves, &found, 16);
    return halves[0] | halves[1];
}

// Every class that a JVM loads comes through here, and memmem is several times slower.
bool calls_may_be_in(struct span bytes) {
    struct span name = SPAN("\6values");
    size_t window = 64 + name.size - 1, at = 0;
    for (; at + window <= bytes.size; at += 64)
        if (block_may_match(bytes.data + at) && span_contains((struct span){bytes.data + at, window}, name))
            return true;
    return at < bytes.size && span_contains((struct span){bytes.data + at, bytes.size - at}, name);
}

static bool is_values_method(const struct pool *pool, uint32_t index) {
    if (pool_tag(pool, index) != CONSTANT_METHOD)
        return false;
    struct member callee = pool_member(pool, index);
    return is_values_signature(callee.owner, callee.name, callee.descriptor);
}

// Marks the constants that name a values() method. NULL if there are none, or no memory.
static bool *mark_values_methods(const struct pool *pool) {
    bool *marks = NULL;
    for (uint32_t index = 1; index < pool->count; index++) {
        if (!is_values_method(pool, index))
            continue;
        if (!marks && !(marks = calloc(pool->count, sizeof *marks)))
            return NULL;
        marks[index] = true;
    }
    return marks;
}

// Looks for the bytes of a call, which is far quicker than decoding the method.
static bool may_call(const struct pool *pool, const bool *marks, struct span code) {
    const uint8_t *end = code.data + code.size - 2;
    for (const uint8_t *at = code.data; at < end && (at = memchr(at, OP_INVOKESTATIC, end - at)); at++) {
        unsigned index = at[1] << 8 | at[2];
        if (index < pool->count && marks[index])
            return true;
    }
    return false;
}

// A nested class's flags are repeated in each class that names it. Others are checked later.
static bool is_known_look_alike(const struct classfile *class, struct span name, int64_t *steps) {
    if (span_equal(name, class->name))
        return !(class->flags & ACC_ENUM);
    struct reader in = reader_of(attribute_find(&class->pool, class->attributes, "InnerClasses"));
    unsigned count = read_u2(&in);
    *steps -= count + class->attributes.count;
    for (; count && !in.failed; count--) {
        struct span inner = pool_class_name(&class->pool, read_u2(&in));
        read_u4(&in);
        uint16_t flags = read_u2(&in);
        if (span_equal(inner, name))
            return !(flags & ACC_ENUM);
    }
    return false;
}

static struct verdict judge(const struct classfile *class, const struct call *call,
                            struct escape_work *work) {
    if (work->steps < 0)
        return (struct verdict){.reason = REASON_TOO_COMPLEX};
    if (is_known_look_alike(class, call->callee.owner, &work->steps))
        return (struct verdict){.reason = REASON_NOT_AN_ENUM};
    if (span_is(call->method->name, "<clinit>"))
        return (struct verdict){.reason = REASON_RUNS_ONCE};
    struct verdict verdict = escape_analyse(class, call->method, call->pc + 3, work);
    if (verdict.reason == REASON_PASSED && span_contains(verdict.culprit.owner, SPAN(HOLDER_MARK)))
        return (struct verdict){.reason = REASON_ALREADY_REWRITTEN};
    return verdict;
}

static void find_in_method(const struct classfile *class, const struct method *method, const bool *marks,
                           struct escape_work *work, struct buffer *found) {
    struct instruction instruction;
    for (uint32_t pc = 0; instruction_decode(method->code, pc, &instruction); pc += instruction.length) {
        uint16_t index = instruction.operand;
        if (instruction.op != OP_INVOKESTATIC || index >= class->pool.count || !marks[index])
            continue;
        struct call call = {
            .method = method, .pc = pc, .index = index, .callee = pool_member(&class->pool, index)};
        call.verdict = judge(class, &call, work);
        put_bytes(found, &call, sizeof call);
    }
}

struct calls calls_find(const struct classfile *class) {
    struct buffer found = {0};
    struct escape_work work = {.steps = ESCAPE_STEPS_PER_CLASS};
    bool *marks = mark_values_methods(&class->pool);
    for (unsigned i = 0; marks && i < class->method_count; i++)
        if (class->methods[i].code.size > 3 && may_call(&class->pool, marks, class->methods[i].code))
            find_in_method(class, &class->methods[i], marks, &work, &found);
    free(marks);
    escape_work_free(&work);
    return (struct calls){(struct call *)found.data, found.size / sizeof(struct call)};
}

void calls_free(struct calls *calls) {
    free(calls->items);
    *calls = (struct calls){0};
}
