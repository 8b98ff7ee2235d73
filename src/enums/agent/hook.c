// Rewrites each class as it loads.
#include "enums/agent/agent.h"
#include "enums/agent/output.h"
#include "enums/rewrite/holder.h"
#include "enums/rewrite/rewrite.h"

static atomic_uint next_serial;

static void report_failure(struct span name, const char *why) {
    agent.classes_failed++;
    if (agent.settings.print_analysis_failure)
        output_line("left %.*s unchanged: %s", SPAN_ARGS(name), why);
}

static void report_call(const struct classfile *class, const struct call *call, const char *verb) {
    output_line("%s %.*s.values() in %.*s.%.*s, line %u: %s", verb, SPAN_ARGS(call->callee.owner),
                SPAN_ARGS(class->name), SPAN_ARGS(call->method->name),
                classfile_line(class, call->method, call->pc), reason_text(call->verdict.reason));
}

static void report_calls(const struct classfile *class, const struct calls *calls) {
    const struct method *last_failed = NULL;
    for (const struct call *call = calls->items; call < calls->items + calls->count; call++) {
        bool shared = call_is_shareable(call);
        atomic_fetch_add(shared ? &agent.calls_rewritten : &agent.calls_kept, 1);
        if (shared && agent.settings.print_optimization)
            report_call(class, call, "rewrote");
        if (!reason_is_failure(call->verdict.reason) || call->method == last_failed)
            continue;
        last_failed = call->method;
        if (agent.settings.print_analysis_failure)
            report_call(class, call, "kept");
    }
    agent.classes_failed += last_failed != NULL;
}

// The JVM then finds the holder without asking the loader, and puts it in the caller's module.
static bool define_holder(JNIEnv *jni, jobject loader, const struct generated *generated) {
    static const JNINativeMethod link = {HOLDER_LINK_NAME, HOLDER_LINK_TYPE, (void *)link_holder};
    jclass holder = (*jni)->DefineClass(jni, (const char *)generated->name.data, loader,
                                        (const jbyte *)generated->bytes.data, (jsize)generated->bytes.size);
    bool defined = holder && !(*jni)->RegisterNatives(jni, holder, &link, 1);
    if (!defined)
        (*jni)->ExceptionClear(jni);
    else if (agent.settings.dump_classes)
        output_class(buffer_span(&generated->name), buffer_span(&generated->bytes));
    (*jni)->DeleteLocalRef(jni, holder);
    return defined;
}

static bool install(JNIEnv *jni, jobject loader, const struct classfile *class,
                    const struct rewritten *rewritten, jint *new_size, unsigned char **new_data) {
    for (size_t i = 0; i < rewritten->generated_count; i++)
        if (!define_holder(jni, loader, &rewritten->generated[i]))
            return false;
    unsigned char *copy;
    if ((*agent.jvmti)->Allocate(agent.jvmti, (jlong)rewritten->class.size, &copy))
        return false;
    *new_data = memcpy(copy, rewritten->class.data, rewritten->class.size);
    *new_size = (jint)rewritten->class.size;
    agent.classes_rewritten++;
    if (agent.settings.dump_classes)
        output_class(class->name, buffer_span(&rewritten->class));
    return true;
}

// Linking runs the boot loader's classes, so they cannot themselves depend on it. In the platform
// loader, binding a holder's native methods would make the JVM print a warning.
static bool belongs_to_jdk(JNIEnv *jni, jobject loader) {
    char *name;
    if (!loader ||
        (*agent.jvmti)->GetClassSignature(agent.jvmti, (*jni)->GetObjectClass(jni, loader), &name, NULL))
        return true;
    bool is_platform = !strcmp(name, "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;");
    (*agent.jvmti)->Deallocate(agent.jvmti, (unsigned char *)name);
    return is_platform;
}

static void optimize(JNIEnv *jni, jobject loader, const struct classfile *class, jint *new_size,
                     unsigned char **new_data) {
    struct calls calls = calls_find(class);
    if (!calls.count)
        return;
    for (struct call *call = calls.items; call < calls.items + calls.count; call++)
        if (settings_exclude(&agent.settings, call->callee.owner))
            call->verdict = (struct verdict){.reason = REASON_EXCLUDED};
    struct rewrite_options options = {
        .for_agent = true, .warm_up = agent.settings.warm_up, .serial = next_serial++};
    struct rewritten rewritten;
    if (rewrite_class(class, &calls, options, &rewritten) &&
        !install(jni, loader, class, &rewritten, new_size, new_data))
        report_failure(class->name, "its loader refused the generated class");
    else
        report_calls(class, &calls);
    rewritten_free(&rewritten);
    calls_free(&calls);
}

void JNICALL hook_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                        jobject domain, jint size, const unsigned char *data, jint *new_size,
                        unsigned char **new_data) {
    (void)jvmti, (void)domain;
    // A retransformation starts from the bytes as they were before this hook, and they are left so.
    if (redefined) {
        link_revoke(jni, redefined);
        return;
    }
    struct span bytes = {data, size};
    if (!loader || (name && settings_exclude(&agent.settings, span_of(name))) || !calls_may_be_in(bytes) ||
        belongs_to_jdk(jni, loader))
        return;
    struct classfile class;
    enum classfile_status status = classfile_read(&class, bytes);
    if (status != CLASSFILE_OK)
        report_failure(span_of(name ? name : "a class"), classfile_status_text(status));
    else if (name || !settings_exclude(&agent.settings, class.name))
        optimize(jni, loader, &class, new_size, new_data);
    classfile_free(&class);
}
