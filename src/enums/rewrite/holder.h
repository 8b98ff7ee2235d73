// Generates the class that a caller's guards call. It has no static initializer, so it takes no lock,
// and it keeps no array: it reads the enum's live field in a way that the JIT folds as it would the
// field itself. For the caller's Nth enum it has:
//
//     static int callsN;
//     static T linkedN;
//     static final T settledN;
//
//     public static Object sharedN(Object caller) {
//         if (settledN is for this caller) return the array;
//         if (linkedN is for this caller) return the array;
//         return null;
//     }
//     public static Object seenN(Object copy, Object caller) {
//         int calls = callsN;
//         if (calls < WARM_UP && (callsN = calls + 1) == WARM_UP)
//             try {
//                 needRoom();
//                 if (!link(copy, caller)) callsN = 0;
//             } catch (Throwable neverShare) {}
//         return copy;
//     }
//
// Linking returns false while the enum is being initialized, since that may yet fail. Otherwise it sets
// both fields alike, or neither. The JIT folds the test of the final one away, and code that was
// compiled while it was null goes on to the other.
//
// No public signature names the enum, so a loader that takes the holder from its parent breaks no constraint.
#pragma once

#include "enums/analysis/calls.h"
#include "enums/rewrite/class_writer.h"

#define HOLDER_SHARED_TYPE "(" OBJECT ")" OBJECT
#define HOLDER_SEEN_TYPE "(" OBJECT OBJECT ")" OBJECT
#define HOLDER_LINKED_FIELD "linked"
#define HOLDER_SETTLED_FIELD "settled"

// In the agent's holders T is a getter (agent/getter.h), and linking is a native method. Its arguments are
// seenN's, the caller's class, the enum, N, and the hash of the caller's code.
#define HOLDER_GETTER_CLASS "java/util/function/Function"
#define HOLDER_GETTER_TYPE "L" HOLDER_GETTER_CLASS ";"
#define HOLDER_LINK_NAME "link"
#define HOLDER_LINK_TYPE "(" OBJECT OBJECT OBJECT OBJECT "IJ)Z"
// A boolean in which the agent notes that the hash matched.
#define HOLDER_CHECKED_FIELD "checked"

struct holder {
    struct span name, caller;
    // In a jar, the name of an empty subclass; see holder_jar.c.
    struct span alias;
    const struct holder_kind *kind;
    uint16_t warm_up;
    uint64_t code_hash;
    // One call of each enum, in the order of their numbers.
    const struct call *const *enums;
    size_t enum_count;
};

// What differs between the agent's holders and a jar's.
struct holder_kind {
    const char *field_type;
    // Jumps away unless `field` is set for the caller, and returns that jump. Otherwise it pushes the array.
    size_t (*emit_read)(struct class_writer *w, const char *field, size_t number);
    // Links with seenN's arguments, and pushes false to be tried again later.
    void (*emit_link)(struct class_writer *w, const struct holder *holder, size_t number);
    // Adds the members that those two need.
    void (*add_members)(struct class_writer *w, const struct holder *holder);
};

extern const struct holder_kind holder_for_agent, holder_for_jar;

// A member's name with its enum's number, such as shared0.
struct numbered {
    char text[24];
};

struct numbered holder_member_name(const char *name, size_t number);
void holder_write(const struct holder *holder, struct buffer *out);
void holder_write_alias(const struct holder *holder, struct buffer *out);
