// Gives a holder a getter of an enum's array field, and cuts it if either class is redefined.
#include "enums/agent/agent.h"
#include "enums/agent/getter.h"
#include "enums/agent/live_class.h"
#include "enums/rewrite/holder.h"

#include <search.h>
#include <stdlib.h>

// Classes are known by the hashes of their names, since a JVMTI tag would take an identity hash from the
// program's sequence. At worst a namesake in another loader goes on copying.
struct link {
    // Weak, so that a plugin's classes can still be unloaded.
    jweak getter;
    uint64_t caller, enum_class;
};

// Guards all below. No Java code runs while it is held.
static jrawMonitorID lock;
// Of struct link.
static struct buffer links;
static size_t next_sweep;
// A search tree of the classes that were redefined or are about to be.
static void *redefined_classes;

jvmtiError link_start(void) {
    return (*agent.jvmti)->CreateRawMonitor(agent.jvmti, "tickwise links", &lock);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool was_redefined(uint64_t class) {
    return tfind(&class, &redefined_classes, compare_hashes);
}

// Drops the links of unloaded classes, and cuts and drops those of `class`. Returns whether it cut any.
static bool drop_links(JNIEnv *jni, const uint64_t *class) {
    struct link *all = (struct link *)links.data;
    size_t kept = 0;
    bool any_cut = false;
    for (size_t i = 0; i < links.size / sizeof *all; i++) {
        if (class ? all[i].caller != *class && all[i].enum_class != *class
                  : !(*jni)->IsSameObject(jni, all[i].getter, NULL)) {
            all[kept++] = all[i];
            continue;
        }
        jobject getter = (*jni)->NewLocalRef(jni, all[i].getter);
        if (getter)
            getter_cut(jni, getter);
        any_cut |= getter != NULL;
        (*jni)->DeleteLocalRef(jni, getter);
        (*jni)->DeleteWeakGlobalRef(jni, all[i].getter);
    }
    links.size = kept * sizeof *all;
    return any_cut;
}

static bool remember(JNIEnv *jni, jobject getter, jclass caller, jclass enum_class) {
    struct link link = {(*jni)->NewWeakGlobalRef(jni, getter), live_class_name_hash(caller),
                        live_class_name_hash(enum_class)};
    if (!link.getter)
        return false;
    (*agent.jvmti)->RawMonitorEnter(agent.jvmti, lock);
    if (links.size > next_sweep) {
        drop_links(jni, NULL);
        next_sweep = 2 * links.size + 64 * sizeof link;
    }
    bool usable = !links.failed && !was_redefined(link.caller) && !was_redefined(link.enum_class);
    if (usable)
        put_bytes(&links, &link, sizeof link);
    usable &= !links.failed;
    (*agent.jvmti)->RawMonitorExit(agent.jvmti, lock);
    if (!usable)
        (*jni)->DeleteWeakGlobalRef(jni, link.getter);
    return usable;
}

// Once is enough for all of a holder's enums, since only a redefinition changes the answer.
static bool caller_is_unchanged(JNIEnv *jni, jclass holder, jclass caller, uint64_t code_hash) {
    jfieldID checked = (*jni)->GetStaticFieldID(jni, holder, HOLDER_CHECKED_FIELD, "Z");
    if (!checked ||
        !((*jni)->GetStaticBooleanField(jni, holder, checked) || live_class_has_code(caller, code_hash)))
        return false;
    (*jni)->SetStaticBooleanField(jni, holder, checked, true);
    return true;
}

static bool publish(JNIEnv *jni, jclass holder, const char *name, jint number, jobject getter) {
    jfieldID field =
        (*jni)->GetStaticFieldID(jni, holder, holder_member_name(name, number).text, HOLDER_GETTER_TYPE);
    if (field)
        (*jni)->SetStaticObjectField(jni, holder, field, getter);
    return field;
}

jboolean JNICALL link_holder(JNIEnv *jni, jclass holder, jobject copy, jobject caller_token, jclass caller,
                             jclass enum_class, jint number, jlong code_hash) {
    if (!live_class_is_initialized(enum_class) || !getter_prepare(jni))
        return false;
    jfieldID field =
        caller_is_unchanged(jni, holder, caller, code_hash) ? live_class_array_field(jni, enum_class) : NULL;
    jobject getter = field ? getter_new(jni, caller_token, enum_class, field) : NULL;
    bool linked = getter && remember(jni, getter, caller, enum_class) &&
                  publish(jni, holder, HOLDER_LINKED_FIELD, number, getter) &&
                  publish(jni, holder, HOLDER_SETTLED_FIELD, number, getter);
    atomic_fetch_add(linked ? &agent.links_made : &agent.links_refused, 1);
    if (linked && agent.settings.count_savings)
        summary_watch(jni, getter, copy, caller, enum_class);
    return true;
}

// Without the memory for this, nothing more may be linked.
static void note_redefined(uint64_t class) {
    uint64_t *key = malloc(sizeof *key);
    if (key)
        *key = class;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the tree keeps the key.
    links.failed |= !key || !tsearch(key, &redefined_classes, compare_hashes);
}

void link_revoke(JNIEnv *jni, jclass redefined) {
    uint64_t class = live_class_name_hash(redefined);
    (*agent.jvmti)->RawMonitorEnter(agent.jvmti, lock);
    static bool any_cut;
    if (!was_redefined(class)) {
        note_redefined(class);
        any_cut |= drop_links(jni, &class);
    }
    bool must_heed = any_cut;
    (*agent.jvmti)->RawMonitorExit(agent.jvmti, lock);
    if (must_heed)
        getter_heed_cuts(jni, redefined);
}
