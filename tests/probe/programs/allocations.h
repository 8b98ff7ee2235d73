// What allocations.cpp and each system's system_allocations.cpp share.
#pragma once

#include "platform.h"

#include <cerrno>
#include <cstdint>
#include <initializer_list>
#include <malloc.h>
#include <new>

const size_t MEGABYTE = 1 << 20;
inline void *volatile kept;

// Each entry point is asked for one megabyte that is kept, and for one that is given back.
#define ENTRY_POINT(name, allocate, release)                                                                 \
    FRAME static void with_##name() {                                                                        \
        kept = (allocate);                                                                                   \
        void *block = kept = (allocate);                                                                     \
        EXPECT(block);                                                                                       \
        release;                                                                                             \
    }

// A text of one megabyte.
template <typename letter> const letter *long_text() {
    static letter text[MEGABYTE / sizeof(letter)];
    for (size_t i = 0; i + 1 < MEGABYTE / sizeof(letter); i++)
        text[i] = 'x';
    return text;
}

#define ALLOCATOR(name)                                                                                      \
    FRAME static void *name() {                                                                              \
        return malloc(MEGABYTE);                                                                             \
    }

// Allocates and frees this many bytes.
void middling_blocks(size_t total);

extern const scenario SYSTEM_SCENARIOS[];
