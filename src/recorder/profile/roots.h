// Which threads a profile keeps, and under which root each is shown.
#pragma once

#include "recorder/profile/options.h"

#define TICK_THREAD_LABEL "Server thread"

enum {
    ROOT_NOT_SELECTED = UINT32_MAX
};

typedef struct root_table root_table;

// `options` must outlive it.
root_table *roots_new(const profile_options *options);
root_table *roots_copy(const root_table *source, const profile_options *options);
void roots_free(root_table *table);

// Call it once for each thread and name. `name` is valid UTF-8.
uint32_t roots_assign(root_table *table, uint32_t thread, const char *name, bool is_tick_thread);
// A root with exactly this label.
uint32_t roots_labelled(root_table *table, const char *label);
char *roots_label(const root_table *table, uint32_t number);

bool roots_have_selected_any(const root_table *table);
// The names of threads that were not selected, for a message.
char *roots_passed_over(const root_table *table);
