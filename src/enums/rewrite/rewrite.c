#include "enums/rewrite/rewrite.h"

#include "enums/rewrite/holder.h"
#include "enums/rewrite/patch.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    POOL_COUNT_AT = 8
};

struct rewriter {
    const struct classfile *class;
    struct constants constants;
    struct holder holder;
    // Each has room for every call.
    const struct call **enums;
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

static uint16_t holder_method(struct rewriter *rewriter, const char *name, size_t number, const char *type) {
    struct numbered numbered = holder_member_name(name, number);
    struct member member = {rewriter->holder.name, span_of(numbered.text), span_of(type)};
    return constant_member(&rewriter->constants, CONSTANT_METHOD, member);
}

static struct site plan_site(struct rewriter *rewriter, const struct call *call) {
    size_t number = 0;
    while (number < rewriter->holder.enum_count && rewriter->enums[number]->index != call->index)
        number++;
    if (number == rewriter->holder.enum_count)
        rewriter->enums[rewriter->holder.enum_count++] = call;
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
        rewriter->holder.code_hash += span_hash(code_in(&code)) - span_hash(patch.method->code);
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

static void name_holder(const struct classfile *class, unsigned serial, struct buffer *name) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, HOLDER_MARK "%u", serial);
    put_span(name, class->name);
    put_bytes(name, suffix, strlen(suffix) + 1);
    name->size -= !name->failed;
}

static void write_classes(struct rewriter *rewriter, struct rewritten *out) {
    put_bytes(&out->class, rewriter->class->bytes.data, POOL_COUNT_AT);
    put_u2(&out->class, rewriter->constants.count);
    put_span(&out->class, rewriter->class->pool.bytes);
    put_buffer(&out->class, &rewriter->constants.bytes);
    put_buffer(&out->class, &rewriter->body);
    rewriter->holder.enums = rewriter->enums;
    holder_write(&rewriter->holder, &out->holder);
    if (rewriter->holder.kind == &holder_for_jar)
        holder_write_alias(&rewriter->holder, &out->alias);
}

bool rewrite_class(const struct classfile *class, struct calls *calls, struct rewrite_options options,
                   struct rewritten *out) {
    *out = (struct rewritten){0};
    if (!options.for_agent && class->version < VERSION_JAVA_5)
        give_up(calls->items, calls->count, REASON_BEFORE_JAVA_5);
    if (!count_shareable(calls->items, calls->count))
        return false;
    name_holder(class, options.serial, &out->holder_name);
    struct rewriter rewriter = {
        .class = class,
        .constants.count = class->pool.count,
        .holder = {.name = buffer_span(&out->holder_name),
                   .caller = class->name,
                   .kind = options.for_agent ? &holder_for_agent : &holder_for_jar,
                   .warm_up = options.warm_up,
                   .code_hash = options.for_agent ? hash_code(class) : 0},
        .enums = calloc(calls->count, sizeof(struct call *)),
        .sites = calloc(calls->count, sizeof(struct site)),
        .copied = class->pool.bytes.data + class->pool.bytes.size,
    };
    bool started = rewriter.enums && rewriter.sites && !out->holder_name.failed;
    if (started) {
        rewrite_methods(&rewriter, calls);
        write_classes(&rewriter, out);
    }
    if (!started || out->class.failed || out->holder.failed || out->alias.failed)
        give_up(calls->items, calls->count, REASON_TOO_FULL);
    constants_free(&rewriter.constants);
    buffer_free(&rewriter.body);
    free(rewriter.enums);
    free(rewriter.sites);
    return count_shareable(calls->items, calls->count);
}

void rewritten_free(struct rewritten *rewritten) {
    buffer_free(&rewritten->class);
    buffer_free(&rewritten->holder);
    buffer_free(&rewritten->alias);
    buffer_free(&rewritten->holder_name);
}
