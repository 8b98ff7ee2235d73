// Turns frames into functions with printable names, and finds their plugins as the spark viewer does.
#include "spark/read_internal.h"

typedef struct {
    spark_frame frame;
    uint32_t function;
    uint32_t plugin;
    bool plugin_is_by_method; // which outranks a line's
    uint8_t texts[];          // the frame's, which are slow to reach all over a large file
} known_frame;

struct spark_frames {
    spark_file *file;
    size_t function_capacity;
    GHashTable *known;
    GHashTable *by_method, *by_line, *by_class; // the sources maps
    GHashTable *plugin_numbers;                 // by raw name
    GString *scratch;
};

static uint64_t hash_span(uint64_t hash, wire_span span) {
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    uint64_t word;
    for (; wire_size(span) >= sizeof word; span.at += sizeof word) {
        memcpy(&word, span.at, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * multiplier;
    }
    for (word = 1; wire_size(span); span.at++)
        word = word << 8 | *span.at;
    return (hash ^ word ^ hash >> 32) * multiplier;
}

static guint hash_frame(gconstpointer key) {
    const spark_frame *frame = key;
    return hash_span(hash_span(hash_span(0, frame->class_name), frame->method_name), frame->method_desc) >>
           32;
}

static bool same_span(wire_span a, wire_span b) {
    return wire_size(a) == wire_size(b) && (!wire_size(a) || !memcmp(a.at, b.at, wire_size(a)));
}

static gboolean same_frame(gconstpointer first, gconstpointer second) {
    const spark_frame *a = first, *b = second;
    return a->is_thread == b->is_thread && same_span(a->method_name, b->method_name) &&
           same_span(a->class_name, b->class_name) && same_span(a->method_desc, b->method_desc);
}

spark_frames *spark_frames_new(spark_file *file) {
    spark_frames *frames = g_new(spark_frames, 1);
    *frames = (spark_frames){
        .file = file,
        .known = g_hash_table_new_full(hash_frame, same_frame, g_free, NULL),
        .by_method = g_hash_table_new(g_str_hash, g_str_equal),
        .by_line = g_hash_table_new(g_str_hash, g_str_equal),
        .by_class = g_hash_table_new(g_str_hash, g_str_equal),
        .plugin_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .scratch = g_string_new(NULL),
    };
    const Spark__SamplerData *data = file->data;
    for (size_t i = 0; i < data->n_method_sources; i++)
        g_hash_table_insert(frames->by_method, data->method_sources[i]->key, data->method_sources[i]->value);
    for (size_t i = 0; i < data->n_line_sources; i++)
        g_hash_table_insert(frames->by_line, data->line_sources[i]->key, data->line_sources[i]->value);
    for (size_t i = 0; i < data->n_class_sources; i++)
        g_hash_table_insert(frames->by_class, data->class_sources[i]->key, data->class_sources[i]->value);
    return frames;
}

void spark_frames_free(spark_frames *frames) {
    g_hash_table_unref(frames->known);
    g_hash_table_unref(frames->by_method);
    g_hash_table_unref(frames->by_line);
    g_hash_table_unref(frames->by_class);
    g_hash_table_unref(frames->plugin_numbers);
    g_string_free(frames->scratch, true);
    g_free(frames);
}

static GString *append_span(GString *text, wire_span span) {
    return g_string_append_len(text, (const char *)span.at, wire_size(span));
}

// Looks up the key in `scratch`. The game and the JDK are listed as sources but are not plugins.
static bool find_plugin(spark_frames *frames, GHashTable *sources, uint32_t *plugin) {
    char *name = g_hash_table_lookup(sources, frames->scratch->str);
    if (!name || !*name)
        return false;
    void *number;
    if (!strcmp(name, "minecraft") || !strcmp(name, "java")) {
        *plugin = SPARK_NONE;
    } else if (g_hash_table_lookup_extended(frames->plugin_numbers, name, NULL, &number)) {
        *plugin = GPOINTER_TO_UINT(number);
    } else {
        *plugin = frames->file->tree.plugins->len;
        g_ptr_array_add(frames->file->tree.plugins, spark_printable(name));
        g_hash_table_insert(frames->plugin_numbers, name, GUINT_TO_POINTER(*plugin));
    }
    return true;
}

static void blame_function(spark_frames *frames, known_frame *known) {
    const spark_frame *frame = &known->frame;
    GString *key = append_span(g_string_truncate(frames->scratch, 0), frame->class_name);
    if (key->len == 0)
        return;
    if (wire_size(frame->method_name) && wire_size(frame->method_desc)) {
        append_span(g_string_append_c(key, ';'), frame->method_name);
        append_span(g_string_append_c(key, ';'), frame->method_desc);
        known->plugin_is_by_method = find_plugin(frames, frames->by_method, &known->plugin);
        g_string_truncate(key, wire_size(frame->class_name));
    }
    if (!known->plugin_is_by_method)
        find_plugin(frames, frames->by_class, &known->plugin);
}

static GString *append_printable(GString *text, wire_span span) {
    spark_append_printable(text, (const char *)span.at, wire_size(span));
    return text;
}

static const char *keep_scratch(spark_frames *frames) {
    return g_string_chunk_insert_len(frames->file->texts, frames->scratch->str, frames->scratch->len);
}

static spark_function describe(spark_frames *frames, const spark_frame *frame) {
    spark_function function = {.is_thread = frame->is_thread};
    GString *text = append_printable(g_string_truncate(frames->scratch, 0), frame->class_name);
    if (!strcmp(text->str, "native"))
        g_string_truncate(text, 0);
    function.module_length = text->len;
    if (text->len && wire_size(frame->method_name))
        g_string_append_c(text, '.');
    if (append_printable(text, frame->method_name)->len == 0)
        g_string_assign(text, "(unnamed)");
    function.name = function.label = keep_scratch(frames);

    append_printable(g_string_truncate(text, 0), frame->method_desc);
    if (text->len && text->str[0] != '(')
        g_string_append_c(g_string_prepend_c(text, '('), ')');
    function.parameters = keep_scratch(frames);
    return function;
}

static known_frame *known_frame_new(const spark_frame *frame, uint32_t function) {
    known_frame *known = g_malloc(sizeof *known + wire_size(frame->class_name) +
                                  wire_size(frame->method_name) + wire_size(frame->method_desc));
    *known = (known_frame){.frame = *frame, .function = function, .plugin = SPARK_NONE};
    wire_span *spans[] = {&known->frame.class_name, &known->frame.method_name, &known->frame.method_desc};
    uint8_t *copy = known->texts;
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++) {
        size_t size = wire_size(*spans[i]);
        if (size)
            memcpy(copy, spans[i]->at, size);
        *spans[i] = (wire_span){copy, copy + size};
        copy += size;
    }
    return known;
}

bool spark_frames_assign(spark_frames *frames, const spark_frame *frame, spark_node *node, GError **error) {
    spark_file *file = frames->file;
    known_frame *known = g_hash_table_lookup(frames->known, frame);
    if (!known) {
        if (file->tree.function_count == SPARK_MAX_FUNCTIONS)
            return spark_refuse(error, "it has more than the limit of %d functions", SPARK_MAX_FUNCTIONS);
        if (!spark_reserve(&file->tree.functions, &frames->function_capacity, file->tree.function_count + 1,
                           sizeof *file->tree.functions, error))
            return false;
        known = known_frame_new(frame, file->tree.function_count++);
        g_hash_table_add(frames->known, known);
        file->tree.functions[known->function] = describe(frames, frame);
        blame_function(frames, known);
    }
    node->function = known->function;
    node->plugin = known->plugin;
    if (frame->line && !known->plugin_is_by_method && file->data->n_line_sources) {
        GString *key = append_span(g_string_truncate(frames->scratch, 0), frame->class_name);
        g_string_append_printf(key, ";%d", frame->line);
        find_plugin(frames, frames->by_line, &node->plugin);
    }
    return true;
}

const char *spark_function_address(const spark_function *function, uint64_t *address) {
    const char *method = function->name + function->module_length;
    method += function->module_length && *method;
    if (function->is_thread || !g_str_has_prefix(method, "0x") || !g_ascii_isxdigit(method[2]))
        return NULL;
    char *rest;
    *address = g_ascii_strtoull(method, &rest, 16);
    return !*rest || *rest == ' ' ? rest : NULL;
}

static void add_parameters(spark_function *function, GStringChunk *texts) {
    if (function->label != function->name)
        return;
    g_autofree char *label = g_strconcat(function->name, function->parameters, NULL);
    function->label = g_string_chunk_insert(texts, label);
}

void spark_tree_label(spark_tree *tree, GStringChunk *texts) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < tree->function_count; i++) {
        spark_function *function = &tree->functions[i];
        spark_function *namesake = g_hash_table_lookup(by_name, function->name);
        if (namesake) {
            add_parameters(namesake, texts);
            add_parameters(function, texts);
        } else {
            g_hash_table_insert(by_name, (void *)function->name, function);
        }
    }
}
