// Generates the class that a caller's guards call. It has no static initializer, so it takes no lock,
// and it keeps no array: it reads the enum's live field through a constant method handle, which the
// JIT folds as it would the field itself. For the caller's Nth enum E it has:
//
//     static int callsN;
//     static Object callerN;
//
//     public static Object sharedN(Object caller) { return caller == callerN ? readN() : null; }
//     public static Object seenN(Object copy, Object caller) {
//         int calls = callsN;
//         if (calls < WARM_UP && (callsN = calls + 1) == WARM_UP)
//             try {
//                 needRoom();
//                 if (!isReady(copy, caller)) callsN = 0;
//                 else if (Objects.deepEquals(copy, readN())) callerN = caller;
//             } catch (Throwable neverShare) {}
//         return copy;
//     }
//     static Object readN() { return invokedynamic link(); }    // a getter of E's field
//
// No public signature names E, so a loader that takes the holder from its parent breaks no constraint.
#pragma once

#include "enums/analysis/calls.h"

#define HOLDER_SHARED_TYPE "(Ljava/lang/Object;)Ljava/lang/Object;"
#define HOLDER_SEEN_TYPE "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"

// Whether the enum has finished initializing; native in the agent's holders. A getter made any earlier
// would, up to JDK 17, go on working after the initialization has failed.
#define HOLDER_READY_NAME "isReady"
#define HOLDER_READY_TYPE "(Ljava/lang/Object;Ljava/lang/Object;)Z"

// The native method that gives the agent's holders their call sites. Its arguments are the type ()E[],
// the caller's class, and the hash of the caller's code.
#define HOLDER_LINK_NAME "linkInAgent"
#define HOLDER_LINK_TYPE "(Ljava/lang/Object;Ljava/lang/Object;J)Ljava/lang/Object;"

// The agent's holders have a final twin of each callerN, which is tested first and which this native
// method sets. The JIT folds that test away. Code that was compiled while the twin was null tests callerN.
#define HOLDER_SETTLED_FIELD "settled"
#define HOLDER_SETTLE_NAME "settle"
#define HOLDER_SETTLE_TYPE "(ILjava/lang/Object;)V"

struct holder {
    struct span name, caller;
    bool for_agent;
    uint16_t warm_up;
    uint64_t code_hash;
    // One call of each enum, in the order of their numbers.
    const struct call *const *enums;
    size_t enum_count;
};

// A member's name with its enum's number, such as shared0.
struct numbered {
    char text[24];
};

struct numbered holder_member_name(const char *name, size_t number);
void holder_write(const struct holder *holder, struct buffer *out);
