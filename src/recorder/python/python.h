// Keeps the names that the probe has sent, and merges a sample's Python frames into its native ones.
#pragma once

#include "recorder/profile/frames.h"

typedef struct python_names python_names;

// `frames` must outlive it.
python_names *python_names_new(frame_table *frames);
void python_names_free(python_names *names);

// For the three kinds of Python record. False when it is damaged.
bool python_take_record(python_names *names, const record_header *record, size_t size);

// For a sample with Python frames: `count` native addresses, then those. Fills `out`, outermost first,
// and returns how many there are, or 0 if the sample is damaged.
unsigned python_merge(python_names *names, uint32_t flags, const uint64_t *words, unsigned count,
                      bool is_allocation, uint32_t *out);

// A sentence on why Python frames are missing, or NULL. `names` may be NULL.
char *python_explain(const python_names *names);
