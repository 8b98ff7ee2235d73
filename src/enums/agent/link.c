// Binds a holder's call site to an enum's array field, and unbinds it if either class is redefined.
#include "enums/agent/agent.h"
#include "enums/agent/live_class.h"
#include "enums/rewrite/holder.h"

#include <stdlib.h>

#define INVOKE "java/lang/invoke/"
#define CLASS "Ljava/lang/Class;"
#define HANDLE "L" INVOKE "MethodHandle;"

// Bits of a class's JVMTI tag.
enum {
    TAG_LINKED = 1,
    TAG_REDEFINED = 2,
};

// The references are weak, so that a plugin's classes can still be unloaded.
struct link {
    jweak site, caller, enum_class;
    struct link *next;
};

// Guards the list and the tags. No Java code runs while it is held.
static jrawMonitorID lock;
static struct link *links;
static size_t link_count, next_sweep;

jvmtiError link_start(void) {
    return (*agent.jvmti)->CreateRawMonitor(agent.jvmti, "tickwise links", &lock);
}

// Each of these returns NULL, and does nothing, if an earlier step has thrown.
static jobject call(JNIEnv *jni, jobject receiver, const char *name, const char *type, ...) {
    if (!receiver || (*jni)->ExceptionCheck(jni))
        return NULL;
    jmethodID method = (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, receiver), name, type);
    if (!method)
        return NULL;
    va_list arguments;
    va_start(arguments, type);
    jobject result = NULL;
    if (type[strlen(type) - 1] == 'V')
        (*jni)->CallVoidMethodV(jni, receiver, method, arguments);
    else
        result = (*jni)->CallObjectMethodV(jni, receiver, method, arguments);
    va_end(arguments);
    return (*jni)->ExceptionCheck(jni) ? NULL : result;
}

static jclass find_class(JNIEnv *jni, const char *name) {
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->FindClass(jni, name);
}

// The JDK's own Lookup reaches a private field in any module, and opens nothing to the program.
static jobject trusted_lookup(JNIEnv *jni) {
    jclass class = find_class(jni, INVOKE "MethodHandles$Lookup");
    jfieldID field =
        class ? (*jni)->GetStaticFieldID(jni, class, "IMPL_LOOKUP", "L" INVOKE "MethodHandles$Lookup;")
              : NULL;
    return field ? (*jni)->GetStaticObjectField(jni, class, field) : NULL;
}

static jobject new_call_site(JNIEnv *jni, jobject target) {
    jclass class = target ? find_class(jni, INVOKE "MutableCallSite") : NULL;
    jmethodID constructor = class ? (*jni)->GetMethodID(jni, class, "<init>", "(" HANDLE ")V") : NULL;
    return constructor ? (*jni)->NewObject(jni, class, constructor, target) : NULL;
}

// From now on the site gives null, so the guard makes the original call.
static void unbind(JNIEnv *jni, jobject site) {
    jobject type = call(jni, call(jni, site, "type", "()L" INVOKE "MethodType;"), "returnType", "()" CLASS);
    jclass handles = type ? find_class(jni, INVOKE "MethodHandles") : NULL;
    jmethodID constant =
        handles ? (*jni)->GetStaticMethodID(jni, handles, "constant", "(" CLASS "Ljava/lang/Object;)" HANDLE)
                : NULL;
    jobject target = constant ? (*jni)->CallStaticObjectMethod(jni, handles, constant, type, NULL) : NULL;
    call(jni, target ? site : NULL, "setTarget", "(" HANDLE ")V", target);
    (*jni)->ExceptionClear(jni);
}

// Returns the bits that the class had before.
static jlong add_tag(jclass class, jlong bit) {
    jlong old = TAG_REDEFINED;
    (*agent.jvmti)->GetTag(agent.jvmti, class, &old);
    return (*agent.jvmti)->SetTag(agent.jvmti, class, old | bit) ? old | TAG_REDEFINED : old;
}

static void free_link(JNIEnv *jni, struct link *link) {
    (*jni)->DeleteWeakGlobalRef(jni, link->site);
    (*jni)->DeleteWeakGlobalRef(jni, link->caller);
    (*jni)->DeleteWeakGlobalRef(jni, link->enum_class);
    free(link);
}

// Takes out the links that name the class. With NULL, those are the links of unloaded classes.
static struct link *take_links(JNIEnv *jni, jclass class) {
    struct link *taken = NULL;
    for (struct link **at = &links, *link; (link = *at);) {
        if ((*jni)->IsSameObject(jni, link->caller, class) ||
            (*jni)->IsSameObject(jni, link->enum_class, class)) {
            *at = link->next;
            link->next = taken;
            taken = link;
            link_count--;
        } else {
            at = &link->next;
        }
    }
    return taken;
}

static void sweep(JNIEnv *jni) {
    for (struct link *link = take_links(jni, NULL), *next; link; link = next) {
        next = link->next;
        free_link(jni, link);
    }
    next_sweep = 2 * link_count + 64;
}

static bool remember(JNIEnv *jni, jobject site, jclass caller, jclass enum_class) {
    struct link *link = calloc(1, sizeof *link);
    if (!link)
        return false;
    bool usable = (link->site = (*jni)->NewWeakGlobalRef(jni, site)) &&
                  (link->caller = (*jni)->NewWeakGlobalRef(jni, caller)) &&
                  (link->enum_class = (*jni)->NewWeakGlobalRef(jni, enum_class));
    (*agent.jvmti)->RawMonitorEnter(agent.jvmti, lock);
    usable = usable && !((add_tag(caller, TAG_LINKED) | add_tag(enum_class, TAG_LINKED)) & TAG_REDEFINED);
    if (usable) {
        link->next = links;
        links = link;
        if (++link_count > next_sweep)
            sweep(jni);
    }
    (*agent.jvmti)->RawMonitorExit(agent.jvmti, lock);
    if (!usable)
        free_link(jni, link);
    return usable;
}

jboolean JNICALL link_is_ready(JNIEnv *jni, jclass holder, jobject copy, jobject caller) {
    (void)holder, (void)caller;
    jclass element =
        copy ? call(jni, (*jni)->GetObjectClass(jni, copy), "getComponentType", "()" CLASS) : NULL;
    jint status = 0;
    // A look-alike's null gets as far as being refused.
    return !element || (!(*agent.jvmti)->GetClassStatus(agent.jvmti, element, &status) &&
                        (status & JVMTI_CLASS_STATUS_INITIALIZED));
}

jobject JNICALL link_call_site(JNIEnv *jni, jclass holder, jobject type, jclass caller, jlong code_hash) {
    (void)holder;
    if ((*jni)->EnsureLocalCapacity(jni, 32))
        return NULL;
    jclass array_class = call(jni, type, "returnType", "()" CLASS);
    jclass enum_class = call(jni, array_class, "getComponentType", "()" CLASS);
    jstring field =
        enum_class && live_class_has_code(caller, code_hash) ? live_class_array_field(jni, enum_class) : NULL;
    jobject getter = call(jni, field ? trusted_lookup(jni) : NULL, "findStaticGetter",
                          "(" CLASS "Ljava/lang/String;" CLASS ")" HANDLE, enum_class, field, array_class);
    jobject site = new_call_site(jni, getter);
    bool linked = site && remember(jni, site, caller, enum_class);
    atomic_fetch_add(linked ? &agent.links_made : &agent.links_refused, 1);
    return linked ? site : NULL;
}

void JNICALL link_settle(JNIEnv *jni, jclass holder, jint number, jobject caller) {
    struct numbered name = holder_member_name(HOLDER_SETTLED_FIELD, number);
    jfieldID field = (*jni)->GetStaticFieldID(jni, holder, name.text, "Ljava/lang/Object;");
    if (field)
        (*jni)->SetStaticObjectField(jni, holder, field, caller);
}

void link_revoke(JNIEnv *jni, jclass redefined) {
    (*agent.jvmti)->RawMonitorEnter(agent.jvmti, lock);
    struct link *link = add_tag(redefined, TAG_REDEFINED) & TAG_LINKED ? take_links(jni, redefined) : NULL;
    (*agent.jvmti)->RawMonitorExit(agent.jvmti, lock);
    for (struct link *next; link; link = next) {
        next = link->next;
        if (!(*jni)->PushLocalFrame(jni, 16)) {
            unbind(jni, (*jni)->NewLocalRef(jni, link->site));
            (*jni)->PopLocalFrame(jni, NULL);
        }
        (*jni)->ExceptionClear(jni);
        free_link(jni, link);
    }
}
