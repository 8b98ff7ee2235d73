// Reads any spark profile: flat or nested, gzipped or not. The file is untrusted.
#pragma once

#include "spark/read_wire.h"
#include "spark/spark.pb-c.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define SPARK_READ_ERROR g_quark_from_static_string("spark-read")
#define SPARK_NONE UINT32_MAX

enum {
    SPARK_MAX_FILE_BYTES = 1 << 30, // after decompression
    SPARK_MAX_METADATA_BYTES = 256 << 20,
    SPARK_MAX_NODES = 16 * 1000 * 1000,
    SPARK_MAX_FUNCTIONS = 2 * 1000 * 1000,
    SPARK_MAX_DEPTH = 4096,
    SPARK_MAX_WINDOWS = 100 * 1000,
};

// A function, or a thread. Its texts have been through spark_printable.
typedef struct {
    const char *name;       // as the spark viewer shows it: "libc.malloc"
    const char *parameters; // "(int)", or ""
    const char *label;      // the name, with the parameters where overloads need them
    uint32_t module_length; // how much of the name is the module or class
    bool is_thread;
} spark_function;

// Nodes are in depth-first order, so a node's descendants are those after it and before `end`.
// Threads are the roots. Nodes that weigh nothing are left out.
typedef struct {
    double total; // milliseconds or bytes, with callees
    double self;
    uint32_t parent; // SPARK_NONE for a thread
    uint32_t end;
    uint32_t depth;
    uint32_t function;
    uint32_t plugin; // or SPARK_NONE
    uint32_t offset; // of its message in the file
} spark_node;

typedef struct {
    spark_node *nodes;
    uint32_t node_count;
    spark_function *functions;
    uint32_t function_count;
    GPtrArray *plugins; // printable names
    double total;
} spark_tree;

typedef struct {
    Spark__SamplerData *data; // everything but the threads; its texts are raw, and metadata is not NULL
    spark_tree tree;
    uint32_t window_count; // at least 1

    GBytes *bytes; // only spark_file_message and spark_file_window_weights need them
    GStringChunk *texts;
    GPtrArray *data_blocks;
} spark_file;

spark_file *spark_file_read(const char *path, GError **error);
spark_file *spark_file_parse(GBytes *bytes, GError **error);
void spark_file_free(spark_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spark_file, spark_file_free)

// An entry of the metadata's extras. NULL when absent, very long or not JSON; jansson's getters accept that.
json_t *spark_file_extra(const spark_file *file, const char *key);

// Writes the node's weight in each window and returns how many it has: at most the file's
// window_count. It weighs nothing in the rest.
uint32_t spark_file_window_weights(const spark_file *file, const spark_node *node, double *weights);

// The node's encoded fields, or for NULL the profile's.
wire_span spark_file_message(const spark_file *file, const spark_node *node);

// For a function known only by address, as in "game.0x116d770 [a guess]": what follows the address. Else
// NULL.
const char *spark_function_address(const spark_function *function, uint64_t *address);

// Adds the parameters to the labels of functions that share a name. A file's tree comes labelled.
void spark_tree_label(spark_tree *tree, GStringChunk *texts);

// Appends text from a profile as one line of valid UTF-8 that cannot drive a terminal or reorder the
// text around it. A length of -1 means up to the terminator.
void spark_append_printable(GString *out, const char *text, gssize length);
char *spark_printable(const char *text);
