// A tree of calls with a weight for each node and time window. A node holds only its own weight.
#pragma once

#include "recorder/basics.h"

enum {
    // The parent of the threads' roots. A node's number is always greater than its parent's.
    TREE_TOP = 0,
    TREE_MAX_NODES = 4000000,
};

typedef struct {
    uint32_t parent;
    uint32_t frame; // for a root, the number of its label
} tree_node;

typedef struct {
    double *of_node;
    uint32_t count; // later nodes weigh nothing
} tree_weights;

typedef struct {
    tree_node *nodes;
    uint32_t node_count, node_capacity;
    uint32_t *index; // open addressing over (parent, frame), with twice the nodes' capacity
    GArray *windows; // tree_weights
} call_tree;

call_tree *tree_new(void);
void tree_free(call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call_tree, tree_free)

// Adds the node if it is new. A full tree gives `parent` instead.
uint32_t tree_child(call_tree *tree, uint32_t parent, uint32_t frame);
// The node in `tree` with the same path as `node` in `source`.
uint32_t tree_copy_path(call_tree *tree, const call_tree *source, uint32_t node);

void tree_add(call_tree *tree, uint32_t node, unsigned window, double weight);
double tree_weight(const call_tree *tree, uint32_t node, unsigned window);
// For each node, over all windows, with its callees. The caller frees it.
double *tree_totals(const call_tree *tree);

void tree_clear_weights(call_tree *tree);
void tree_drop_first_window(call_tree *tree);
void tree_merge_window_pairs(call_tree *tree);
// A copy without the nodes that weigh nothing.
call_tree *tree_compacted(const call_tree *tree);
