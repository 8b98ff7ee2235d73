// What the parts of the agent share.
#pragma once

#include "enums/agent/settings.h"

#include <jvmti.h>
#include <stdatomic.h>

struct agent {
    jvmtiEnv *jvmti;
    struct settings settings;
    atomic_uint calls_rewritten, calls_kept, classes_rewritten, classes_failed, links_made, links_refused;
};

extern struct agent agent;

// The ClassFileLoadHook callback.
void JNICALL hook_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                        jobject domain, jint size, const unsigned char *data, jint *new_size,
                        unsigned char **new_data);

jvmtiError link_start(void);
// A holder's native method; see rewrite/holder.h.
jboolean JNICALL link_holder(JNIEnv *jni, jclass holder, jobject copy, jobject caller_token, jclass caller,
                             jclass enum_class, jint number, jlong code_hash);
// Stops, for good, all sharing that relies on this class's code as a caller or as an enum.
void link_revoke(JNIEnv *jni, jclass redefined);

// Adds what a getter saves to the summary. `copy` is an array of the size that it saves each time.
void summary_watch(JNIEnv *jni, jobject getter, jobject copy, jclass caller, jclass enum_class);
// The VMDeath callback.
void JNICALL summary_print(jvmtiEnv *jvmti, JNIEnv *jni);
