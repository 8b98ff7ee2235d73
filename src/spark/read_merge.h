// Walks one call tree, or two laid over each other, with callees that have the same key taken as one.
#pragma once

#include "spark/read.h"

// Nodes that are taken as one, in the order of their trees.
typedef struct {
    uint32_t key;
    uint32_t first, count; // in the merger's members
} spark_group;

typedef struct spark_merger spark_merger;

// Embed it as the first member of the walk's own state.
struct spark_merger {
    const spark_tree *trees[2]; // the second may be NULL
    uint32_t (*key_of)(spark_merger *merger, int side, const spark_node *node);
    void (*visit)(spark_merger *merger, spark_group group);
    GArray *members; // the walk's own
};

// Visits the groups of threads, in the order of their keys.
void spark_merge_threads(spark_merger *merger);

// For `visit` to call: visits the groups of the group's callees.
void spark_merge_callees(spark_merger *merger, spark_group group);

// `side` may be NULL.
const spark_node *spark_merge_member(const spark_merger *merger, spark_group group, uint32_t which,
                                     int *side);
