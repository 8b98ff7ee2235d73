// Remembers the frame rule for each address seen. An entry is one word, so it needs no lock.
//
// The key is a return address, or an interrupted address plus one. Return addresses go to the first
// table, which their low bits index with no hashing, since the walk waits on that load for each frame.
// Collisions and interrupted addresses, which are many and rarely recur, go to the second.
#pragma once

#include "unwind/cfi.h"

#include <stdatomic.h>

typedef enum {
    RULE_MISSING,
    RULE_FROM_SP, // CFA = rsp + cfa_words * 8, with the return address just below it
    RULE_FROM_BP,
    RULE_ROOT,
    RULE_COMPLEX, // needs the whole row
    RULE_NO_DATA,
} frame_rule_kind;

typedef struct {
    uint16_t cfa_words;
    uint8_t bp_words; // how far below the CFA rbp is saved; 0 when it is unchanged
    uint8_t kind;
} frame_rule;

typedef union {
    struct {
        frame_rule rule;
        uint32_t key_high;
    };
    uint64_t word;
} rule_entry;

enum {
    RULE_INDEX_BITS = 16,
    RULE_TABLE_SIZE = 1 << RULE_INDEX_BITS
};

extern _Atomic uint64_t rule_tables[2][RULE_TABLE_SIZE] __attribute__((visibility("hidden")));

static inline _Atomic uint64_t *rule_cache_slot(unsigned table, uint64_t key) {
    return &rule_tables[table][(uint16_t)(table ? key ^ (key >> RULE_INDEX_BITS) * 40503 : key)];
}

static inline rule_entry rule_cache_entry(unsigned table, uint64_t key) {
    return (rule_entry){.word = atomic_load_explicit(rule_cache_slot(table, key), memory_order_relaxed)};
}

static inline frame_rule rule_cache_find(uint64_t key) {
    for (unsigned table = 0; table < 2; table++) {
        rule_entry entry = rule_cache_entry(table, key);
        if (entry.key_high == key >> RULE_INDEX_BITS)
            return entry.rule;
    }
    return (frame_rule){.kind = RULE_MISSING};
}

frame_rule rule_from_row(const cfi_row *row, bool is_signal_frame);
void rule_cache_store(uint64_t key, frame_rule rule, bool is_return_address);
void rule_cache_forget(uint64_t start, uint64_t end);
