// The lock-free set of sampled blocks that are still allocated, in shared_block.live_blocks.
//
// Every free asks whether its block is in the set, and nearly always it is not. A small table that
// counts the members of each bucket answers that with one load.
#pragma once

#include "probe/trace.h"

enum {
    LIVE_BUCKET_BITS = 17
};

extern _Atomic uint8_t live_bucket_sizes[1 << LIVE_BUCKET_BITS] __attribute__((visibility("hidden")));

static inline uint32_t live_bucket_of(const void *block) {
    // Two instructions. Blocks 4 GiB apart share a bucket, which its neighbours' slots absorb.
    return (uint32_t)(uintptr_t)block * 0x61c88647u >> (32 - LIVE_BUCKET_BITS);
}

static inline bool live_blocks_may_hold(const void *block) {
    return __builtin_expect(
        atomic_load_explicit(&live_bucket_sizes[live_bucket_of(block)], memory_order_relaxed), 0);
}

// False when the block's part of the table is full.
bool live_blocks_add(shared_block *shared, const void *block, uint64_t *slot);
// Returns `block`, so that a hook need not keep it.
void *live_blocks_remove(const void *block);

// Call this before the real free: afterwards another thread may own the address.
static inline void live_blocks_forget(const void *block) {
    if (live_blocks_may_hold(block))
        live_blocks_remove(block);
}

// Brackets a realloc, which may free the block or fail and leave it. The first hides the block's entry
// and returns it, or NULL; the second takes what the first returned.
_Atomic uint64_t *live_blocks_begin_resize(const void *block);
void live_blocks_end_resize(_Atomic uint64_t *entry, const void *block, bool was_kept);

// After the table itself was cleared.
void live_blocks_clear_counts(void);
