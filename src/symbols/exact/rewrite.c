// Copies the fields as they are encoded, which keeps those that we do not know and takes less than half
// of the time and memory that decoding them does.
#include "symbols/exact/rewrite.h"

#include "spark/read_merge.h"

typedef struct {
    uint32_t function, line, parent_line;
} place;

typedef struct {
    spark_merger merger;
    const spark_file *file;
    GString *names;      // the new names' fields, side by side, which spares each node some cache misses
    size_t *name_starts; // for each function and then for the end; one that keeps its name has no fields
    uint32_t *namesakes; // for each function, the one that stands for all of its new name
    GHashTable *places;  // place -> key, for nodes that have a line number
    double *weights, *sums;
    GArray *refs; // a stack of uint32_t: the written callees of each node on the current path
    uint32_t written;
    GString *out, *thread, *node, *packed;
    wire_span rest; // of the profile's own fields
} rewriter;

static void put_varint(GString *out, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_bytes(GString *out, unsigned field, const void *bytes, size_t size) {
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, size);
    g_string_append_len(out, bytes, size);
}

// Copies a message's fields, but for those whose bit is set in `omitted`.
static void copy_fields(GString *out, wire_span message, uint32_t omitted) {
    wire_field field;
    for (const uint8_t *tag = message.at; wire_next(&message, &field) == WIRE_OK; tag = message.at)
        if (field.number >= 32 || !(omitted >> field.number & 1))
            g_string_append_len(out, (const char *)tag, message.at - tag);
}

static uint32_t *find_namesakes(const spark_tree *tree, const symbol_name *const *names) {
    uint32_t *namesakes = g_new(uint32_t, tree->function_count);
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < tree->function_count; i++) {
        const spark_function *function = &tree->functions[i];
        char *name = names[i] ? g_strdup_printf("%.*s.%s\n%s", (int)function->module_length, function->name,
                                                names[i]->method_name, names[i]->method_desc)
                              : g_strconcat(function->name, "\n", function->parameters, NULL);
        void *found;
        bool is_known = g_hash_table_lookup_extended(first, name, NULL, &found);
        // Two names that stay can look alike only because they were made printable.
        namesakes[i] = is_known && (names[i] || names[GPOINTER_TO_UINT(found)]) ? GPOINTER_TO_UINT(found) : i;
        if (is_known)
            g_free(name);
        else
            g_hash_table_insert(first, name, GUINT_TO_POINTER(i));
    }
    return namesakes;
}

static size_t *encode_names(const spark_tree *tree, const symbol_name *const *names, GString *out) {
    size_t *starts = g_new0(size_t, tree->function_count + 1);
    for (uint32_t i = 0; i < tree->function_count; starts[++i] = out->len) {
        if (names[i])
            put_bytes(out, SPARK_NODE_METHOD, names[i]->method_name, strlen(names[i]->method_name));
        if (names[i] && *names[i]->method_desc)
            put_bytes(out, SPARK_NODE_DESC, names[i]->method_desc, strlen(names[i]->method_desc));
    }
    return starts;
}

static guint hash_place(const void *key) {
    const place *where = key;
    return (where->function * 31 + where->line) * 0x9e3779b1u + where->parent_line;
}

static gboolean same_place(const void *left, const void *right) {
    return !memcmp(left, right, sizeof(place));
}

static uint32_t key_of(spark_merger *merger, G_GNUC_UNUSED int side, const spark_node *node) {
    rewriter *writer = (rewriter *)merger;
    if (node->parent == SPARK_NONE)
        return node->offset;
    wire_span message = spark_file_message(writer->file, node);
    place where = {writer->namesakes[node->function], (uint32_t)wire_number(message, SPARK_NODE_LINE),
                   (uint32_t)wire_number(message, SPARK_NODE_PARENT_LINE)};
    if (!where.line && !where.parent_line)
        return where.function;
    void *key = g_hash_table_lookup(writer->places, &where);
    if (!key) {
        key = GUINT_TO_POINTER(SPARK_MAX_FUNCTIONS + g_hash_table_size(writer->places));
        g_hash_table_insert(writer->places, g_memdup2(&where, sizeof where), key);
    }
    return GPOINTER_TO_UINT(key);
}

static void put_weights(rewriter *writer, GString *out, unsigned field, spark_group group) {
    uint32_t windows = 0;
    for (uint32_t i = 0; i < group.count; i++) {
        const spark_node *node = spark_merge_member(&writer->merger, group, i, NULL);
        uint32_t count = spark_file_window_weights(writer->file, node, writer->weights);
        for (uint32_t window = 0; window < count; window++)
            writer->sums[window] = writer->weights[window] + (window < windows ? writer->sums[window] : 0);
        windows = MAX(windows, count);
    }
    put_bytes(out, field, writer->sums, windows * sizeof(double));
}

// Takes the callees from `first` on off the stack.
static void put_refs(rewriter *writer, GString *out, unsigned field, uint32_t first) {
    g_string_truncate(writer->packed, 0);
    for (uint32_t i = first; i < writer->refs->len; i++)
        put_varint(writer->packed, g_array_index(writer->refs, uint32_t, i));
    if (writer->packed->len)
        put_bytes(out, field, writer->packed->str, writer->packed->len);
    g_array_set_size(writer->refs, first);
}

static bool is_too_large(const rewriter *writer) {
    return writer->out->len + writer->thread->len > SPARK_MAX_FILE_BYTES;
}

static void write_node(rewriter *writer, spark_group group, const spark_node *node) {
    uint32_t first_ref = writer->refs->len;
    spark_merge_callees(&writer->merger, group);
    size_t name = writer->name_starts[node->function];
    size_t name_size = writer->name_starts[node->function + 1] - name;
    uint32_t omitted =
        1 << SPARK_NODE_TIME | 1 << SPARK_NODE_CHILD | 1 << SPARK_NODE_TIMES | 1 << SPARK_NODE_REFS;
    GString *out = g_string_truncate(writer->node, 0);
    copy_fields(out, spark_file_message(writer->file, node),
                name_size ? omitted | 1 << SPARK_NODE_METHOD | 1 << SPARK_NODE_DESC : omitted);
    g_string_append_len(out, writer->names->str + name, (gssize)name_size);
    put_weights(writer, out, SPARK_NODE_TIMES, group);
    put_refs(writer, out, SPARK_NODE_REFS, first_ref);
    put_bytes(writer->thread, SPARK_THREAD_CHILD, out->str, out->len);
    g_array_append_val(writer->refs, writer->written);
    writer->written++;
}

// Copies the profile's fields up to the one with this content, which it skips.
static void copy_until(rewriter *writer, const uint8_t *content) {
    wire_field field;
    for (const uint8_t *tag = writer->rest.at;
         wire_next(&writer->rest, &field) == WIRE_OK && field.content.at != content; tag = writer->rest.at)
        g_string_append_len(writer->out, (const char *)tag, writer->rest.at - tag);
}

static void write_thread(rewriter *writer, spark_group group, const spark_node *thread) {
    wire_span message = spark_file_message(writer->file, thread);
    copy_until(writer, message.at);
    copy_fields(writer->thread, message,
                1 << SPARK_THREAD_TIME | 1 << SPARK_THREAD_CHILD | 1 << SPARK_THREAD_TIMES |
                    1 << SPARK_THREAD_REFS);
    writer->written = 0;
    spark_merge_callees(&writer->merger, group);
    put_weights(writer, writer->thread, SPARK_THREAD_TIMES, group);
    put_refs(writer, writer->thread, SPARK_THREAD_REFS, 0);
    put_bytes(writer->out, SPARK_THREADS_FIELD, writer->thread->str, writer->thread->len);
    g_string_truncate(writer->thread, 0);
}

static void write_group(spark_merger *merger, spark_group group) {
    const spark_node *first = spark_merge_member(merger, group, 0, NULL);
    if (!is_too_large((rewriter *)merger))
        (first->parent == SPARK_NONE ? write_thread : write_node)((rewriter *)merger, group, first);
}

GString *profile_rewrite(const spark_file *file, const symbol_name *const *names) {
    g_autofree uint32_t *namesakes = find_namesakes(&file->tree, names);
    g_autoptr(GString) encoded = g_string_new(NULL);
    g_autofree size_t *name_starts = encode_names(&file->tree, names, encoded);
    g_autoptr(GHashTable) places = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    g_autofree double *weights = g_new(double, file->window_count), *sums = g_new(double, file->window_count);
    g_autoptr(GArray) refs = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) thread = g_string_new(NULL), node = g_string_new(NULL), packed = g_string_new(NULL);
    rewriter writer = {
        .merger = {{&file->tree, NULL}, key_of, write_group, NULL},
        .file = file,
        .names = encoded,
        .name_starts = name_starts,
        .namesakes = namesakes,
        .places = places,
        .weights = weights,
        .sums = sums,
        .refs = refs,
        .out = g_string_new(NULL),
        .thread = thread,
        .node = node,
        .packed = packed,
        .rest = spark_file_message(file, NULL),
    };
    spark_merge_threads(&writer.merger);
    copy_until(&writer, NULL);
    if (!is_too_large(&writer))
        return writer.out;
    g_string_free(writer.out, true);
    return NULL;
}
