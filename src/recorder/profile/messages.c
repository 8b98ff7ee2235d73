#include "recorder/profile/messages.h"

#include <string.h>

void *pool_take(message_pool *pool, void *block) {
    g_ptr_array_add(pool, block);
    return block;
}

static void *pool_new_message(message_pool *pool, const ProtobufCMessageDescriptor *descriptor) {
    void *message = pool_take(pool, g_malloc(descriptor->sizeof_message));
    protobuf_c_message_init(descriptor, message);
    return message;
}

static const ProtobufCFieldDescriptor *field_of(const void *message, const char *name) {
    return protobuf_c_message_descriptor_get_field_by_name(((const ProtobufCMessage *)message)->descriptor,
                                                           name);
}

void *pool_child(message_pool *pool, void *parent, const char *name) {
    const ProtobufCFieldDescriptor *field = field_of(parent, name);
    return G_STRUCT_MEMBER(void *, parent, field->offset) = pool_new_message(pool, field->descriptor);
}

void *pool_append(message_pool *pool, void *parent, const char *name) {
    const ProtobufCFieldDescriptor *field = field_of(parent, name);
    size_t *count = G_STRUCT_MEMBER_P(parent, field->quantifier_offset);
    void ***items = G_STRUCT_MEMBER_P(parent, field->offset);
    bool is_full = (*count & (*count - 1)) == 0;
    if (is_full) {
        void **larger = pool_take(pool, g_new(void *, MAX(2 * *count, 1)));
        if (*count)
            memcpy(larger, *items, *count * sizeof *larger);
        *items = larger;
    }
    return (*items)[(*count)++] = pool_new_message(pool, field->descriptor);
}

void pool_put_text(message_pool *pool, void *parent, const char *field, const char *key, const char *value) {
    void *entry = pool_append(pool, parent, field);
    G_STRUCT_MEMBER(char *, entry, field_of(entry, "key")->offset) = pool_take(pool, g_strdup(key));
    G_STRUCT_MEMBER(char *, entry, field_of(entry, "value")->offset) = pool_take(pool, g_strdup(value));
}
