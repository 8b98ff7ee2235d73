// What the agent prints when the JVM exits.
#include "enums/agent/agent.h"
#include "enums/agent/getter.h"
#include "enums/agent/live_class.h"
#include "enums/agent/output.h"

#include <stdlib.h>

enum {
    LARGEST_SHOWN = 10
};

struct saving {
    // Weak, so the counts of unloaded classes are lost.
    jweak getter;
    char *caller, *enum_class;
    jlong array_size, copies;
    struct saving *next;
};

static struct saving *_Atomic savings;

void summary_watch(JNIEnv *jni, jobject getter, jobject copy, jclass caller, jclass enum_class) {
    struct saving *saving = calloc(1, sizeof *saving);
    if (!saving)
        return;
    saving->getter = (*jni)->NewWeakGlobalRef(jni, getter);
    saving->caller = live_class_name(caller);
    saving->enum_class = live_class_name(enum_class);
    (*agent.jvmti)->GetObjectSize(agent.jvmti, copy, &saving->array_size);
    while (!atomic_compare_exchange_weak(&savings, &saving->next, saving))
        continue;
}

static double megabytes(const struct saving *saving) {
    return (double)saving->copies * (double)saving->array_size / 1e6;
}

static void print_largest(struct saving *all) {
    for (int shown = 0; all && shown < LARGEST_SHOWN; shown++) {
        struct saving *largest = all;
        for (struct saving *saving = all; saving; saving = saving->next)
            largest = megabytes(saving) > megabytes(largest) ? saving : largest;
        if (!largest->copies || !largest->caller || !largest->enum_class)
            return;
        output_line("%10.1f MB  %s.values() in %s", megabytes(largest), largest->enum_class, largest->caller);
        largest->copies = 0;
    }
}

static void print_savings(JNIEnv *jni) {
    struct saving *all = savings;
    double copies = 0, total = 0;
    for (struct saving *saving = all; saving; saving = saving->next) {
        jobject getter = (*jni)->NewLocalRef(jni, saving->getter);
        saving->copies = getter ? getter_reads(jni, getter) : 0;
        (*jni)->DeleteLocalRef(jni, getter);
        copies += (double)saving->copies;
        total += megabytes(saving);
    }
    output_line("saved at least %.0f copies, %.1f MB of allocation", copies, total);
    print_largest(all);
}

void JNICALL summary_print(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    const struct settings *settings = &agent.settings;
    for (const struct exclusion *exclusion = settings->exclusions; exclusion; exclusion = exclusion->next)
        if (!exclusion->matched)
            output_line("exclude has '%s', but no package or class of that name was loaded", exclusion->name);
    if (settings->print_summary || settings->print_optimization)
        output_line("calls rewritten: %u, in %u classes; calls kept: %u; classes that failed: %u; "
                    "arrays shared: %u, refused: %u",
                    agent.calls_rewritten, agent.classes_rewritten, agent.calls_kept, agent.classes_failed,
                    agent.links_made, agent.links_refused);
    if (settings->count_savings)
        print_savings(jni);
    else if (settings->print_summary)
        output_line("to see the memory saved, set countSavings = true in " SETTINGS_FILE);
}
