// A checked cursor over protobuf fields. The call tree is read with it because protobuf-c would copy
// every node and recurse without limit on a nested tree.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// TIME, and a node's CHILD, belong to the older layout.
enum {
    SPARK_THREADS_FIELD = 2,

    SPARK_THREAD_NAME = 1,
    SPARK_THREAD_TIME = 2,
    SPARK_THREAD_CHILD = 3,
    SPARK_THREAD_TIMES = 4,
    SPARK_THREAD_REFS = 5,

    SPARK_NODE_TIME = 1,
    SPARK_NODE_CHILD = 2,
    SPARK_NODE_CLASS = 3,
    SPARK_NODE_METHOD = 4,
    SPARK_NODE_PARENT_LINE = 5,
    SPARK_NODE_LINE = 6,
    SPARK_NODE_DESC = 7,
    SPARK_NODE_TIMES = 8,
    SPARK_NODE_REFS = 9,
};

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} wire_span;

typedef enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
} wire_type;

typedef enum {
    WIRE_OK,
    WIRE_CUT_SHORT,
    WIRE_INVALID,
} wire_status;

typedef struct {
    uint64_t number;
    wire_type type;
    const uint8_t *start; // the first byte after the tag
    wire_span content;    // without a length prefix, so that packed and single numbers read alike
} wire_field;

static inline size_t wire_size(wire_span span) {
    return span.end - span.at;
}

static inline wire_status wire_varint(wire_span *span, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (span->at == span->end)
            return WIRE_CUT_SHORT;
        uint8_t byte = *span->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return WIRE_OK;
    }
    return WIRE_INVALID;
}

static inline wire_status wire_take(wire_span *span, uint64_t size, wire_span *content) {
    if (size > wire_size(*span))
        return size > INT32_MAX ? WIRE_INVALID : WIRE_CUT_SHORT;
    *content = (wire_span){span->at, span->at + size};
    span->at += size;
    return WIRE_OK;
}

static inline wire_status wire_bytes(wire_span *span, wire_span *content) {
    uint64_t size;
    wire_status status = wire_varint(span, &size);
    return status == WIRE_OK ? wire_take(span, size, content) : status;
}

__attribute__((always_inline)) static inline wire_status wire_next(wire_span *span, wire_field *field) {
    uint64_t tag, ignored;
    wire_status status = wire_varint(span, &tag);
    if (status != WIRE_OK)
        return status;
    *field = (wire_field){.number = tag >> 3, .type = tag & 7, .start = span->at};
    if (field->number == 0 || tag > UINT32_MAX)
        return WIRE_INVALID;
    switch (field->type) {
    case WIRE_BYTES:
        return wire_bytes(span, &field->content);
    case WIRE_FIXED64:
        return wire_take(span, 8, &field->content);
    case WIRE_FIXED32:
        return wire_take(span, 4, &field->content);
    case WIRE_VARINT:
        status = wire_varint(span, &ignored);
        field->content = (wire_span){field->start, span->at};
        return status;
    }
    return WIRE_INVALID;
}

// Finds the last field with this number.
static inline bool wire_find(wire_span message, uint64_t number, wire_field *found) {
    bool has_one = false;
    for (wire_field field; wire_next(&message, &field) == WIRE_OK;)
        if (field.number == number) {
            *found = field;
            has_one = true;
        }
    return has_one;
}

// The value of an integer field, or 0.
static inline uint64_t wire_number(wire_span message, uint64_t number) {
    wire_field field;
    uint64_t value = 0;
    if (wire_find(message, number, &field) && field.type == WIRE_VARINT)
        wire_varint(&field.content, &value);
    return value;
}

static inline bool wire_double(wire_span *span, double *value) {
    uint64_t bits;
    if (wire_size(*span) < sizeof bits)
        return false;
    memcpy(&bits, span->at, sizeof bits);
    span->at += sizeof bits;
    bits = GUINT64_FROM_LE(bits);
    memcpy(value, &bits, sizeof bits);
    return true;
}
