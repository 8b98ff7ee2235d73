#include "enums/rewrite/patch.h"

#include "enums/classfile/bytecode.h"

// HotSpot never compiles a longer method.
enum {
    HUGE_METHOD_LIMIT = 8000
};

int64_t patch_move(const struct patch *patch, int64_t pc) {
    size_t low = 0, high = patch->site_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (patch->sites[middle].pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return pc + (int64_t)low * GUARD_GROWTH;
}

static void put_instruction(struct buffer *out, uint8_t op, uint16_t operand) {
    put_bytes(out, (uint8_t[]){op, operand >> 8, operand}, 3);
}

static void put_guard(const struct patch *patch, const struct site *site, uint16_t callee,
                      struct buffer *out) {
    put_instruction(out, OP_LDC_W, patch->caller);
    put_instruction(out, OP_INVOKESTATIC, site->shared);
    put_u1(out, OP_DUP);
    put_instruction(out, OP_IFNONNULL, GUARD_JOIN - 7);
    put_u1(out, OP_POP);
    put_instruction(out, OP_INVOKESTATIC, callee);
    put_instruction(out, OP_LDC_W, patch->caller);
    put_instruction(out, OP_INVOKESTATIC, site->seen);
    put_instruction(out, OP_CHECKCAST, site->array_class);
}

// Copies the code from `*copied` up to `end`.
static void copy_code(const struct patch *patch, uint32_t *copied, uint32_t end, struct buffer *out) {
    put_bytes(out, patch->method->code.data + *copied, end - *copied);
    *copied = end;
}

static void put_jumps(struct patch *patch, const struct instruction *jump, uint32_t *copied,
                      struct buffer *out) {
    struct span code = patch->method->code;
    for (uint32_t n = 0; n < jump->jump_count; n++) {
        int64_t target = instruction_target(code, jump, n);
        patch_fail_if(patch, target < 0 || target >= (int64_t)code.size, REASON_BAD_CODE);
        int64_t offset = patch_move(patch, target) - patch_move(patch, jump->pc);
        copy_code(patch, copied, instruction_jump_at(jump, n), out);
        *copied += jump->jump_size;
        if (jump->jump_size == 4) {
            put_u4(out, (uint32_t)offset);
        } else {
            patch_fail_if(patch, offset < INT16_MIN || offset > INT16_MAX, REASON_TOO_FULL);
            put_u2(out, (uint16_t)offset);
        }
    }
}

static void put_code(struct patch *patch, struct buffer *out) {
    struct span code = patch->method->code;
    size_t size = patch_move(patch, (int64_t)code.size);
    size_t limit = code.size <= HUGE_METHOD_LIMIT ? HUGE_METHOD_LIMIT : UINT16_MAX;
    patch_fail_if(patch, size > limit, REASON_TOO_FULL);
    put_u4(out, size);
    const struct site *site = patch->sites;
    uint32_t pc = 0, copied = 0;
    for (struct instruction instruction; instruction_decode(code, pc, &instruction);
         pc += instruction.length) {
        put_jumps(patch, &instruction, &copied, out);
        if (site < patch->sites + patch->site_count && site->pc == pc) {
            copy_code(patch, &copied, pc, out);
            put_guard(patch, site++, instruction.operand, out);
            copied += instruction.length;
        }
    }
    patch_fail_if(patch, pc != code.size, REASON_BAD_CODE);
    copy_code(patch, &copied, code.size, out);
}

static void put_handlers(const struct patch *patch, struct buffer *out) {
    put_u2(out, patch->method->handlers.count);
    for (struct reader in = reader_of(patch->method->handlers.bytes); reader_has_more(&in);) {
        for (int i = 0; i < 3; i++)
            put_u2(out, patch_move(patch, read_u2(&in)));
        put_u2(out, read_u2(&in));
    }
}

static void put_attribute(struct patch *patch, struct attribute old, struct buffer *out) {
    struct buffer body = {0};
    if (!span_is(old.name, "StackMapTable"))
        patch_debug_table(patch, old, &body);
    else if (patch->class->version >= VERSION_JAVA_6)
        patch_stack_map(patch, old.body, &body);
    else
        put_span(&body, old.body);
    put_u2(out, old.name_index);
    put_u4(out, body.size);
    put_buffer(out, &body);
    buffer_free(&body);
}

static void put_attributes(struct patch *patch, struct buffer *out) {
    const struct pool *pool = &patch->class->pool;
    struct table attributes = patch->method->code_attributes;
    // Java 6 code without frames goes to the older verifier, which needs none.
    bool needs_first_map =
        patch->class->version > VERSION_JAVA_6 && !attribute_find(pool, attributes, "StackMapTable").data;
    put_u2(out, attributes.count + needs_first_map);
    for (struct reader in = reader_of(attributes.bytes);
         reader_has_more(&in) && !reason_is_failure(patch->failure);)
        put_attribute(patch, attribute_read(pool, &in), out);
    if (needs_first_map) {
        struct span name = SPAN("StackMapTable");
        put_attribute(patch, (struct attribute){constant_utf8(patch->constants, name), name, SPAN("\0\0")},
                      out);
    }
}

void patch_method(struct patch *patch, struct buffer *out) {
    put_u2(out, patch->method->max_stack + 1);
    put_u2(out, patch->method->max_locals);
    put_code(patch, out);
    put_handlers(patch, out);
    put_attributes(patch, out);
    patch_fail_if(patch, out->failed || patch->constants->bytes.failed, REASON_TOO_FULL);
}
