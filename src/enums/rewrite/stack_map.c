// Moves a method's stack map frames (JVMS 4.7.4), and adds one at the join of each guard.
#include "enums/rewrite/patch.h"
#include "enums/rewrite/types.h"

// Bounds the work for one method: its frames times the slots in each.
enum {
    MAX_SLOTS_VISITED = 4 * 1000 * 1000
};

struct mapper {
    struct patch *patch;
    // The last frame of the old table, and that frame stepped forward to `pc`.
    struct frame declared, current;
    uint32_t pc;
    size_t next_site;
    int64_t slots_left;
    struct buffer frames;
    uint32_t frame_count;
    int64_t last_written;
};

static void read_types(struct mapper *mapper, struct reader *in, struct slots *slots, unsigned count) {
    for (; count && !in->failed; count--) {
        struct type type = {.tag = read_u1(in)};
        if (type.tag == TYPE_OBJECT)
            type = type_of_class(&mapper->patch->class->pool, read_u2(in));
        else if (type.tag == TYPE_UNINITIALIZED)
            type.index = read_u2(in);
        in->failed |= type.tag > TYPE_UNINITIALIZED;
        frame_append(&mapper->declared, slots, type);
    }
}

static void chop(struct frame *frame, unsigned count) {
    struct slots *locals = &frame->locals;
    for (; count && locals->count; count--)
        locals->count -= locals->count > 1 ? type_width(locals->types[locals->count - 2]) : 1;
    frame->failed |= count > 0;
}

// Applies the next entry to the declared frame, and returns its offset_delta.
static uint32_t read_frame(struct mapper *mapper, struct reader *in) {
    struct frame *frame = &mapper->declared;
    uint8_t kind = read_u1(in);
    uint32_t delta = kind < FRAME_RESERVED ? kind % FRAME_SAME_ONE_ITEM : read_u2(in);
    frame->stack.count = 0;
    if (kind == FRAME_FULL) {
        frame->locals.count = 0;
        read_types(mapper, in, &frame->locals, read_u2(in));
        read_types(mapper, in, &frame->stack, read_u2(in));
    } else if (kind > FRAME_SAME_EXTENDED) {
        read_types(mapper, in, &frame->locals, kind - FRAME_SAME_EXTENDED);
    } else if (kind > FRAME_SAME_ONE_ITEM_EXTENDED) {
        chop(frame, FRAME_SAME_EXTENDED - kind);
    } else if (kind >= FRAME_SAME_ONE_ITEM) {
        in->failed |= kind >= FRAME_RESERVED && kind != FRAME_SAME_ONE_ITEM_EXTENDED;
        read_types(mapper, in, &frame->stack, 1);
    }
    return delta;
}

static uint16_t class_constant(struct constants *constants, struct type type) {
    if (type.index || !type.dimensions)
        return type.index ? type.index : constant_class(constants, type.element);
    struct buffer name = {0};
    for (uint32_t i = 0; i < type.dimensions; i++)
        put_u1(&name, '[');
    put_span(&name, type.is_primitive ? SPAN("") : SPAN("L"));
    put_span(&name, type.element);
    put_span(&name, type.is_primitive ? SPAN("") : SPAN(";"));
    constants->bytes.failed |= name.failed;
    uint16_t index = constant_class(constants, buffer_span(&name));
    buffer_free(&name);
    return index;
}

static void put_types(struct mapper *mapper, const struct slots *slots) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < slots->count; i += type_width(slots->types[i]))
        count++;
    put_u2(&mapper->frames, count);
    for (uint32_t i = 0; i < slots->count; i += type_width(slots->types[i])) {
        struct type type = slots->types[i];
        put_u1(&mapper->frames, type.tag);
        if (type.tag == TYPE_OBJECT)
            put_u2(&mapper->frames, class_constant(mapper->patch->constants, type));
        else if (type.tag == TYPE_UNINITIALIZED)
            put_u2(&mapper->frames, patch_move(mapper->patch, type.index));
    }
}

// Always a full frame, since the shorter forms depend on the frame before, which may now be a guard's.
static void put_frame(struct mapper *mapper, const struct frame *frame, int64_t new_pc) {
    mapper->slots_left -= frame->locals.count + frame->stack.count;
    patch_fail_if(mapper->patch, mapper->slots_left < 0, REASON_TOO_COMPLEX);
    patch_fail_if(mapper->patch, frame->failed, REASON_BAD_CODE);
    put_u1(&mapper->frames, FRAME_FULL);
    put_u2(&mapper->frames, new_pc - mapper->last_written - 1);
    put_types(mapper, &frame->locals);
    put_types(mapper, &frame->stack);
    mapper->last_written = new_pc;
    mapper->frame_count++;
}

static void step_past(struct mapper *mapper, uint32_t pc) {
    const struct method *method = mapper->patch->method;
    struct instruction instruction = {0};
    while (mapper->pc <= pc && instruction_decode(method->code, mapper->pc, &instruction)) {
        frame_step(&mapper->current, mapper->patch->class, method, &instruction);
        mapper->pc += instruction.length;
    }
    mapper->current.failed |= instruction.pc != pc || !mapper->current.stack.count;
}

static void put_joins_before(struct mapper *mapper, uint32_t end) {
    struct patch *patch = mapper->patch;
    for (; mapper->next_site < patch->site_count && !reason_is_failure(patch->failure); mapper->next_site++) {
        uint32_t pc = patch->sites[mapper->next_site].pc;
        if (pc >= end)
            return;
        step_past(mapper, pc);
        patch_fail_if(patch, mapper->current.failed, REASON_BAD_CODE);
        if (mapper->current.failed)
            return;
        struct type *top = &mapper->current.stack.types[mapper->current.stack.count - 1];
        struct type array = *top;
        *top = type_of_descriptor(SPAN("Ljava/lang/Object;"));
        put_frame(mapper, &mapper->current, patch_move(patch, pc) + GUARD_JOIN);
        *top = array;
    }
}

void patch_stack_map(struct patch *patch, struct span old, struct buffer *out) {
    struct mapper mapper = {
        .patch = patch,
        .declared = frame_at_entry(patch->class, patch->method),
        .current = frame_at_entry(patch->class, patch->method),
        .slots_left = MAX_SLOTS_VISITED,
        .last_written = -1,
    };
    struct reader in = reader_of(old);
    int64_t pc = -1;
    for (unsigned count = read_u2(&in); count && !reason_is_failure(patch->failure); count--) {
        pc += read_frame(&mapper, &in) + 1;
        patch_fail_if(patch, in.failed || pc >= (int64_t)patch->method->code.size, REASON_BAD_CODE);
        put_joins_before(&mapper, pc);
        put_frame(&mapper, &mapper.declared, patch_move(patch, pc));
        frame_copy(&mapper.current, &mapper.declared);
        mapper.pc = pc;
    }
    put_joins_before(&mapper, UINT32_MAX);
    patch_fail_if(patch, !reader_finished(&in), REASON_BAD_CODE);
    put_u2(out, mapper.frame_count);
    put_buffer(out, &mapper.frames);
    buffer_free(&mapper.frames);
    frame_free(&mapper.declared);
    frame_free(&mapper.current);
}
