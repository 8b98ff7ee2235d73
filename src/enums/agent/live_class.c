// Nothing here loads or initializes a class, as reflection and JNI's look-ups would.
#include "enums/agent/live_class.h"

#include "enums/agent/agent.h"
#include "enums/analysis/plain_copy.h"

#define JVMTI(function, ...) (*agent.jvmti)->function(agent.jvmti, __VA_ARGS__)

static void release(const void *memory) {
    JVMTI(Deallocate, (unsigned char *)memory);
}

// Empty for an abstract or native method. The caller releases the data.
static struct span code_of(jmethodID method) {
    jint size;
    unsigned char *code;
    return JVMTI(GetBytecodes, method, &size, &code) ? (struct span){0} : (struct span){code, size};
}

bool live_class_has_code(jclass class, uint64_t code_hash) {
    jint count;
    jmethodID *methods;
    if (JVMTI(GetClassMethods, class, &count, &methods))
        return false;
    for (jint i = 0; i < count; i++) {
        struct span code = code_of(methods[i]);
        code_hash -= code.size ? span_hash(code) : 0;
        release(code.data);
    }
    release(methods);
    return !code_hash;
}

static jmethodID find_values(jclass class, struct span class_name) {
    jint count;
    jmethodID *methods, found = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods))
        return NULL;
    for (jint i = 0; i < count && !found; i++) {
        char *name, *descriptor;
        if (JVMTI(GetMethodName, methods[i], &name, &descriptor, NULL))
            continue;
        if (is_values_signature(class_name, span_of(name), span_of(descriptor)))
            found = methods[i];
        release(name);
        release(descriptor);
    }
    release(methods);
    return found;
}

static jfieldID accept_field(jclass class, struct member wanted) {
    jint count, flags;
    jfieldID *fields;
    jfieldID found = NULL;
    if (JVMTI(GetClassFields, class, &count, &fields))
        return NULL;
    // Compilers put the array after the constants.
    for (jint i = count - 1; i >= 0; i--) {
        char *name, *descriptor;
        if (JVMTI(GetFieldName, class, fields[i], &name, &descriptor, NULL))
            continue;
        bool matches = span_is(wanted.name, name) && span_is(wanted.descriptor, descriptor);
        if (matches && !JVMTI(GetFieldModifiers, class, fields[i], &flags) && plain_copy_accepts_field(flags))
            found = fields[i];
        release(name);
        release(descriptor);
        if (matches)
            break;
    }
    release(fields);
    return found;
}

static jfieldID field_copied_by(jclass class, struct span class_name, jmethodID values) {
    jint flags, count, size;
    unsigned char *constants;
    if (JVMTI(GetMethodModifiers, values, &flags) || JVMTI(GetConstantPool, class, &count, &size, &constants))
        return NULL;
    struct reader in = reader_of((struct span){constants, size});
    struct span code = code_of(values);
    struct pool pool;
    jfieldID field = NULL;
    if (pool_read(&pool, &in, count))
        field = accept_field(class, plain_copy_field(&pool, class_name, flags, code));
    pool_free(&pool);
    release(code.data);
    release(constants);
    return field;
}

static bool is_enum(JNIEnv *jni, jclass class) {
    jclass parent = (*jni)->GetSuperclass(jni, class);
    char *signature;
    jint flags;
    if (!parent || JVMTI(GetClassModifiers, class, &flags) ||
        JVMTI(GetClassSignature, parent, &signature, NULL))
        return false;
    bool extends_enum = !strcmp(signature, "Ljava/lang/Enum;");
    release(signature);
    return extends_enum && (flags & ACC_ENUM);
}

jfieldID live_class_array_field(JNIEnv *jni, jclass class) {
    char *signature;
    if (!is_enum(jni, class) || JVMTI(GetClassSignature, class, &signature, NULL))
        return NULL;
    struct span name = {(const uint8_t *)signature + 1, strlen(signature) - 2};
    jmethodID values = find_values(class, name);
    jfieldID field = values ? field_copied_by(class, name, values) : NULL;
    release(signature);
    return field;
}

bool live_class_is_initialized(jclass class) {
    jint status;
    return !JVMTI(GetClassStatus, class, &status) && (status & JVMTI_CLASS_STATUS_INITIALIZED);
}

char *live_class_name(jclass class) {
    char *name;
    if (JVMTI(GetClassSignature, class, &name, NULL))
        return NULL;
    size_t size = strlen(name) - 2;
    for (size_t i = 0; i < size; i++)
        name[i] = (char)(name[i + 1] == '/' ? '.' : name[i + 1]);
    name[size] = 0;
    return name;
}

uint64_t live_class_name_hash(jclass class) {
    char *name = live_class_name(class);
    uint64_t hash = name ? span_hash(span_of(name)) : 0;
    release(name);
    return hash;
}
