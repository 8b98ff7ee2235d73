// The JDK methods that neither write nor leak an array. Only the JDK can define classes in java.*.
#pragma once

#include "enums/classfile/pool.h"

// What is being followed: the array, or the list that Arrays.asList wraps around it.
enum tracked {
    TRACKED_ARRAY,
    TRACKED_LIST,
};

enum use {
    USE_UNKNOWN,
    USE_READS,
    USE_RETURNS_IT,
    USE_RETURNS_LIST,
};

// What `callee` does with the argument in `slot`, where a receiver is slot 0.
enum use harmless_use(enum tracked tracked, struct member callee, bool has_receiver, unsigned slot);
