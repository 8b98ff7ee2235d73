#include "enums/rewrite/rewrite.h"

#include "enums/rewrite/holder.h"
#include "enums/rewrite/patch.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    POOL_COUNT_AT = 8,
    // The JVM finds a field by a linear search, so one holder for thousands would take quadratic time.
    ENUMS_PER_HOLDER = 32,
};

struct rewriter {
    const struct classfile *class;
    struct constants constants;
    struct rewrite_options options;
    uint64_t code_hash;
    // One call of each enum. This and `sites` have room for every call.
    const struct call **enums;
    size_t enum_count;
    struct site *sites;
    // The new class after its constant pool, and how far into the old class that has got.
    struct buffer body;
    const uint8_t *copied;
};

static void give_up(struct call *calls, size_t count, enum reason reason) {
    for (size_t i = 0; i < count; i++)
        if (call_is_shareable(&calls[i]))
            calls[i].verdict.reason = reason;
}

static size_t count_shareable(const struct call *calls, size_t count) {
    size_t shareable = 0;
    for (size_t i = 0; i < count; i++)
        shareable += call_is_shareable(&calls[i]);
    return shareable;
}

static struct buffer name_holder(const struct rewriter *rewriter, size_t which, const char *suffix) {
    char text[64];
    unsigned serial = rewriter->options.serial;
    int size = which ? snprintf(text, sizeof text, HOLDER_MARK "%u$%u%s", serial, (unsigned)which, suffix)
                     : snprintf(text, sizeof text, HOLDER_MARK "%u%s", serial, suffix);
    struct buffer name = {0};
    put_span(&name, rewriter->class->name);
    put_bytes(&name, text, size + 1);
    name.size -= !name.failed;
    return name;
}

static uint16_t holder_method(struct rewriter *rewriter, const char *name, size_t number, const char *type) {
    struct buffer holder = name_holder(rewriter, number / ENUMS_PER_HOLDER, "");
    struct numbered numbered = holder_member_name(name, number % ENUMS_PER_HOLDER);
    struct member member = {buffer_span(&holder), span_of(numbered.text), span_of(type)};
    rewriter->constants.bytes.failed |= holder.failed;
    uint16_t index = constant_member(&rewriter->constants, CONSTANT_METHOD, member);
    buffer_free(&holder);
    return index;
}

static struct site plan_site(struct rewriter *rewriter, const struct call *call) {
    size_t number = 0;
    while (number < rewriter->enum_count && rewriter->enums[number]->index != call->index)
        number++;
    if (number == rewriter->enum_count)
        rewriter->enums[rewriter->enum_count++] = call;
    struct site site = {.pc = call->pc};
    site.shared = holder_method(rewriter, "shared", number, HOLDER_SHARED_TYPE);
    site.seen = holder_method(rewriter, "seen", number, HOLDER_SEEN_TYPE);
    site.array_class = constant_class(&rewriter->constants, call_array_type(call));
    return site;
}

// Before Java 5, ldc cannot load a class. Any constant will do for the agent's holders.
static uint16_t caller_constant(struct rewriter *rewriter) {
    if (rewriter->class->version >= VERSION_JAVA_5)
        return rewriter->class->this_index;
    return constant_string(&rewriter->constants, SPAN(HOLDER_MARK));
}

static void replace_code(struct rewriter *rewriter, struct span old, const struct buffer *new) {
    put_bytes(&rewriter->body, rewriter->copied, old.data - 4 - rewriter->copied);
    put_u4(&rewriter->body, new->size);
    put_buffer(&rewriter->body, new);
    rewriter->copied = old.data + old.size;
}

// The code within the body of a Code attribute.
static struct span code_in(const struct buffer *attribute) {
    struct reader in = reader_of(buffer_span(attribute));
    read_u4(&in);
    return read_span(&in, read_u4(&in));
}

// All the calls are in one method.
static void rewrite_method(struct rewriter *rewriter, struct call *calls, size_t count) {
    struct patch patch = {
        .class = rewriter->class,
        .method = calls->method,
        .constants = &rewriter->constants,
        .caller = caller_constant(rewriter),
        .sites = rewriter->sites,
    };
    for (size_t i = 0; i < count && !rewriter->constants.bytes.failed; i++)
        if (call_is_shareable(&calls[i]))
            rewriter->sites[patch.site_count++] = plan_site(rewriter, &calls[i]);
    struct buffer code = {0};
    patch_method(&patch, &code);
    if (reason_is_failure(patch.failure)) {
        give_up(calls, count, patch.failure);
    } else {
        replace_code(rewriter, patch.method->code_attribute, &code);
        rewriter->code_hash += span_hash(code_in(&code)) - span_hash(patch.method->code);
    }
    buffer_free(&code);
}

static void rewrite_methods(struct rewriter *rewriter, struct calls *calls) {
    for (size_t first = 0, end = 0; first < calls->count; first = end) {
        while (end < calls->count && calls->items[end].method == calls->items[first].method)
            end++;
        if (count_shareable(calls->items + first, end - first))
            rewrite_method(rewriter, calls->items + first, end - first);
    }
    struct span bytes = rewriter->class->bytes;
    put_bytes(&rewriter->body, rewriter->copied, bytes.data + bytes.size - rewriter->copied);
}

static uint64_t hash_code(const struct classfile *class) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < class->method_count; i++)
        hash += class->methods[i].code.size ? span_hash(class->methods[i].code) : 0;
    return hash;
}

static struct generated *add_generated(const struct rewriter *rewriter, size_t which, const char *suffix,
                                       struct rewritten *out) {
    struct generated *generated = &out->generated[out->generated_count++];
    generated->name = name_holder(rewriter, which, suffix);
    return generated;
}

static void write_holder(const struct rewriter *rewriter, size_t which, struct rewritten *out) {
    size_t first = which * ENUMS_PER_HOLDER, left = rewriter->enum_count - first;
    struct generated *own = add_generated(rewriter, which, "", out);
    struct holder holder = {
        .name = buffer_span(&own->name),
        .caller = rewriter->class->name,
        .kind = rewriter->options.for_agent ? &holder_for_agent : &holder_for_jar,
        .warm_up = rewriter->options.warm_up,
        .code_hash = rewriter->code_hash,
        .enums = rewriter->enums + first,
        .enum_count = left < ENUMS_PER_HOLDER ? left : ENUMS_PER_HOLDER,
    };
    if (!rewriter->options.for_agent) {
        struct generated *alias = add_generated(rewriter, which, "$Alias", out);
        holder.alias = buffer_span(&alias->name);
        holder_write_alias(&holder, &alias->bytes);
    }
    holder_write(&holder, &own->bytes);
}

static bool write_classes(const struct rewriter *rewriter, struct rewritten *out) {
    put_bytes(&out->class, rewriter->class->bytes.data, POOL_COUNT_AT);
    put_u2(&out->class, rewriter->constants.count);
    put_span(&out->class, rewriter->class->pool.bytes);
    put_buffer(&out->class, &rewriter->constants.bytes);
    put_buffer(&out->class, &rewriter->body);
    out->generated = calloc(2 * (rewriter->enum_count / ENUMS_PER_HOLDER + 1), sizeof *out->generated);
    if (!out->generated || out->class.failed)
        return false;
    for (size_t which = 0; which * ENUMS_PER_HOLDER < rewriter->enum_count; which++)
        write_holder(rewriter, which, out);
    for (size_t i = 0; i < out->generated_count; i++)
        if (out->generated[i].name.failed || out->generated[i].bytes.failed)
            return false;
    return true;
}

bool rewrite_class(const struct classfile *class, struct calls *calls, struct rewrite_options options,
                   struct rewritten *out) {
    *out = (struct rewritten){0};
    if (!options.for_agent && class->version < VERSION_JAVA_5)
        give_up(calls->items, calls->count, REASON_BEFORE_JAVA_5);
    if (!count_shareable(calls->items, calls->count))
        return false;
    struct rewriter rewriter = {
        .class = class,
        .constants.count = class->pool.count,
        .options = options,
        .code_hash = options.for_agent ? hash_code(class) : 0,
        .enums = calloc(calls->count, sizeof(struct call *)),
        .sites = calloc(calls->count, sizeof(struct site)),
        .copied = class->pool.bytes.data + class->pool.bytes.size,
    };
    bool started = rewriter.enums && rewriter.sites;
    if (started)
        rewrite_methods(&rewriter, calls);
    if (!started || !write_classes(&rewriter, out))
        give_up(calls->items, calls->count, REASON_TOO_FULL);
    constants_free(&rewriter.constants);
    buffer_free(&rewriter.body);
    free(rewriter.enums);
    free(rewriter.sites);
    return count_shareable(calls->items, calls->count);
}

void rewritten_free(struct rewritten *rewritten) {
    buffer_free(&rewritten->class);
    for (size_t i = 0; i < rewritten->generated_count; i++) {
        buffer_free(&rewritten->generated[i].name);
        buffer_free(&rewritten->generated[i].bytes);
    }
    free(rewritten->generated);
}
