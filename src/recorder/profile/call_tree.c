#include "recorder/profile/call_tree.h"

#include <string.h>

static uint32_t *find_slot(const call_tree *tree, uint32_t parent, uint32_t frame) {
    uint32_t mask = 2 * tree->node_capacity - 1;
    uint32_t slot = ((uint64_t)parent << 32 | frame) * 0x9e3779b97f4a7c15 >> 40;
    for (;; slot++) {
        uint32_t node = tree->index[slot & mask];
        if (!node || (tree->nodes[node].parent == parent && tree->nodes[node].frame == frame))
            return &tree->index[slot & mask];
    }
}

static void grow(call_tree *tree) {
    tree->node_capacity *= 2;
    tree->nodes = g_renew(tree_node, tree->nodes, tree->node_capacity);
    g_free(tree->index);
    tree->index = g_new0(uint32_t, 2 * (size_t)tree->node_capacity);
    for (uint32_t node = 1; node < tree->node_count; node++)
        *find_slot(tree, tree->nodes[node].parent, tree->nodes[node].frame) = node;
}

static void clear_window(void *window) {
    g_free(((tree_weights *)window)->of_node);
}

call_tree *tree_new(void) {
    call_tree *tree = g_new0(call_tree, 1);
    tree->node_capacity = 64;
    tree->nodes = g_new(tree_node, tree->node_capacity);
    tree->index = g_new0(uint32_t, 2 * tree->node_capacity);
    tree->nodes[tree->node_count++] = (tree_node){0};
    tree->windows = g_array_new(false, true, sizeof(tree_weights));
    g_array_set_clear_func(tree->windows, clear_window);
    return tree;
}

void tree_free(call_tree *tree) {
    g_array_unref(tree->windows);
    g_free(tree->index);
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t tree_child(call_tree *tree, uint32_t parent, uint32_t frame) {
    if (tree->node_count == tree->node_capacity)
        grow(tree);
    uint32_t *slot = find_slot(tree, parent, frame);
    if (*slot)
        return *slot;
    if (tree->node_count >= TREE_MAX_NODES && parent != TREE_TOP)
        return parent;
    tree->nodes[tree->node_count] = (tree_node){parent, frame};
    return *slot = tree->node_count++;
}

uint32_t tree_copy_path(call_tree *tree, const call_tree *source, uint32_t node) {
    if (node == TREE_TOP)
        return TREE_TOP;
    return tree_child(tree, tree_copy_path(tree, source, source->nodes[node].parent),
                      source->nodes[node].frame);
}

void tree_add(call_tree *tree, uint32_t node, unsigned window, double weight) {
    if (window >= tree->windows->len)
        g_array_set_size(tree->windows, window + 1);
    tree_weights *weights = &g_array_index(tree->windows, tree_weights, window);
    if (node >= weights->count) {
        // Little spare room, since a finished window keeps it for as long as the profile lasts.
        uint32_t count = tree->node_count + tree->node_count / 16;
        weights->of_node = g_renew(double, weights->of_node, count);
        memset(weights->of_node + weights->count, 0, (count - weights->count) * sizeof(double));
        weights->count = count;
    }
    weights->of_node[node] += weight;
}

double tree_weight(const call_tree *tree, uint32_t node, unsigned window) {
    if (window >= tree->windows->len)
        return 0;
    const tree_weights *weights = &g_array_index(tree->windows, tree_weights, window);
    return node < weights->count ? weights->of_node[node] : 0;
}

double *tree_totals(const call_tree *tree) {
    double *totals = g_new0(double, tree->node_count);
    for (unsigned window = 0; window < tree->windows->len; window++)
        for (uint32_t node = 1; node < tree->node_count; node++)
            totals[node] += tree_weight(tree, node, window);
    for (uint32_t node = tree->node_count - 1; node > TREE_TOP; node--)
        totals[tree->nodes[node].parent] += totals[node];
    return totals;
}

void tree_clear_weights(call_tree *tree) {
    g_array_set_size(tree->windows, 0);
}

void tree_drop_first_window(call_tree *tree) {
    if (tree->windows->len)
        g_array_remove_index(tree->windows, 0);
}

void tree_merge_window_pairs(call_tree *tree) {
    for (unsigned window = 0; window + 1 < tree->windows->len; window++) {
        for (uint32_t node = 1; node < tree->node_count; node++)
            if (tree_weight(tree, node, window + 1) > 0)
                tree_add(tree, node, window, tree_weight(tree, node, window + 1));
        g_array_remove_index(tree->windows, window + 1);
    }
}

call_tree *tree_compacted(const call_tree *tree) {
    call_tree *copy = tree_new();
    g_autofree double *totals = tree_totals(tree);
    g_autofree uint32_t *copied = g_new0(uint32_t, tree->node_count);
    for (uint32_t node = 1; node < tree->node_count; node++)
        if (totals[node] > 0)
            copied[node] = tree_child(copy, copied[tree->nodes[node].parent], tree->nodes[node].frame);
    for (unsigned window = 0; window < tree->windows->len; window++)
        for (uint32_t node = 1; node < tree->node_count; node++)
            if (tree_weight(tree, node, window) > 0)
                tree_add(copy, copied[node], window, tree_weight(tree, node, window));
    return copy;
}
