#include "stacks.h"

#define DEFINE(number)                                                                                       \
    __attribute__((noinline)) static void link_##number(const path *along, int depth) {                      \
        volatile char frame[8 + 0x##number % 13 * 16];                                                       \
        frame[0] = (char)0x##number;                                                                         \
        if (depth < DEPTH)                                                                                   \
            LINKS[along->order[depth]](along, depth + 1);                                                    \
        else                                                                                                 \
            along->at_bottom();                                                                              \
        frame[1] = frame[0];                                                                                 \
    }
#define LIST(number) link_##number,

// clang-format off
#define SIXTEEN(X, h) \
    X(h##0) X(h##1) X(h##2) X(h##3) X(h##4) X(h##5) X(h##6) X(h##7) \
    X(h##8) X(h##9) X(h##a) X(h##b) X(h##c) X(h##d) X(h##e) X(h##f)
#define ALL(X) \
    SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) SIXTEEN(X, 4) SIXTEEN(X, 5) SIXTEEN(X, 6) SIXTEEN(X, 7) \
    SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, a) SIXTEEN(X, b) SIXTEEN(X, c) SIXTEEN(X, d) SIXTEEN(X, e) SIXTEEN(X, f)

ALL(DEFINE)
link_function *const LINKS[FUNCTIONS] = {ALL(LIST)};
// clang-format on
