// What an allocator hook does around the real call. The inline parts are the fast path.
//
// Each thread counts down a random number of bytes, and the request that crosses zero is sampled. The
// distances are exponential, so a request of n bytes is sampled with chance 1 - exp(-n / interval)
// whatever came before it, and the recorder divides by that chance.
#pragma once

#include "probe/live_blocks.h"

extern THREAD_LOCAL uint64_t bytes_until_sample __attribute__((visibility("hidden")));

// When this is true, the hook must call allocation_is_sampled next.
static inline bool allocation_is_due(size_t size) {
    return __builtin_expect(__builtin_sub_overflow(bytes_until_sample, size, &bytes_until_sample), 0);
}

// Starts the next countdown.
bool allocation_is_sampled(size_t size);

// Returns `block`, which is NULL if the request failed.
void *allocation_sample(void *block, size_t size);

// For a hook that sees the result anyway. A block at a tracked address shows that its free went past
// the hooks, through a function pointer that was copied before the profile.
static inline void *allocation_note(void *block, size_t size) {
    live_blocks_forget(block);
    return allocation_is_due(size) && allocation_is_sampled(size) ? allocation_sample(block, size) : block;
}
