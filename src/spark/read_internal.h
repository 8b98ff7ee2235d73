// What the parts of the reader share.
#pragma once

#include "spark/read.h"

// Sets the error and returns false.
bool spark_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool spark_refuse_wire(GError **error, wire_status status);

// Makes room for `count` elements. Unlike GArray it fails, rather than aborts, when memory runs out.
bool spark_reserve(void *array_address, size_t *capacity, size_t count, size_t element_size, GError **error);

// The file's content, decompressed. Gives up as soon as it cannot be a protobuf message.
GBytes *spark_read_bytes(const char *path, GError **error);

// Fills in the nodes and functions. `threads` holds the address of each ThreadNode's length prefix.
bool spark_read_tree(spark_file *file, const GArray *threads, GError **error);

// A frame as the file spells it. A thread has only a method_name.
typedef struct {
    wire_span class_name;
    wire_span method_name;
    wire_span method_desc;
    int32_t line;
    bool is_thread;
} spark_frame;

// Gives each distinct frame one of the file's functions, and finds its plugin.
typedef struct spark_frames spark_frames;

spark_frames *spark_frames_new(spark_file *file);
bool spark_frames_assign(spark_frames *frames, const spark_frame *frame, spark_node *node, GError **error);
void spark_frames_free(spark_frames *frames);
