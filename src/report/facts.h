// What a profile says about itself. Every text here is printable.
#pragma once

#include "spark/read.h"

typedef enum {
    REPORT_TIME,
    REPORT_ALLOCATIONS,
    REPORT_LEAKS
} report_mode;

typedef struct {
    report_mode mode;
    double seconds; // 0 when unknown
    double ticks;   // those that the weights come from; 0 when unknown
    char *title;
    GPtrArray *remarks;    // sentences: the comment, the longest tick, the recorder's notes
    char *counts;          // "Samples taken: 2500, dropped: 3", or ""
    char *executable_hash; // only for comparing; may be NULL
    GArray *longest_ticks; // of double: milliseconds, for each period from the start
    double tick_period;    // milliseconds
} report_facts;

report_facts report_facts_of(const spark_file *file);
void report_facts_clear(report_facts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(report_facts, report_facts_clear)

// "time", "allocation" or "leak".
const char *report_mode_name(report_mode mode);

typedef struct {
    double start; // seconds from the profile's start
    double seconds;
    double ticks;
    double longest_tick; // milliseconds; 0 when unknown
} report_window;

// One for each of the file's windows. Free it with g_free.
report_window *report_windows_of(const spark_file *file);
