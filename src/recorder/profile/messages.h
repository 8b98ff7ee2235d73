// Builds protobuf-c messages in a pool that frees them all at once.
#pragma once

#include "recorder/basics.h"
#include "spark/spark.pb-c.h"

typedef GPtrArray message_pool;
#define message_pool_new() g_ptr_array_new_with_free_func(g_free)

// The pool takes a block from g_malloc, and returns it.
void *pool_take(message_pool *pool, void *block);

// Adds a new message to a repeated field or map of `parent`, and returns it.
void *pool_append(message_pool *pool, void *parent, const char *name);
// Gives `parent` a new message in this field, and returns it.
void *pool_child(message_pool *pool, void *parent, const char *name);
// Adds to a map from text to text. Both are copied.
void pool_put_text(message_pool *pool, void *parent, const char *field, const char *key, const char *value);
