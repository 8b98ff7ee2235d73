#include "report/merge.h"

#include <string.h>

typedef struct {
    uint32_t parent, function; // together they identify it
    uint32_t plugin;
    uint32_t size; // of its subtree
    double total[REPORT_SIDES], self[REPORT_SIDES];
} joined_node;

typedef struct {
    GStringChunk *texts;
    GArray *functions;
    GPtrArray *plugins;
    GHashTable *function_numbers, *plugin_numbers;
    joined_node *nodes; // callers before callees; never moved, since `known_nodes` points into it
    uint32_t node_count;
    GHashTable *known_nodes;
} joiner;

static guint hash_node(gconstpointer key) {
    const joined_node *node = key;
    return node->parent * 0x9e3779b1u + node->function;
}

static gboolean same_node(gconstpointer first, gconstpointer second) {
    const joined_node *a = first, *b = second;
    return a->parent == b->parent && a->function == b->function;
}

// Numbers keys from 0 in the order that they come. Takes the key.
static uint32_t number_of(GHashTable *numbers, char *key) {
    void *number = GUINT_TO_POINTER(g_hash_table_size(numbers));
    void *known;
    if (g_hash_table_lookup_extended(numbers, key, NULL, &known))
        number = known;
    g_hash_table_insert(numbers, key, number);
    return GPOINTER_TO_UINT(number);
}

// Leaves out what differs from run to run: a thread pool's size, a Java lambda's number and address.
static char *lasting_name(spark_function *function) {
    const char *name = function->name;
    const char *pool = function->is_thread ? g_strrstr(name, " (x") : NULL;
    if (pool && !strcmp(pool + 3 + strspn(pool + 3, "0123456789"), ")"))
        return g_strndup(name, pool - name);
    const char *lambda = g_strstr_len(name, function->module_length, "$$Lambda");
    if (!lambda)
        return g_strdup(name);
    const char *method = name + function->module_length;
    function->module_length = lambda - name + strlen("$$Lambda");
    return g_strdup_printf("%.*s%s", (int)function->module_length, name, method);
}

static uint32_t join_function(joiner *joined, spark_function function) {
    g_autofree char *name = lasting_name(&function);
    // Printable text has no line break.
    char *key = g_strconcat(function.is_thread ? "\n" : "", name, "\n", function.parameters, NULL);
    uint32_t number = number_of(joined->function_numbers, key);
    if (number == joined->functions->len) {
        if (strcmp(name, function.name) != 0)
            function.name = function.label = g_string_chunk_insert(joined->texts, name);
        g_array_append_val(joined->functions, function);
    }
    return number;
}

static uint32_t join_plugin(joiner *joined, char *name) {
    uint32_t number = number_of(joined->plugin_numbers, g_strdup(name));
    if (number == joined->plugins->len)
        g_ptr_array_add(joined->plugins, name);
    return number;
}

static joined_node *join_node(joiner *joined, uint32_t parent, uint32_t function) {
    joined_node *fresh = &joined->nodes[joined->node_count];
    *fresh = (joined_node){.parent = parent, .function = function, .plugin = SPARK_NONE, .size = 1};
    joined_node *known = g_hash_table_lookup(joined->known_nodes, fresh);
    if (known)
        return known;
    g_hash_table_add(joined->known_nodes, fresh);
    joined->node_count++;
    return fresh;
}

static void join_side(joiner *joined, const spark_tree *tree, int side, double divisor) {
    g_autofree uint32_t *functions = g_new(uint32_t, tree->function_count);
    g_autofree uint32_t *plugins = g_new(uint32_t, tree->plugins->len);
    g_autofree uint32_t *path = g_new(uint32_t, SPARK_MAX_DEPTH + 1);
    for (uint32_t i = 0; i < tree->function_count; i++)
        functions[i] = join_function(joined, tree->functions[i]);
    for (guint i = 0; i < tree->plugins->len; i++)
        plugins[i] = join_plugin(joined, tree->plugins->pdata[i]);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const spark_node *node = &tree->nodes[i];
        uint32_t parent = node->depth ? path[node->depth - 1] : SPARK_NONE;
        joined_node *shared = join_node(joined, parent, functions[node->function]);
        path[node->depth] = shared - joined->nodes;
        shared->total[side] += node->total / divisor;
        shared->self[side] += node->self / divisor;
        if (node->plugin != SPARK_NONE)
            shared->plugin = plugins[node->plugin];
    }
}

// Puts the nodes in depth-first order: each takes the next free stretch of its caller's subtree.
static void lay_out(joiner *joined, spark_tree trees[REPORT_SIDES]) {
    for (uint32_t i = joined->node_count; i--;)
        if (joined->nodes[i].parent != SPARK_NONE)
            joined->nodes[joined->nodes[i].parent].size += joined->nodes[i].size;
    g_autofree uint32_t *places = g_new(uint32_t, joined->node_count);
    uint32_t next_root = 0;
    for (uint32_t i = 0; i < joined->node_count; i++) {
        const joined_node *node = &joined->nodes[i];
        uint32_t parent = node->parent == SPARK_NONE ? SPARK_NONE : places[node->parent];
        // A caller's `end` grows as its callees are placed.
        uint32_t place = places[i] = parent == SPARK_NONE ? next_root : trees[0].nodes[parent].end;
        for (int side = 0; side < REPORT_SIDES; side++) {
            spark_tree *tree = &trees[side];
            tree->nodes[place] = (spark_node){
                .total = node->total[side],
                .self = node->self[side],
                .parent = parent,
                .end = place + 1,
                .depth = parent == SPARK_NONE ? 0 : tree->nodes[parent].depth + 1,
                .function = node->function,
                .plugin = node->plugin,
            };
            *(parent == SPARK_NONE ? &next_root : &tree->nodes[parent].end) = place + node->size;
            tree->total += parent == SPARK_NONE ? node->total[side] : 0;
        }
    }
}

void report_merge(report_diff *diff, const spark_tree *const sides[REPORT_SIDES],
                  const double divisors[REPORT_SIDES]) {
    joiner joined = {
        .texts = diff->texts,
        .functions = g_array_new(false, false, sizeof(spark_function)),
        .plugins = g_ptr_array_new(),
        .function_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .plugin_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .nodes = g_new(joined_node, sides[REPORT_BEFORE]->node_count + sides[REPORT_AFTER]->node_count),
        .known_nodes = g_hash_table_new(hash_node, same_node),
    };
    for (int side = 0; side < REPORT_SIDES; side++)
        join_side(&joined, sides[side], side, divisors[side]);
    g_hash_table_unref(joined.known_nodes);
    g_hash_table_unref(joined.function_numbers);
    g_hash_table_unref(joined.plugin_numbers);

    spark_tree shape = {.node_count = joined.node_count, .function_count = joined.functions->len};
    shape.plugins = joined.plugins;
    shape.functions = (spark_function *)g_array_free(joined.functions, false);
    spark_tree_label(&shape, diff->texts);
    for (int side = 0; side < REPORT_SIDES; side++) {
        diff->trees[side] = shape;
        diff->trees[side].nodes = g_new0(spark_node, joined.node_count);
    }
    lay_out(&joined, diff->trees);
    g_free(joined.nodes);
}
