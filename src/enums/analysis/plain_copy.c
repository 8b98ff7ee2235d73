#include "enums/analysis/plain_copy.h"

#include "enums/classfile/bytecode.h"

// What the operand of an instruction in an idiom must be. Numbers below these stand for themselves.
enum {
    THE_FIELD = 1000,
    THE_ENUM,
    THE_ARRAY_TYPE,
    CLONE,
    ARRAYCOPY,
};

struct step {
    uint8_t op;
    uint16_t operand;
};

// javac, Kotlin and newer ecj.
static const struct step by_clone[] = {
    {OP_GETSTATIC, THE_FIELD},
    {OP_INVOKEVIRTUAL, CLONE},
    {OP_CHECKCAST, THE_ARRAY_TYPE},
    {OP_ARETURN, 0},
};

// Older ecj.
static const struct step by_arraycopy[] = {
    {OP_GETSTATIC, THE_FIELD},
    {OP_DUP, 0},
    {OP_ASTORE, 0},
    {OP_ICONST_0, 0},
    {OP_ALOAD, 0},
    {OP_ARRAYLENGTH, 0},
    {OP_DUP, 0},
    {OP_ISTORE, 1},
    {OP_ANEWARRAY, THE_ENUM},
    {OP_DUP, 0},
    {OP_ASTORE, 2},
    {OP_ICONST_0, 0},
    {OP_ILOAD, 1},
    {OP_INVOKESTATIC, ARRAYCOPY},
    {OP_ALOAD, 2},
    {OP_ARETURN, 0},
};

static bool operand_matches(const struct pool *pool, struct span enum_name, uint16_t operand,
                            uint16_t wanted) {
    struct member member = pool_member(pool, operand);
    switch (wanted) {
    case THE_FIELD:
        return span_equal(member.owner, enum_name) && descriptor_is_array_of(member.descriptor, enum_name);
    case THE_ENUM:
        return span_equal(pool_class_name(pool, operand), enum_name);
    case THE_ARRAY_TYPE:
        return descriptor_is_array_of(pool_class_name(pool, operand), enum_name);
    case CLONE:
        return span_is(member.name, "clone") && span_is(member.descriptor, "()Ljava/lang/Object;") &&
               (descriptor_is_array_of(member.owner, enum_name) || span_is(member.owner, "java/lang/Object"));
    case ARRAYCOPY:
        return span_is(member.owner, "java/lang/System") && span_is(member.name, "arraycopy") &&
               span_is(member.descriptor, "(Ljava/lang/Object;ILjava/lang/Object;II)V");
    default:
        return operand == wanted;
    }
}

static bool follows(const struct pool *pool, struct span enum_name, struct span code,
                    const struct step *step) {
    struct instruction instruction;
    for (uint32_t pc = 0; instruction_decode(code, pc, &instruction); pc += instruction.length, step++) {
        if (instruction.op != step->op ||
            !operand_matches(pool, enum_name, instruction.operand, step->operand))
            return false;
        if (step->op == OP_ARETURN)
            return pc + instruction.length == code.size;
    }
    return false;
}

struct member plain_copy_field(const struct pool *pool, struct span enum_name, uint16_t method_flags,
                               struct span code) {
    struct instruction first;
    bool is_plain =
        (method_flags & ACC_STATIC) && !(method_flags & ACC_SYNCHRONIZED) &&
        instruction_decode(code, 0, &first) &&
        (follows(pool, enum_name, code, by_clone) || follows(pool, enum_name, code, by_arraycopy));
    return pool_member(pool, is_plain ? first.operand : 0);
}

static const struct method *find_values(const struct classfile *class) {
    for (const struct method *method = class->methods; method < class->methods + class->method_count;
         method++)
        if (is_values_signature(class->name, method->name, method->descriptor))
            return method;
    return NULL;
}

bool is_values_signature(struct span owner, struct span name, struct span descriptor) {
    return span_is(name, "values") && descriptor.size > 2 && !memcmp(descriptor.data, "()", 2) &&
           descriptor_is_array_of((struct span){descriptor.data + 2, descriptor.size - 2}, owner);
}

enum reason plain_copy_check_class(const struct classfile *class, struct span *field) {
    if (!(class->flags & ACC_ENUM) || !span_is(class->super_name, "java/lang/Enum"))
        return REASON_NOT_AN_ENUM;
    const struct method *values = find_values(class);
    if (!values)
        return REASON_NOT_A_PLAIN_COPY;
    struct member copied = plain_copy_field(&class->pool, class->name, values->flags, values->code);
    *field = copied.name;
    bool accepted = plain_copy_accepts_field(classfile_field_flags(class, copied.name, copied.descriptor));
    return copied.name.size && accepted ? REASON_ONLY_READ : REASON_NOT_A_PLAIN_COPY;
}
