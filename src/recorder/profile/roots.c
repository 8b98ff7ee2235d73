#include "recorder/profile/roots.h"

#include <string.h>

enum {
    MAX_ROOTS = 2000,
    MAX_NAMES_LISTED = 30
};

typedef struct {
    char *name;
    uint32_t threads, first_thread;
    bool shows_count;
} root;

struct root_table {
    const profile_options *options;
    GArray *roots;
    GHashTable *by_key; // to the root's number plus one
    GPtrArray *passed_over;
};

static void clear_root(void *item) {
    g_free(((root *)item)->name);
}

root_table *roots_new(const profile_options *options) {
    root_table *table = g_new(root_table, 1);
    *table = (root_table){options, g_array_new(false, false, sizeof(root)),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(table->roots, clear_root);
    return table;
}

root_table *roots_copy(const root_table *source, const profile_options *options) {
    root_table *table = roots_new(options);
    g_array_append_vals(table->roots, source->roots->data, source->roots->len);
    for (unsigned i = 0; i < table->roots->len; i++)
        g_array_index(table->roots, root, i).name = g_strdup(g_array_index(source->roots, root, i).name);
    return table;
}

void roots_free(root_table *table) {
    g_array_unref(table->roots);
    g_hash_table_unref(table->by_key);
    g_ptr_array_unref(table->passed_over);
    g_free(table);
}

static uint32_t find_or_add(root_table *table, const char *name, bool shows_count) {
    g_autofree char *key = g_strconcat(shows_count ? "+" : "=", name, NULL);
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(table->by_key, key));
    if (found)
        return found - 1;
    if (table->roots->len >= MAX_ROOTS && strcmp(key, "+Other threads") != 0)
        return find_or_add(table, "Other threads", true);
    root added = {.name = g_strdup(name), .shows_count = shows_count};
    g_array_append_val(table->roots, added);
    g_hash_table_insert(table->by_key, g_steal_pointer(&key), GUINT_TO_POINTER(table->roots->len));
    return table->roots->len - 1;
}

uint32_t roots_labelled(root_table *table, const char *label) {
    return find_or_add(table, label, false);
}

// "Worker-3" and "Worker #12" are in the pool "Worker", by spark's rule. NULL for other names.
static char *pool_of(const char *name) {
    size_t end = strlen(name), digits = end;
    while (digits && g_ascii_isdigit(name[digits - 1]))
        digits--;
    size_t stem = digits;
    while (stem && strchr("-# ", name[stem - 1]))
        stem--;
    return digits < end && stem < digits && stem ? g_strstrip(g_strndup(name, stem)) : NULL;
}

static uint32_t root_for(root_table *table, uint32_t thread, const char *name) {
    thread_grouping grouping = options_grouping(table->options);
    if (grouping == GROUP_AS_ONE)
        return find_or_add(table, "All", true);
    g_autofree char *pool = grouping == GROUP_BY_POOL ? pool_of(name) : NULL;
    if (pool)
        return find_or_add(table, pool, true);
    uint32_t number = find_or_add(table, name, false);
    const root *shared = &g_array_index(table->roots, root, number);
    // Native threads often bear their process's name, so '*' tells them apart by id.
    if (!options_select_all_threads(table->options) || !shared->threads || shared->first_thread == thread)
        return number;
    g_autofree char *label = g_strdup_printf("%s (#%u)", name, thread);
    return find_or_add(table, label, false);
}

uint32_t roots_assign(root_table *table, uint32_t thread, const char *name, bool is_tick_thread) {
    const profile_options *options = table->options;
    bool by_own_name = !options->only_tick_thread && options_select_thread(options, name);
    bool by_label = is_tick_thread && options_select_thread(options, TICK_THREAD_LABEL);
    if (!by_own_name && !by_label) {
        if (table->passed_over->len <= MAX_NAMES_LISTED &&
            !g_ptr_array_find_with_equal_func(table->passed_over, name, g_str_equal, NULL))
            g_ptr_array_add(table->passed_over, g_strdup(name));
        return ROOT_NOT_SELECTED;
    }
    bool shows_label = is_tick_thread && (!by_own_name || options->labels_tick_thread);
    uint32_t number = root_for(table, thread, shows_label ? TICK_THREAD_LABEL : name);
    root *chosen = &g_array_index(table->roots, root, number);
    if (!chosen->threads++)
        chosen->first_thread = thread;
    return number;
}

char *roots_label(const root_table *table, uint32_t number) {
    const root *item = &g_array_index(table->roots, root, number);
    return item->shows_count ? g_strdup_printf("%s (x%u)", item->name, item->threads) : g_strdup(item->name);
}

bool roots_have_selected_any(const root_table *table) {
    return table->roots->len > 0;
}

char *roots_passed_over(const root_table *table) {
    GString *names = g_string_new(NULL);
    for (unsigned i = 0; i < table->passed_over->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               i < MAX_NAMES_LISTED ? (char *)table->passed_over->pdata[i] : "and more");
    return g_string_free(names, false);
}
