// Adds a folder's checkpoints up to the profile that they were taken from.
#pragma once

#include "recorder/profile/export.h"
#include "recorder/recovery/store.h"
#include "spark/read.h"

typedef struct {
    spark_file *newest; // NULL until a checkpoint was read; it describes the whole profile
    unsigned first_window;
    server_facts names;
    profile *sum;
    GHashTable *roots;   // by label, without the number of threads
    GHashTable *unnamed; // frames by address and module
    unsigned damaged;    // files that could not be read
} merged_profile;

merged_profile *merged_new(void);
void merged_free(merged_profile *merged);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(merged_profile, merged_free)

// The newest goes first. Takes the file, which is NULL if it could not be read.
void merged_add(merged_profile *merged, const store_entry *entry, spark_file *file);
bool merged_is_empty(const merged_profile *merged);

// An export_writer.
void merged_write(const void *content, ProtobufCBuffer *out);
