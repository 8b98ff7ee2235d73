// Merges callees of one caller that have the same name, and so on down the tree.
#include "symbols/exact/profile.h"

#include <stdlib.h>

typedef struct {
    Spark__StackTraceNode **nodes;
    GArray **callees; // for each node: those of the nodes merged into it
} merger;

static guint hash_node(const void *node) {
    return g_str_hash(((const Spark__StackTraceNode *)node)->method_name);
}

static gboolean same_frame(const void *left, const void *right) {
    const Spark__StackTraceNode *a = left, *b = right;
    return !strcmp(a->class_name, b->class_name) && !strcmp(a->method_name, b->method_name) &&
           !strcmp(a->method_desc, b->method_desc) && a->line_number == b->line_number &&
           a->parent_line_number == b->parent_line_number && a->n_times == b->n_times;
}

static void absorb(merger *tree, int32_t into, int32_t from) {
    Spark__StackTraceNode *kept = tree->nodes[into], *gone = tree->nodes[from];
    for (size_t i = 0; i < kept->n_times; i++)
        kept->times[i] += gone->times[i];
    if (!tree->callees[into])
        tree->callees[into] = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_array_append_vals(tree->callees[into], gone->children_refs, gone->n_children_refs);
}

// Shortens the list to one node for each name.
static void merge_list(merger *tree, int32_t *refs, size_t *count) {
    if (*count < 2)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_node, same_frame);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        void *first;
        if (g_hash_table_lookup_extended(seen, tree->nodes[refs[i]], NULL, &first)) {
            absorb(tree, GPOINTER_TO_INT(first), refs[i]);
        } else {
            g_hash_table_insert(seen, tree->nodes[refs[i]], GINT_TO_POINTER(refs[i]));
            refs[kept++] = refs[i];
        }
    }
    *count = kept;
}

// protobuf-c frees an unpacked message's arrays with the C library.
static void adopt_callees(Spark__StackTraceNode *node, GArray *adopted) {
    g_array_prepend_vals(adopted, node->children_refs, node->n_children_refs);
    free(node->children_refs);
    node->n_children_refs = adopted->len;
    node->children_refs = malloc((adopted->len + 1) * sizeof(int32_t));
    for (size_t i = 0; i < adopted->len; i++)
        node->children_refs[i] = g_array_index(adopted, int32_t, i);
    g_array_unref(adopted);
}

static void renumber(int32_t *refs, size_t count, const int32_t *numbers) {
    for (size_t i = 0; i < count; i++)
        refs[i] = numbers[refs[i]];
}

// Keeps the nodes in `order`, which are all that a caller still refers to.
static void keep_only(Spark__ThreadNode *thread, const GArray *order) {
    g_autofree Spark__StackTraceNode **old = g_memdup2(thread->children, thread->n_children * sizeof(void *));
    g_autofree int32_t *numbers = g_new(int32_t, thread->n_children);
    for (size_t i = 0; i < order->len; i++) {
        numbers[g_array_index(order, int32_t, i)] = i;
        thread->children[i] = g_steal_pointer(&old[g_array_index(order, int32_t, i)]);
    }
    for (size_t i = 0; i < thread->n_children; i++)
        spark__stack_trace_node__free_unpacked(old[i], NULL);
    thread->n_children = order->len;
    renumber(thread->children_refs, thread->n_children_refs, numbers);
    for (size_t i = 0; i < thread->n_children; i++)
        renumber(thread->children[i]->children_refs, thread->children[i]->n_children_refs, numbers);
}

void profile_merge_siblings(Spark__ThreadNode *thread) {
    if (!thread->n_children_refs)
        return; // the older layout, in which nodes hold their callees
    g_autofree GArray **adopted = g_new0(GArray *, thread->n_children);
    merger tree = {thread->children, adopted};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int32_t));
    merge_list(&tree, thread->children_refs, &thread->n_children_refs);
    g_array_append_vals(order, thread->children_refs, thread->n_children_refs);
    for (size_t i = 0; i < order->len; i++) {
        int32_t number = g_array_index(order, int32_t, i);
        Spark__StackTraceNode *node = thread->children[number];
        if (adopted[number])
            adopt_callees(node, adopted[number]);
        merge_list(&tree, node->children_refs, &node->n_children_refs);
        g_array_append_vals(order, node->children_refs, node->n_children_refs);
    }
    keep_only(thread, order);
}
