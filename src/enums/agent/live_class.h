// Checks classes as the JVM has them, after every loader and agent has had its turn.
#pragma once

#include "enums/classfile/bytes.h"

#include <jni.h>

// Whether the class's code is still what the hook made of it.
bool live_class_has_code(jclass class, uint64_t code_hash);

bool live_class_is_initialized(jclass class);

// If the class is an enum whose values() is a plain copy, the field that it copies.
jfieldID live_class_array_field(JNIEnv *jni, jclass class);

uint64_t live_class_name_hash(jclass class);
// With dots, in memory from JVMTI's Allocate; NULL if there is none.
char *live_class_name(jclass class);
