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
// A holder's native methods; see rewrite/holder.h. The second returns NULL to refuse.
jboolean JNICALL link_is_ready(JNIEnv *jni, jclass holder, jobject copy, jobject caller);
jobject JNICALL link_call_site(JNIEnv *jni, jclass holder, jobject type, jclass caller, jlong code_hash);
void JNICALL link_settle(JNIEnv *jni, jclass holder, jint number, jobject caller);
// Stops, for good, all sharing that relies on this class's code as a caller or as an enum.
void link_revoke(JNIEnv *jni, jclass redefined);
