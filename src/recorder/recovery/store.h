// The folders and files under recovery/. Later versions must be able to read them: docs/always-on.md
// gives the layout.
#pragma once

#include "recorder/basics.h"

#include <stdio.h>

// One profile's folder, which no other recorder touches while we hold it.
typedef struct {
    char *path;
    FILE *lock;
    bool was_requested; // or else it is the background profile's
} store_folder;

// A checkpoint. Windows are numbered from the first one of the last whole checkpoint.
typedef struct {
    unsigned number;
    bool is_whole;          // or else it holds only what was added since the one before
    unsigned first_window;  // the first that its description lists
    unsigned weight_window; // where each node's first weight belongs
} store_entry;

store_folder *store_create(const char *data_folder, bool was_requested, GError **error);
// The folders whose recorder is gone.
GPtrArray *store_claim_abandoned(const char *data_folder);
// Counts an attempt to recover the folder, until it is released. Returns how many earlier ones never ended.
unsigned store_count_attempt(store_folder *folder);

// Each lets go of the folder and frees it.
void store_release(store_folder *folder);
void store_remove(store_folder *folder);
// It replaces the one set aside before. Returns where it is now.
char *store_set_aside(store_folder *folder);

char *store_entry_path(const store_folder *folder, const store_entry *entry);
// store_entry, newest first, back to the last whole one.
GArray *store_list(const store_folder *folder);
void store_remove_others(const store_folder *folder, const store_entry *kept);
