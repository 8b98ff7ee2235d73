// Writes a profile in spark's format, as a stream: the file is never whole in memory.
#pragma once

#include "recorder/profile/profile.h"
#include "spark/spark.pb-c.h"

typedef struct {
    double lightest;                   // nodes that weigh less are folded into their parents
    Spark__SocketChannelInfo *channel; // for the live viewer, or NULL
} export_options;

void profile_export(const profile *content, const export_options *options, ProtobufCBuffer *out);

// Replaces the file in one step.
bool profile_save(const profile *content, const char *path, GError **error);

typedef void export_writer(const void *content, ProtobufCBuffer *out);
// Likewise, with what `write` appends.
bool export_save(const char *path, export_writer *write, const void *content, GError **error);

// The least `lightest` that brings the profile's calls within so many bytes.
double export_lightest_within(const profile *content, size_t bytes);

// A function without a name may borrow its callers'. profile_export begins with this.
void export_update_names(const profile *content);
// Everything but the threads.
void export_description(const profile *content, const bool *is_shown, Spark__SocketChannelInfo *channel,
                        ProtobufCBuffer *out);
// The threads alone. `is_shown` gets a true for each frame that was written.
void export_threads(const profile *content, double lightest, bool *is_shown, ProtobufCBuffer *out);
