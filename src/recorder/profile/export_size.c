#include "recorder/profile/export.h"

#include <string.h>

// Keys, lengths and the caller's reference.
enum {
    NODE_OVERHEAD = 32
};

typedef struct {
    double total;
    size_t size;
} sized_node;

static int heavier_first(const void *left, const void *right) {
    double a = ((const sized_node *)left)->total, b = ((const sized_node *)right)->total;
    return (a < b) - (a > b);
}

double export_lightest_within(const profile *content, size_t bytes) {
    const call_tree *tree = content->tree;
    g_autofree double *totals = tree_totals(tree);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(sized_node));
    size_t size = 0;
    for (uint32_t node = 1; node < tree->node_count; node++) {
        if (totals[node] <= 0 || tree->nodes[node].parent == TREE_TOP)
            continue;
        const symbol_name *name = frames_name(content->server->frames, tree->nodes[node].frame);
        sized_node each = {totals[node], NODE_OVERHEAD + content->windows.all->len * sizeof(double) +
                                             strlen(name->class_name) + strlen(name->method_name) +
                                             strlen(name->method_desc)};
        g_array_append_val(nodes, each);
        size += each.size;
    }
    if (size <= bytes)
        return 0;
    g_array_sort(nodes, heavier_first);
    const sized_node *next = (sized_node *)nodes->data;
    for (; next->size <= bytes; next++)
        bytes -= next->size;
    // Just above a weight, so that all the nodes that share it go.
    return next->total * (1 + 1e-9);
}
