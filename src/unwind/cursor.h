// A bounds-checked reader of memory or of a file that is reached only through a callback.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    // Copies up to `size` bytes from `address` and returns how many it could.
    size_t (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
} unwind_source;

// After a read past `end`, or one that the source refuses, `failed` stays set and reads give 0.
typedef struct {
    unwind_source source;
    uint64_t at, end;
    bool failed;
    uint64_t window_start;
    size_t window_size;
    uint8_t window[1024];
} unwind_cursor;

void cursor_open(unwind_cursor *cursor, unwind_source source);
void cursor_seek(unwind_cursor *cursor, uint64_t at, uint64_t end);
void cursor_skip(unwind_cursor *cursor, uint64_t size);

// Little-endian integers of 1 to 8 bytes.
uint64_t cursor_unsigned(unwind_cursor *cursor, unsigned size);
int64_t cursor_signed(unwind_cursor *cursor, unsigned size);

uint64_t cursor_uleb(unwind_cursor *cursor);
int64_t cursor_sleb(unwind_cursor *cursor);

static inline bool cursor_has_more(const unwind_cursor *cursor) {
    return !cursor->failed && cursor->at < cursor->end;
}
