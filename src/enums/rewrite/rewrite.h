// Turns a class and its judged calls into a patched class and its holders.
#pragma once

#include "enums/analysis/calls.h"

enum {
    // Linking costs as much as thousands of copies, so it waits until a call proves to be frequent. The
    // wait ends before HotSpot starts to profile branches, at 200 calls.
    WARM_UP_DEFAULT = 100,
    WARM_UP_MAX = INT16_MAX,
};

struct rewrite_options {
    // The agent checks each enum at run time. Otherwise each shareable call must have its `field`.
    bool for_agent;
    // How many calls of one enum's values() a class makes before it shares the array; from 1.
    uint16_t warm_up;
    // Ends the holder's name, to make it unique.
    unsigned serial;
};

// A class to define beside the caller: a holder or, in a jar, a holder's alias.
struct generated {
    // NUL-terminated, and the NUL is not counted. It starts with the caller's name.
    struct buffer name;
    struct buffer bytes;
};

struct rewritten {
    struct buffer class;
    struct generated *generated;
    size_t generated_count;
};

// Returns whether any call was patched. Those that could not be get the reason as their verdict.
bool rewrite_class(const struct classfile *class, struct calls *calls, struct rewrite_options options,
                   struct rewritten *out);
void rewritten_free(struct rewritten *rewritten);
