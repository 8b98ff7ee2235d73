// Checks classes as the JVM has them, after every loader and agent has had its turn.
#pragma once

#include "enums/classfile/bytes.h"

#include <jni.h>

// Whether the class's code is still what the hook made of it.
bool live_class_has_code(jclass class, uint64_t code_hash);

// If the class is an enum whose values() is a plain copy, the name of the field that it copies.
jstring live_class_array_field(JNIEnv *jni, jclass class);
