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

// The threads alone. `is_shown` gets a true for each frame that was written.
void export_threads(const profile *content, double lightest, bool *is_shown, ProtobufCBuffer *out);
