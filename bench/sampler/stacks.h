// 256 functions with frames of different sizes, which call each other in any order.
#pragma once

#include "probe/random.h"

#include <stdint.h>
#include <time.h>

enum {
    DEPTH = 64,
    FUNCTIONS = 256
};

typedef struct path {
    uint8_t order[FUNCTIONS];
    void (*at_bottom)(void);
} path;

typedef void link_function(const path *along, int depth);
extern link_function *const LINKS[FUNCTIONS];

static inline void shuffle(path *along, uint64_t *seed) {
    for (int i = 0; i < FUNCTIONS; i++) {
        int other = (int)(random_next(seed) % (i + 1));
        along->order[i] = along->order[other];
        along->order[other] = i;
    }
}

// Calls at_bottom under DEPTH different functions.
static inline void descend(const path *along) {
    LINKS[along->order[0]](along, 1);
}

static inline uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}
