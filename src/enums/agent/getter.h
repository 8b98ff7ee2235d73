// Getters: objects that read an enum's private array field for one caller. Their class is generated
// into java.lang.invoke, where it can use the JDK's Unsafe and where the JIT trusts final fields. So the
// read folds to a constant as a method handle's would, without the cost of starting those up.
//
//     final class TickwiseGetter implements Function {
//         static final Unsafe unsafe = Unsafe.getUnsafe();
//         static final boolean careful;
//         final Object caller, base;
//         final long offset;
//         boolean cut;
//         long reads;
//
//         public Object apply(Object from) { return from != caller || careful && cut ? null : read(); }
//         Object read() { if (COUNT_SAVINGS) reads++; return unsafe.getReference(base, offset); }
//     }
#pragma once

#include <jni.h>
#include <stdbool.h>

// Defines the class at the first call. False while another thread is doing that.
bool getter_prepare(JNIEnv *jni);
// NULL, perhaps with an exception pending, if this JVM does not allow it.
jobject getter_new(JNIEnv *jni, jobject caller, jclass enum_class, jfieldID field);
jlong getter_reads(JNIEnv *jni, jobject getter);

// Makes a getter give null for good, once getter_heed_cuts has been called too. That is for the hook of
// the class being redefined, and waits for other agents' hooks, so no lock may be held.
void getter_cut(JNIEnv *jni, jobject getter);
void getter_heed_cuts(JNIEnv *jni, jclass redefined);
