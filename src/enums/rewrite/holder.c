#include "enums/rewrite/holder.h"

#include "enums/classfile/bytecode.h"
#include "enums/rewrite/constants.h"
#include "enums/rewrite/types.h"

#include <stdio.h>

#define OBJECT "Ljava/lang/Object;"
#define STRING "Ljava/lang/String;"
#define INVOKE "java/lang/invoke/"
// It returns Object, so that the verifier loads no call site class.
#define BOOTSTRAP_TYPE "(L" INVOKE "MethodHandles$Lookup;" STRING "L" INVOKE "MethodType;)" OBJECT

enum {
    MAX_STACK = 6,
    // Linking initializes JDK classes, and a stack overflow there would break them for the whole program.
    // So it starts by calling a method with a frame of this many words.
    ROOM_TO_LINK = 8192,
    // HotSpot's default for the frames in a stack trace.
    MAX_STACK_TRACE = 1024,
    OP_SIPUSH = 17,
    OP_IREM = 112,
    OP_IUSHR = 124,
    OP_ASTORE_1 = OP_ASTORE_3 - 2,
    OP_ISTORE_2 = OP_ISTORE_0 + 2,
    OP_ILOAD_2 = OP_ILOAD_0 + 2,
};

struct writer {
    const struct holder *holder;
    struct constants constants;
    struct buffer fields, methods;
    size_t method_count;
    // Of the method being written.
    struct buffer code, frames, handlers;
    size_t frame_count, next_frame_base;
};

struct numbered holder_member_name(const char *name, size_t number) {
    struct numbered numbered;
    snprintf(numbered.text, sizeof numbered.text, "%s%u", name, (uint16_t)number);
    return numbered;
}

static uint16_t utf8(struct writer *w, const char *text) {
    return constant_utf8(&w->constants, span_of(text));
}

static uint16_t class_named(struct writer *w, const char *name) {
    return constant_class(&w->constants, span_of(name));
}

static void op(struct writer *w, uint8_t opcode) {
    put_u1(&w->code, opcode);
}

static void op_with(struct writer *w, uint8_t opcode, uint16_t operand) {
    put_u1(&w->code, opcode);
    put_u2(&w->code, operand);
}

// A NULL owner is the holder itself.
static void op_member(struct writer *w, uint8_t opcode, const char *owner, const char *name,
                      const char *type) {
    struct member member = {owner ? span_of(owner) : w->holder->name, span_of(name), span_of(type)};
    op_with(w, opcode,
            constant_member(&w->constants, op_is_invoke(opcode) ? CONSTANT_METHOD : CONSTANT_FIELD, member));
}

// Returns the jump's place, for land().
static size_t jump(struct writer *w, uint8_t opcode) {
    op_with(w, opcode, 0);
    return w->code.size - 3;
}

// Every method here is short enough for a one-byte offset.
static void land(struct writer *w, size_t from) {
    if (!w->code.failed)
        w->code.data[from + 2] = w->code.size - from;
}

// A frame with the method's parameters, and a Throwable on the stack if `has_exception`.
static void frame(struct writer *w, bool has_exception) {
    put_u1(&w->frames, has_exception ? 247 : 251);
    put_u2(&w->frames, w->code.size - w->next_frame_base);
    if (has_exception) {
        put_u1(&w->frames, TYPE_OBJECT);
        put_u2(&w->frames, class_named(w, "java/lang/Throwable"));
    }
    w->next_frame_base = w->code.size + 1;
    w->frame_count++;
}

// It names no class, which the verifier would have to load through a loader that may refuse.
static void catch_any(struct writer *w, size_t start, size_t end) {
    put_u2(&w->handlers, start);
    put_u2(&w->handlers, end);
    put_u2(&w->handlers, w->code.size);
    put_u2(&w->handlers, 0);
    frame(w, true);
}

static void put_member(struct writer *w, struct buffer *out, uint16_t flags, const char *name,
                       const char *type, unsigned attribute_count) {
    put_u2(out, flags | ACC_STATIC | ACC_SYNTHETIC);
    put_u2(out, utf8(w, name));
    put_u2(out, utf8(w, type));
    put_u2(out, attribute_count);
}

static void end_method(struct writer *w, uint16_t flags, const char *name, const char *type,
                       unsigned locals) {
    struct buffer *out = &w->methods;
    put_member(w, out, flags, name, type, 1);
    put_u2(out, utf8(w, "Code"));
    put_u4(out, 20 + w->code.size + w->handlers.size + w->frames.size);
    put_u2(out, MAX_STACK);
    put_u2(out, locals);
    put_u4(out, w->code.size);
    put_buffer(out, &w->code);
    put_u2(out, w->handlers.size / 8);
    put_buffer(out, &w->handlers);
    put_u2(out, 1);
    put_u2(out, utf8(w, "StackMapTable"));
    put_u4(out, 2 + w->frames.size);
    put_u2(out, w->frame_count);
    put_buffer(out, &w->frames);
    w->code.size = w->handlers.size = w->frames.size = w->frame_count = w->next_frame_base = 0;
    w->method_count++;
}

static void write_read_if_caller_is(struct writer *w, const char *field, size_t number) {
    op(w, OP_ALOAD_0);
    op_member(w, OP_GETSTATIC, NULL, holder_member_name(field, number).text, OBJECT);
    size_t not_linked = jump(w, OP_IF_ACMPNE);
    op_member(w, OP_INVOKESTATIC, NULL, holder_member_name("read", number).text, "()" OBJECT);
    op(w, OP_ARETURN);
    land(w, not_linked);
    frame(w, false);
}

static void write_shared(struct writer *w, size_t number) {
    if (w->holder->for_agent)
        write_read_if_caller_is(w, HOLDER_SETTLED_FIELD, number);
    write_read_if_caller_is(w, "caller", number);
    op(w, OP_ACONST_NULL);
    op(w, OP_ARETURN);
    end_method(w, ACC_PUBLIC, holder_member_name("shared", number).text, HOLDER_SHARED_TYPE, 1);
}

// Leaves by one of `exits`, with an empty stack.
static void write_attempt(struct writer *w, size_t number, size_t exits[3]) {
    size_t start = w->code.size;
    op_member(w, OP_INVOKESTATIC, NULL, "needRoom", "()V");
    op(w, OP_ALOAD_0);
    op(w, OP_ALOAD_1);
    op_member(w, OP_INVOKESTATIC, NULL, HOLDER_READY_NAME, HOLDER_READY_TYPE);
    size_t ready = jump(w, OP_IFNE);
    op(w, OP_ICONST_0);
    op_member(w, OP_PUTSTATIC, NULL, holder_member_name("calls", number).text, "I");
    exits[0] = jump(w, OP_GOTO);
    land(w, ready);
    frame(w, false);
    op(w, OP_ALOAD_0);
    op_member(w, OP_INVOKESTATIC, NULL, holder_member_name("read", number).text, "()" OBJECT);
    op_member(w, OP_INVOKESTATIC, "java/util/Objects", "deepEquals", "(" OBJECT OBJECT ")Z");
    exits[1] = jump(w, OP_IFEQ);
    op(w, OP_ALOAD_1);
    op_member(w, OP_PUTSTATIC, NULL, holder_member_name("caller", number).text, OBJECT);
    if (w->holder->for_agent) {
        op_with(w, OP_SIPUSH, number);
        op(w, OP_ALOAD_1);
        op_member(w, OP_INVOKESTATIC, NULL, HOLDER_SETTLE_NAME, HOLDER_SETTLE_TYPE);
    }
    exits[2] = jump(w, OP_GOTO);
    catch_any(w, start, w->code.size);
    op(w, OP_POP);
}

static void write_seen(struct writer *w, size_t number) {
    struct numbered calls = holder_member_name("calls", number);
    size_t exits[5];
    op_member(w, OP_GETSTATIC, NULL, calls.text, "I");
    op(w, OP_DUP);
    op(w, OP_ISTORE_2);
    op_with(w, OP_SIPUSH, w->holder->warm_up);
    exits[0] = jump(w, OP_IF_ICMPGE);
    op(w, OP_ILOAD_2);
    op(w, OP_ICONST_1);
    op(w, OP_IADD);
    op(w, OP_DUP);
    op_member(w, OP_PUTSTATIC, NULL, calls.text, "I");
    op_with(w, OP_SIPUSH, w->holder->warm_up);
    exits[1] = jump(w, OP_IF_ICMPNE);
    write_attempt(w, number, exits + 2);
    for (int i = 0; i < 5; i++)
        land(w, exits[i]);
    frame(w, false);
    op(w, OP_ALOAD_0);
    op(w, OP_ARETURN);
    end_method(w, ACC_PUBLIC, holder_member_name("seen", number).text, HOLDER_SEEN_TYPE, 3);
}

static void write_read(struct writer *w, size_t number) {
    const struct call *call = w->holder->enums[number];
    struct span name = w->holder->for_agent ? SPAN("field") : call->field;
    op_with(w, OP_INVOKEDYNAMIC, constant_call_site(&w->constants, name, call->callee.descriptor));
    put_u2(&w->code, 0);
    op(w, OP_ARETURN);
    end_method(w, ACC_PRIVATE, holder_member_name("read", number).text, "()" OBJECT, 0);
}

static void declare_native(struct writer *w, const char *name, const char *type) {
    put_member(w, &w->methods, ACC_PRIVATE | ACC_NATIVE, name, type, 0);
    w->method_count++;
}

static void throw_unless(struct writer *w, uint8_t condition) {
    size_t fine = jump(w, condition);
    op(w, OP_ACONST_NULL);
    op(w, OP_ATHROW);
    land(w, fine);
    frame(w, false);
}

// values() has just returned on this thread, so its enum is initialized unless this thread is still at it.
// It throws if the caller has another loader, and so may mean another enum, or if the trace is cut short.
static void write_ready_by_stack_trace(struct writer *w) {
    op(w, OP_ALOAD_1);
    op_with(w, OP_CHECKCAST, class_named(w, "java/lang/Class"));
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getClassLoader", "()Ljava/lang/ClassLoader;");
    op_with(w, OP_LDC_W, constant_class(&w->constants, w->holder->name));
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getClassLoader", "()Ljava/lang/ClassLoader;");
    throw_unless(w, OP_IF_ACMPEQ);
    op_with(w, OP_NEW, class_named(w, "java/lang/Throwable"));
    op(w, OP_DUP);
    op_member(w, OP_INVOKESPECIAL, "java/lang/Throwable", "<init>", "()V");
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Throwable", "getStackTrace",
              "()[Ljava/lang/StackTraceElement;");
    op(w, OP_DUP);
    op(w, OP_ASTORE_1);
    op(w, OP_ARRAYLENGTH);
    // Both an empty trace and a full one leave no remainder.
    op_with(w, OP_SIPUSH, MAX_STACK_TRACE);
    op(w, OP_IREM);
    throw_unless(w, OP_IFNE);
    op(w, OP_ALOAD_1);
    op_with(w, OP_CHECKCAST, class_named(w, "[" OBJECT));
    op_member(w, OP_INVOKESTATIC, "java/util/Arrays", "toString", "([" OBJECT ")" STRING);
    op(w, OP_ALOAD_0);
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Object", "getClass", "()Ljava/lang/Class;");
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getComponentType", "()Ljava/lang/Class;");
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getName", "()" STRING);
    op_with(w, OP_LDC_W, constant_string(&w->constants, SPAN(".<clinit>")));
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/String", "concat", "(" STRING ")" STRING);
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/String", "indexOf", "(" STRING ")I");
    // The sign bit: whether it was not found.
    op_with(w, OP_SIPUSH, 31);
    op(w, OP_IUSHR);
    op(w, OP_IRETURN);
    end_method(w, ACC_PRIVATE, HOLDER_READY_NAME, HOLDER_READY_TYPE, 2);
}

static void write_link_by_agent(struct writer *w) {
    op(w, OP_ALOAD_2);
    op_with(w, OP_LDC_W, constant_class(&w->constants, w->holder->caller));
    op_with(w, OP_LDC2_W, constant_long(&w->constants, w->holder->code_hash));
    op_member(w, OP_INVOKESTATIC, NULL, HOLDER_LINK_NAME, HOLDER_LINK_TYPE);
    op(w, OP_ARETURN);
    end_method(w, ACC_PRIVATE, "link", BOOTSTRAP_TYPE, 3);
    declare_native(w, HOLDER_LINK_NAME, HOLDER_LINK_TYPE);
}

// The call site's name is the field's.
static void write_link_by_reflection(struct writer *w) {
    op_with(w, OP_NEW, class_named(w, INVOKE "ConstantCallSite"));
    op(w, OP_DUP);
    op(w, OP_ALOAD_0);
    op(w, OP_ALOAD_2);
    op_member(w, OP_INVOKEVIRTUAL, INVOKE "MethodType", "returnType", "()Ljava/lang/Class;");
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getComponentType", "()Ljava/lang/Class;");
    op(w, OP_ALOAD_1);
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/Class", "getDeclaredField",
              "(Ljava/lang/String;)Ljava/lang/reflect/Field;");
    op(w, OP_DUP);
    op(w, OP_ICONST_1);
    op_member(w, OP_INVOKEVIRTUAL, "java/lang/reflect/Field", "setAccessible", "(Z)V");
    op_member(w, OP_INVOKEVIRTUAL, INVOKE "MethodHandles$Lookup", "unreflectGetter",
              "(Ljava/lang/reflect/Field;)L" INVOKE "MethodHandle;");
    op_member(w, OP_INVOKESPECIAL, INVOKE "ConstantCallSite", "<init>", "(L" INVOKE "MethodHandle;)V");
    op(w, OP_ARETURN);
    end_method(w, ACC_PRIVATE, "link", BOOTSTRAP_TYPE, 3);
}

static void write_members(struct writer *w) {
    for (size_t number = 0; number < w->holder->enum_count; number++) {
        put_member(w, &w->fields, ACC_PRIVATE, holder_member_name("calls", number).text, "I", 0);
        put_member(w, &w->fields, ACC_PRIVATE, holder_member_name("caller", number).text, OBJECT, 0);
        if (w->holder->for_agent)
            put_member(w, &w->fields, ACC_PRIVATE | ACC_FINAL,
                       holder_member_name(HOLDER_SETTLED_FIELD, number).text, OBJECT, 0);
        write_shared(w, number);
        write_seen(w, number);
        write_read(w, number);
    }
    op(w, OP_RETURN);
    end_method(w, ACC_PRIVATE, "needRoom", "()V", ROOM_TO_LINK);
    if (w->holder->for_agent) {
        declare_native(w, HOLDER_READY_NAME, HOLDER_READY_TYPE);
        declare_native(w, HOLDER_SETTLE_NAME, HOLDER_SETTLE_TYPE);
        write_link_by_agent(w);
    } else {
        write_ready_by_stack_trace(w);
        write_link_by_reflection(w);
    }
}

// All that follows the constant pool.
static void write_body(struct writer *w, struct buffer *out) {
    write_members(w);
    put_u2(out, ACC_PUBLIC | ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC);
    put_u2(out, constant_class(&w->constants, w->holder->name));
    put_u2(out, class_named(w, "java/lang/Object"));
    put_u2(out, 0);
    put_u2(out, (w->holder->for_agent ? 3 : 2) * w->holder->enum_count);
    put_buffer(out, &w->fields);
    put_u2(out, w->method_count);
    put_buffer(out, &w->methods);
    put_u2(out, 1);
    put_u2(out, utf8(w, "BootstrapMethods"));
    put_u4(out, 6);
    put_u2(out, 1);
    put_u2(out, constant_static_handle(&w->constants,
                                       (struct member){w->holder->name, SPAN("link"), SPAN(BOOTSTRAP_TYPE)}));
    put_u2(out, 0);
}

void holder_write(const struct holder *holder, struct buffer *out) {
    struct writer w = {.holder = holder, .constants.count = 1};
    struct buffer body = {0};
    write_body(&w, &body);
    put_u4(out, CLASS_MAGIC);
    put_u4(out, VERSION_JAVA_8);
    put_u2(out, w.constants.count);
    put_buffer(out, &w.constants.bytes);
    put_buffer(out, &body);
    constants_free(&w.constants);
    struct buffer *buffers[] = {&body, &w.fields, &w.methods, &w.code, &w.frames, &w.handlers};
    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++)
        buffer_free(buffers[i]);
}
