#include "report/merge.h"

#include "spark/read_merge.h"

#include <string.h>

typedef struct {
    spark_merger merger;
    report_diff *diff;
    const double *divisors;
    GArray *functions;
    GPtrArray *plugins;
    GHashTable *function_numbers, *plugin_numbers;
    uint32_t *functions_of[REPORT_SIDES], *plugins_of[REPORT_SIDES]; // a side's numbers -> the joined ones
    uint32_t node_count, caller, depth;
} joiner;

// Numbers keys from 0 in the order that they come. Takes the key.
static uint32_t number_of(GHashTable *numbers, char *key) {
    void *number;
    if (g_hash_table_lookup_extended(numbers, key, NULL, &number)) {
        g_free(key);
    } else {
        number = GUINT_TO_POINTER(g_hash_table_size(numbers));
        g_hash_table_insert(numbers, key, number);
    }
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

// The guess after an address depends on what was sampled, so only the address counts. The fuller name is
// shown.
static uint32_t join_function(joiner *joined, spark_function function) {
    uint64_t address;
    const char *guess = spark_function_address(&function, &address);
    g_autofree char *name = guess ? g_strndup(function.name, guess - function.name) : lasting_name(&function);
    // Printable text has no line break.
    char *key = g_strconcat(function.is_thread ? "\n" : "", name, "\n", function.parameters, NULL);
    uint32_t number = number_of(joined->function_numbers, key);
    if (number == joined->functions->len) {
        if (!guess && strcmp(name, function.name) != 0)
            function.name = function.label = g_string_chunk_insert(joined->diff->texts, name);
        g_array_append_val(joined->functions, function);
    } else if (guess && *guess) {
        g_array_index(joined->functions, spark_function, number) = function;
    }
    return number;
}

static uint32_t join_plugin(joiner *joined, char *name) {
    uint32_t number = number_of(joined->plugin_numbers, g_strdup(name));
    if (number == joined->plugins->len)
        g_ptr_array_add(joined->plugins, name);
    return number;
}

static void join_names(joiner *joined, int side) {
    const spark_tree *tree = joined->merger.trees[side];
    joined->functions_of[side] = g_new(uint32_t, tree->function_count);
    joined->plugins_of[side] = g_new(uint32_t, tree->plugins->len);
    for (uint32_t i = 0; i < tree->function_count; i++)
        joined->functions_of[side][i] = join_function(joined, tree->functions[i]);
    for (guint i = 0; i < tree->plugins->len; i++)
        joined->plugins_of[side][i] = join_plugin(joined, tree->plugins->pdata[i]);
}

static uint32_t joined_function(spark_merger *merger, int side, const spark_node *node) {
    return ((joiner *)merger)->functions_of[side][node->function];
}

static void join_nodes(spark_merger *merger, spark_group group) {
    joiner *joined = (joiner *)merger;
    uint32_t place = joined->node_count++;
    spark_node shape = {
        .parent = joined->caller, .depth = joined->depth++, .function = group.key, .plugin = SPARK_NONE};
    joined->caller = place;
    spark_merge_callees(merger, group);
    joined->caller = shape.parent;
    joined->depth--;
    shape.end = joined->node_count;

    double total[REPORT_SIDES] = {0}, self[REPORT_SIDES] = {0};
    for (uint32_t i = 0; i < group.count; i++) {
        int side;
        const spark_node *node = spark_merge_member(merger, group, i, &side);
        total[side] += node->total / joined->divisors[side];
        self[side] += node->self / joined->divisors[side];
        if (node->plugin != SPARK_NONE)
            shape.plugin = joined->plugins_of[side][node->plugin];
    }
    for (int side = 0; side < REPORT_SIDES; side++) {
        spark_tree *tree = &joined->diff->trees[side];
        shape.total = total[side];
        shape.self = self[side];
        tree->nodes[place] = shape;
        tree->total += shape.parent == SPARK_NONE ? total[side] : 0;
    }
}

void report_merge(report_diff *diff, const spark_tree *const sides[REPORT_SIDES],
                  const double divisors[REPORT_SIDES]) {
    joiner joined = {
        .merger = {{sides[REPORT_BEFORE], sides[REPORT_AFTER]}, joined_function, join_nodes, NULL},
        .diff = diff,
        .divisors = divisors,
        .functions = g_array_new(false, false, sizeof(spark_function)),
        .plugins = g_ptr_array_new(),
        .function_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .plugin_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .caller = SPARK_NONE,
    };
    for (int side = 0; side < REPORT_SIDES; side++)
        join_names(&joined, side);
    g_hash_table_unref(joined.function_numbers);
    g_hash_table_unref(joined.plugin_numbers);

    spark_tree shape = {.function_count = joined.functions->len, .plugins = joined.plugins};
    shape.functions = (spark_function *)g_array_free(joined.functions, false);
    spark_tree_label(&shape, diff->texts);
    for (int side = 0; side < REPORT_SIDES; side++) {
        diff->trees[side] = shape;
        diff->trees[side].nodes =
            g_new(spark_node, sides[REPORT_BEFORE]->node_count + sides[REPORT_AFTER]->node_count);
    }
    spark_merge_threads(&joined.merger);
    for (int side = 0; side < REPORT_SIDES; side++) {
        diff->trees[side].node_count = joined.node_count;
        g_free(joined.functions_of[side]);
        g_free(joined.plugins_of[side]);
    }
}
