#include "probe/live_blocks.h"

#include "probe/channel.h"

enum {
    SLOTS_PER_BUCKET = LIVE_BLOCK_SLOTS >> LIVE_BUCKET_BITS,
    // A block lies within this many slots from its bucket's first.
    REACH = 64,
};

_Atomic uint8_t live_bucket_sizes[1 << LIVE_BUCKET_BITS];

static uint64_t slot_near(const void *block, unsigned distance) {
    return ((uint64_t)live_bucket_of(block) * SLOTS_PER_BUCKET + distance) % LIVE_BLOCK_SLOTS;
}

static void leave_bucket(const void *block) {
    // A thread that outlasted its profile finds the table cleared, and must not wrap the count.
    _Atomic uint8_t *size = &live_bucket_sizes[live_bucket_of(block)];
    uint8_t seen = *size;
    while (seen && !atomic_compare_exchange_weak(size, &seen, seen - 1)) {
    }
}

static _Atomic uint64_t *replace(shared_block *shared, const void *block, uint64_t old, uint64_t new) {
    for (unsigned distance = 0; shared && block && distance < REACH; distance++) {
        _Atomic uint64_t *entry = &shared->live_blocks[slot_near(block, distance)];
        uint64_t expected = old;
        if (atomic_load_explicit(entry, memory_order_relaxed) == old &&
            atomic_compare_exchange_strong(entry, &expected, new))
            return entry;
    }
    return NULL;
}

bool live_blocks_add(shared_block *shared, const void *block, uint64_t *slot) {
    _Atomic uint64_t *entry = replace(shared, block, 0, (uintptr_t)block);
    if (!entry)
        return false;
    live_bucket_sizes[live_bucket_of(block)]++;
    *slot = entry - shared->live_blocks;
    return true;
}

void *live_blocks_remove(const void *block) {
    if (replace(channel.shared, block, (uintptr_t)block, 0))
        leave_bucket(block);
    return (void *)block;
}

_Atomic uint64_t *live_blocks_begin_resize(const void *block) {
    if (!live_blocks_may_hold(block))
        return NULL;
    return replace(channel.shared, block, (uintptr_t)block, (uintptr_t)block | LIVE_BLOCK_RESIZING);
}

void live_blocks_end_resize(_Atomic uint64_t *entry, const void *block, bool was_kept) {
    uint64_t hidden = (uintptr_t)block | LIVE_BLOCK_RESIZING;
    if (entry && atomic_compare_exchange_strong(entry, &hidden, was_kept ? (uintptr_t)block : 0) && !was_kept)
        leave_bucket(block);
}

void live_blocks_clear_counts(void) {
    for (size_t bucket = 0; bucket < sizeof live_bucket_sizes; bucket++)
        if (atomic_load_explicit(&live_bucket_sizes[bucket], memory_order_relaxed))
            live_bucket_sizes[bucket] = 0;
}
