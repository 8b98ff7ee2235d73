// Who was seen to call each function in the samples.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_CALLERS = 8
};

typedef struct {
    uint64_t function;
    unsigned count;
    bool is_open; // it has more callers, or one in another module
    uint32_t callers[MAX_CALLERS];
} caller_set;

// Maps a function's start to its caller_set.
GHashTable *callers_new(void);

// `caller` is UINT64_MAX for code outside the module. Returns whether this is news.
bool callers_note(GHashTable *sets, uint64_t function, uint64_t caller);
