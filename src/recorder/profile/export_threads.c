#include "recorder/profile/export.h"

// Keys of length-delimited fields: SamplerData.threads and ThreadNode.children.
enum {
    THREADS_KEY = 2 << 3 | 2,
    CHILDREN_KEY = 3 << 3 | 2,
    MAX_PREFIX = 11
};

typedef struct {
    const profile *content;
    unsigned window_count;
    uint32_t *first_child, *next_sibling; // of the nodes that have any weight
    double *totals, lightest;
    bool hides_wrappers;
    bool *is_shown;
    ProtobufCBuffer *out; // NULL while measuring

    // Of the thread that is being written.
    size_t size;
    int32_t nodes_written;
    GArray *references; // int32_t: a stack of the children of the nodes on the current path
    GByteArray *packed;
} tree_writer;

static size_t write_prefix(uint8_t *out, uint8_t key, size_t size) {
    size_t length = 0;
    out[length++] = key;
    for (; size >= 0x80; size >>= 7)
        out[length++] = size | 0x80;
    out[length++] = size;
    return length;
}

// The allocating function is the leaf, not the wrapper around malloc that it went through.
static bool wraps_allocator(const symbol_name *name) {
    static const char *const WRAPPERS[] = {"operator new", "operator new[]", "strdup", "strndup", "__strdup",
                                           "__strndup",    "reallocarray",   "wcsdup", NULL};
    return g_strv_contains(WRAPPERS, name->method_name);
}

static void write_node(tree_writer *writer, uint32_t node, double *times, unsigned first_reference) {
    uint32_t frame = writer->content->tree->nodes[node].frame;
    const symbol_name *name = frames_name(writer->content->server->frames, frame);
    Spark__StackTraceNode message = SPARK__STACK_TRACE_NODE__INIT;
    message.class_name = name->class_name;
    message.method_name = name->method_name;
    message.method_desc = name->method_desc;
    frame_lines lines = frames_lines(writer->content->server->frames, frame);
    message.line_number = lines.first;
    message.parent_line_number = lines.in_caller;
    message.n_times = writer->window_count;
    message.times = times;
    message.n_children_refs = writer->references->len - first_reference;
    message.children_refs =
        message.n_children_refs ? &g_array_index(writer->references, int32_t, first_reference) : NULL;

    size_t size = spark__stack_trace_node__get_packed_size(&message);
    g_byte_array_set_size(writer->packed, MAX_PREFIX + size);
    size_t prefix = write_prefix(writer->packed->data, CHILDREN_KEY, size);
    writer->size += prefix + size;
    if (writer->out) {
        spark__stack_trace_node__pack(&message, writer->packed->data + prefix);
        writer->out->append(writer->out, prefix + size, writer->packed->data);
    }
    writer->is_shown[frame] = true;
    g_array_set_size(writer->references, first_reference);
    g_array_append_val(writer->references, writer->nodes_written);
    writer->nodes_written++;
}

static bool is_written(const tree_writer *writer, uint32_t node) {
    const profile *content = writer->content;
    return writer->totals[node] >= writer->lightest &&
           !(writer->hides_wrappers &&
             wraps_allocator(frames_name(content->server->frames, content->tree->nodes[node].frame)));
}

// Writes the node's callees, which come first in the file, and leaves its weights with theirs in `times`.
static void visit(tree_writer *writer, uint32_t node, double *times, bool writes_callees) {
    const unsigned window_count = writer->window_count;
    for (unsigned window = 0; window < window_count; window++)
        times[window] = tree_weight(writer->content->tree, node, window);
    double *of_child = g_newa(double, MAX(writer->window_count, 1));
    for (uint32_t child = writer->first_child[node]; child; child = writer->next_sibling[child]) {
        bool writes = writes_callees && is_written(writer, child);
        unsigned first_reference = writer->references->len;
        visit(writer, child, of_child, writes);
        if (writes)
            write_node(writer, child, of_child, first_reference);
        for (unsigned window = 0; window < window_count; window++)
            times[window] += of_child[window];
    }
}

// A message's fields may come in any order, so the nodes go first and the rest follows.
static void write_thread_fields(tree_writer *writer, uint32_t root, char *label, ProtobufCBuffer *out) {
    writer->out = out;
    writer->size = writer->nodes_written = 0;
    g_array_set_size(writer->references, 0);
    Spark__ThreadNode message = SPARK__THREAD_NODE__INIT;
    message.name = label;
    message.n_times = writer->window_count;
    message.times = g_newa(double, MAX(writer->window_count, 1));
    visit(writer, root, message.times, true);
    message.n_children_refs = writer->references->len;
    message.children_refs = (int32_t *)writer->references->data;
    writer->size += out ? spark__thread_node__pack_to_buffer(&message, out)
                        : spark__thread_node__get_packed_size(&message);
}

static void write_thread(tree_writer *writer, uint32_t root, ProtobufCBuffer *out) {
    g_autofree char *label = roots_label(writer->content->roots, writer->content->tree->nodes[root].frame);
    write_thread_fields(writer, root, label, NULL);
    uint8_t prefix[MAX_PREFIX];
    out->append(out, write_prefix(prefix, THREADS_KEY, writer->size), prefix);
    write_thread_fields(writer, root, label, out);
}

static int heavier_first(const void *left, const void *right, void *totals) {
    double a = ((double *)totals)[*(const uint32_t *)left], b = ((double *)totals)[*(const uint32_t *)right];
    return (a < b) - (a > b);
}

void export_threads(const profile *content, double lightest, bool *is_shown, ProtobufCBuffer *out) {
    const call_tree *tree = content->tree;
    g_autofree double *totals = tree_totals(tree);
    g_autofree uint32_t *first_child = g_new0(uint32_t, tree->node_count);
    g_autofree uint32_t *next_sibling = g_new0(uint32_t, tree->node_count);
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = tree->node_count - 1; node > TREE_TOP; node--) {
        uint32_t parent = tree->nodes[node].parent;
        if (totals[node] <= 0)
            continue;
        next_sibling[node] = first_child[parent];
        first_child[parent] = node;
        if (parent == TREE_TOP)
            g_array_append_val(roots, node);
    }
    g_array_sort_with_data(roots, heavier_first, totals);

    g_autoptr(GArray) references = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GByteArray) packed = g_byte_array_new();
    tree_writer writer = {
        .content = content,
        .window_count = content->windows.all->len,
        .first_child = first_child,
        .next_sibling = next_sibling,
        .totals = totals,
        .lightest = lightest,
        .hides_wrappers = options_mode(&content->options) != MODE_TIME,
        .is_shown = is_shown,
        .references = references,
        .packed = packed,
    };
    for (unsigned i = 0; i < roots->len; i++)
        write_thread(&writer, g_array_index(roots, uint32_t, i), out);
}
