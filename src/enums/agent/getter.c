#include "enums/agent/getter.h"

#include "enums/agent/agent.h"
#include "enums/agent/output.h"
#include "enums/agent/system.h"
#include "enums/rewrite/holder.h"

#define GETTER "java/lang/invoke/TickwiseGetter"
#define FIELD "Ljava/lang/reflect/Field;"
#define CONSTRUCTOR_TYPE "(" OBJECT FIELD ")V"
#define STILL_SHARES "compiled code may still share the array of a redefined class"

struct unsafe {
    const char *class, *type, *getter_type, *read;
};

#define UNSAFE(class, read) ((struct unsafe){class, "L" class ";", "()L" class ";", read})

// `class` is NULL if the JVM refused it.
static struct {
    jclass class;
    jmethodID constructor, apply;
    jfieldID careful, cut, reads;
} getters;

// How much longer redefinitions wait for compiled code to be discarded.
static atomic_int patience_ms = 1000;

static struct unsafe this_jdks_unsafe(void) {
    jint version = 0;
    (*agent.jvmti)->GetVersionNumber(agent.jvmti, &version);
    int jdk = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    return jdk < 9    ? UNSAFE("sun/misc/Unsafe", "getObject")
           : jdk < 13 ? UNSAFE("jdk/internal/misc/Unsafe", "getObject")
                      : UNSAFE("jdk/internal/misc/Unsafe", "getReference");
}

static void emit_own_field(struct class_writer *w, const char *name, const char *type) {
    emit(w, OP_ALOAD_0);
    emit_member(w, OP_GETFIELD, NULL, name, type);
}

static void emit_locate(struct class_writer *w, struct unsafe unsafe, const char *method,
                        const char *method_type, const char *field, const char *type) {
    writer_add_field(w, ACC_PRIVATE | ACC_FINAL, field, type);
    emit(w, OP_ALOAD_0);
    emit_member(w, OP_GETSTATIC, NULL, "unsafe", unsafe.type);
    emit(w, OP_ALOAD_2);
    emit_member(w, OP_INVOKEVIRTUAL, unsafe.class, method, method_type);
    emit_member(w, OP_PUTFIELD, NULL, field, type);
}

static void write_initializers(struct class_writer *w, struct unsafe unsafe) {
    writer_add_field(w, ACC_PRIVATE | ACC_STATIC | ACC_FINAL, "unsafe", unsafe.type);
    emit_member(w, OP_INVOKESTATIC, unsafe.class, "getUnsafe", unsafe.getter_type);
    emit_member(w, OP_PUTSTATIC, NULL, "unsafe", unsafe.type);
    emit(w, OP_RETURN);
    writer_end_method(w, ACC_STATIC, "<clinit>", "()V", 0);

    writer_add_field(w, ACC_PRIVATE | ACC_FINAL, "caller", OBJECT);
    emit(w, OP_ALOAD_0);
    emit_member(w, OP_INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    emit(w, OP_ALOAD_0);
    emit(w, OP_ALOAD_1);
    emit_member(w, OP_PUTFIELD, NULL, "caller", OBJECT);
    emit_locate(w, unsafe, "staticFieldBase", "(" FIELD ")" OBJECT, "base", OBJECT);
    emit_locate(w, unsafe, "staticFieldOffset", "(" FIELD ")J", "offset", "J");
    emit(w, OP_RETURN);
    writer_end_method(w, ACC_PRIVATE, "<init>", CONSTRUCTOR_TYPE, 3);
}

// It is apart from apply, so that each is short enough to be inlined anywhere.
static void write_read(struct class_writer *w, struct unsafe unsafe) {
    writer_add_field(w, ACC_PRIVATE, "reads", "J");
    if (agent.settings.count_savings) {
        emit(w, OP_ALOAD_0);
        emit_own_field(w, "reads", "J");
        emit(w, OP_LCONST_1);
        emit(w, OP_LADD);
        emit_member(w, OP_PUTFIELD, NULL, "reads", "J");
    }
    emit_member(w, OP_GETSTATIC, NULL, "unsafe", unsafe.type);
    emit_own_field(w, "base", OBJECT);
    emit_own_field(w, "offset", "J");
    emit_member(w, OP_INVOKEVIRTUAL, unsafe.class, unsafe.read, "(" OBJECT "J)" OBJECT);
    emit(w, OP_ARETURN);
    writer_end_method(w, ACC_PRIVATE, "read", "()" OBJECT, 1);
}

static void write_apply(struct class_writer *w) {
    writer_add_field(w, ACC_PRIVATE | ACC_STATIC | ACC_FINAL, "careful", "Z");
    writer_add_field(w, ACC_PRIVATE | ACC_VOLATILE, "cut", "Z");
    size_t refusals[2];
    emit(w, OP_ALOAD_1);
    emit_own_field(w, "caller", OBJECT);
    refusals[0] = emit_jump(w, OP_IF_ACMPNE);
    emit_member(w, OP_GETSTATIC, NULL, "careful", "Z");
    size_t nothing_is_cut = emit_jump(w, OP_IFEQ);
    emit_own_field(w, "cut", "Z");
    refusals[1] = emit_jump(w, OP_IFNE);
    emit_target(w, &nothing_is_cut, 1);
    emit(w, OP_ALOAD_0);
    emit_member(w, OP_INVOKESPECIAL, NULL, "read", "()" OBJECT);
    emit(w, OP_ARETURN);
    emit_target(w, refusals, 2);
    emit(w, OP_ACONST_NULL);
    emit(w, OP_ARETURN);
    writer_end_method(w, ACC_PUBLIC, "apply", HOLDER_SHARED_TYPE, 2);
}

static jclass define_class(JNIEnv *jni) {
    struct unsafe unsafe = this_jdks_unsafe();
    struct class_writer w = writer_start(SPAN(GETTER));
    w.interface = constant_class(&w.constants, SPAN(HOLDER_GETTER_CLASS));
    write_initializers(&w, unsafe);
    write_read(&w, unsafe);
    write_apply(&w);
    struct buffer bytes = {0};
    writer_finish(&w, ACC_FINAL, SPAN("java/lang/Object"), &bytes);
    jclass class = bytes.failed
                       ? NULL
                       : (*jni)->DefineClass(jni, GETTER, NULL, (const jbyte *)bytes.data, (jsize)bytes.size);
    if (class && agent.settings.dump_classes)
        output_class(SPAN(GETTER), buffer_span(&bytes));
    buffer_free(&bytes);
    return class;
}

static bool find_members(JNIEnv *jni, jclass class) {
    return (getters.constructor = (*jni)->GetMethodID(jni, class, "<init>", CONSTRUCTOR_TYPE)) &&
           (getters.apply = (*jni)->GetMethodID(jni, class, "apply", HOLDER_SHARED_TYPE)) &&
           (getters.careful = (*jni)->GetStaticFieldID(jni, class, "careful", "Z")) &&
           (getters.cut = (*jni)->GetFieldID(jni, class, "cut", "Z")) &&
           (getters.reads = (*jni)->GetFieldID(jni, class, "reads", "J"));
}

bool getter_prepare(JNIEnv *jni) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    static atomic_bool finished;
    if (atomic_flag_test_and_set(&started))
        return finished;
    jclass class = define_class(jni);
    jboolean modifiable = false;
    if (class && find_members(jni, class))
        (*agent.jvmti)->IsModifiableClass(agent.jvmti, class, &modifiable);
    getters.class = modifiable ? (*jni)->NewGlobalRef(jni, class) : NULL;
    (*jni)->ExceptionClear(jni);
    if (!getters.class)
        output_line("this JVM refused the class that reads enums' arrays, so every call goes on copying");
    finished = true;
    return true;
}

jobject getter_new(JNIEnv *jni, jobject caller, jclass enum_class, jfieldID field) {
    jobject reflected = getters.class ? (*jni)->ToReflectedField(jni, enum_class, field, true) : NULL;
    jobject getter =
        reflected ? (*jni)->NewObject(jni, getters.class, getters.constructor, caller, reflected) : NULL;
    if (!getter)
        return NULL;
    // What a first read throws must not reach the program.
    (*jni)->CallObjectMethod(jni, getter, getters.apply, caller);
    return (*jni)->ExceptionCheck(jni) ? NULL : getter;
}

jlong getter_reads(JNIEnv *jni, jobject getter) {
    return (*jni)->GetLongField(jni, getter, getters.reads) - 1;
}

void getter_cut(JNIEnv *jni, jobject getter) {
    (*jni)->SetBooleanField(jni, getter, getters.cut, true);
}

// Retransforming the class discards all code that was compiled with `careful` folded to false.
static void JNICALL discard_compiled_code(jvmtiEnv *jvmti, JNIEnv *jni, void *unused) {
    (void)jni, (void)unused;
    jvmtiError error = (*jvmti)->RetransformClasses(jvmti, 1, &getters.class);
    if (error)
        output_line(STILL_SHARES " (JVMTI error %d)", error);
    patience_ms = 0;
}

static bool start_thread(JNIEnv *jni, jvmtiStartFunction function) {
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    jmethodID constructor = class ? (*jni)->GetMethodID(jni, class, "<init>", "(Ljava/lang/String;)V") : NULL;
    jstring name = constructor ? (*jni)->NewStringUTF(jni, "tickwise") : NULL;
    jthread thread = name ? (*jni)->NewObject(jni, class, constructor, name) : NULL;
    (*jni)->ExceptionClear(jni);
    return thread &&
           !(*agent.jvmti)->RunAgentThread(agent.jvmti, thread, function, NULL, JVMTI_THREAD_NORM_PRIORITY);
}

// The redefinition in progress may include the getters' class, which is then locked until it ends. So
// another thread does the work, and the wait has a limit; such a redefinition discards the code by itself.
void getter_heed_cuts(JNIEnv *jni, jclass redefined) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if ((*jni)->IsSameObject(jni, redefined, getters.class))
        return;
    (*jni)->SetStaticBooleanField(jni, getters.class, getters.careful, true);
    if (!atomic_flag_test_and_set(&started) && !start_thread(jni, discard_compiled_code))
        output_line(STILL_SHARES " (no thread could be started)");
    for (; patience_ms > 0; patience_ms -= 20)
        system_sleep(20);
}
