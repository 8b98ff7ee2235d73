#include "unwind/cursor.h"

void cursor_open(unwind_cursor *cursor, unwind_source source) {
    cursor->source = source;
    cursor->window_start = cursor->window_size = 0;
    cursor_seek(cursor, 0, 0);
}

void cursor_seek(unwind_cursor *cursor, uint64_t at, uint64_t end) {
    cursor->at = at;
    cursor->end = end;
    cursor->failed = at > end;
}

void cursor_skip(unwind_cursor *cursor, uint64_t size) {
    cursor->failed |= size > cursor->end - cursor->at;
    if (!cursor->failed)
        cursor->at += size;
}

static bool window_holds(const unwind_cursor *cursor, uint64_t address, unsigned size) {
    uint64_t offset = address - cursor->window_start;
    return offset < cursor->window_size && size <= cursor->window_size - offset;
}

uint64_t cursor_unsigned(unwind_cursor *cursor, unsigned size) {
    uint64_t address = cursor->at;
    cursor_skip(cursor, size);
    if (!cursor->failed && !window_holds(cursor, address, size)) {
        cursor->window_start = address;
        cursor->window_size =
            cursor->source.read(cursor->source.context, address, cursor->window, sizeof cursor->window);
        cursor->failed = cursor->window_size < size;
    }
    if (cursor->failed)
        return 0;
    const uint8_t *bytes = cursor->window + (address - cursor->window_start);
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static int64_t extend_sign(uint64_t value, unsigned bits) {
    return !bits || bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

int64_t cursor_signed(unwind_cursor *cursor, unsigned size) {
    return extend_sign(cursor_unsigned(cursor, size), 8 * size);
}

static uint64_t read_leb(unwind_cursor *cursor, unsigned *bits) {
    uint64_t value = 0;
    for (*bits = 7; *bits <= 70; *bits += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << (*bits - 7);
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

uint64_t cursor_uleb(unwind_cursor *cursor) {
    unsigned bits;
    return read_leb(cursor, &bits);
}

int64_t cursor_sleb(unwind_cursor *cursor) {
    unsigned bits;
    uint64_t value = read_leb(cursor, &bits);
    return extend_sign(value, bits);
}
