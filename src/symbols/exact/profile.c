#include "symbols/exact/profile.h"

#include "symbols/text.h"

#include <jansson.h>
#include <stdlib.h>

// What EndstoneMC/spark writes: the key of its server's hash, and a field that it adds to a frame whose
// name it has moved to the start of the function.
#define ENDSTONE_HASH_KEY "BDS executable SHA-256"
enum {
    ENDSTONE_FUNCTION_FIELD = 1002
};

typedef struct {
    uint64_t address;
    symbol_name name;
} unnamed_frame;

// "0x116d770", perhaps followed by a guess.
static bool frame_address(const Spark__StackTraceNode *node, uint64_t *address) {
    const char *name = node->method_name;
    if (!g_str_has_prefix(name, "0x") || !g_ascii_isxdigit(name[2]))
        return false;
    char *end;
    *address = g_ascii_strtoull(name, &end, 16);
    return !*end || *end == ' ';
}

static void free_frame(void *frame) {
    symbol_name_clear(&((unnamed_frame *)frame)->name);
    g_free(frame);
}

static void free_module(void *pointer) {
    profiled_module *module = pointer;
    g_free(module->label);
    g_free(module->build_id);
    g_free(module->sha256);
    g_free(module->code_sha256);
    g_hash_table_unref(module->frames);
    g_array_unref(module->addresses);
    g_ptr_array_unref(module->sources);
    g_free(module);
}

static profiled_module *module_named(GHashTable *modules, const char *class_name) {
    profiled_module *module = g_hash_table_lookup(modules, class_name);
    if (module)
        return module;
    module = g_new0(profiled_module, 1);
    module->label = text_module_label(class_name);
    module->frames = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_frame);
    module->addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    module->sources = g_ptr_array_new();
    g_hash_table_insert(modules, g_strdup(class_name), module);
    return module;
}

static void add_frame(GHashTable *modules, const Spark__StackTraceNode *node) {
    unnamed_frame frame = {0};
    if (!frame_address(node, &frame.address))
        return;
    profiled_module *module = module_named(modules, node->class_name);
    for (size_t i = 0; i < node->base.n_unknown_fields; i++)
        module->has_starts |= node->base.unknown_fields[i].tag == ENDSTONE_FUNCTION_FIELD;
    if (g_hash_table_contains(module->frames, &frame.address))
        return;
    g_hash_table_add(module->frames, g_memdup2(&frame, sizeof frame));
    g_array_append_val(module->addresses, frame.address);
}

static json_t *extra_metadata(const Spark__SamplerMetadata *metadata, const char *key) {
    for (size_t i = 0; metadata && i < metadata->n_extra_platform_metadata; i++)
        if (!strcmp(metadata->extra_platform_metadata[i]->key, key))
            return json_loads(metadata->extra_platform_metadata[i]->value, JSON_DECODE_ANY, NULL);
    return NULL;
}

static void read_tickwise_marks(GHashTable *modules, json_t *described) {
    const char *class_name;
    json_t *marks;
    json_object_foreach(described, class_name, marks) {
        profiled_module *module = module_named(modules, class_name);
        module->build_id = g_strdup(json_string_value(json_object_get(marks, "build_id")));
        module->sha256 = g_strdup(json_string_value(json_object_get(marks, "sha256")));
        module->code_sha256 = g_strdup(json_string_value(json_object_get(marks, "code_sha256")));
        module->is_executable = json_is_true(json_object_get(marks, "executable"));
        module->has_starts = true;
    }
}

// Other profiles do not say which module is the program, but they give libraries their file names.
static profiled_module *likely_executable(GHashTable *modules) {
    profiled_module *best = NULL, *module;
    const char *class_name;
    GHashTableIter each;
    g_hash_table_iter_init(&each, modules);
    while (g_hash_table_iter_next(&each, (void **)&class_name, (void **)&module)) {
        g_autofree char *lower = g_ascii_strdown(class_name, -1);
        bool is_library =
            strstr(lower, ".so") || g_str_has_suffix(lower, ".dll") || g_str_has_suffix(lower, ".pyd");
        if (!is_library && (!best || module->addresses->len > best->addresses->len))
            best = module;
    }
    return best;
}

GHashTable *profile_unnamed_modules(const Spark__SamplerData *data) {
    GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module);
    for (size_t i = 0; i < data->n_threads; i++)
        for (size_t j = 0; j < data->threads[i]->n_children; j++)
            add_frame(modules, data->threads[i]->children[j]);
    json_auto_t *described = extra_metadata(data->metadata, "modules");
    json_auto_t *hash = extra_metadata(data->metadata, ENDSTONE_HASH_KEY);
    profiled_module *executable = json_is_object(described) ? NULL : likely_executable(modules);
    read_tickwise_marks(modules, described);
    if (executable) {
        executable->is_executable = true;
        executable->sha256 = g_strdup(json_string_value(hash));
    }
    return modules;
}

static void name_frame(G_GNUC_UNUSED void *key, void *value, void *context) {
    unnamed_frame *frame = value;
    profiled_module *module = context;
    address_range function = {.start = frame->address};
    if (module->image && !module->has_starts)
        module->image->format->find_function(module->image, frame->address, &function);
    for (size_t i = 0; i < module->sources->len && !frame->name.method_name; i++) {
        g_autofree char *symbol = source_name(module->sources->pdata[i], function.start);
        if (symbol)
            text_name_function(&frame->name, symbol);
    }
    module->named += frame->name.method_name != NULL;
}

static void name_frames(G_GNUC_UNUSED void *key, void *module, G_GNUC_UNUSED void *context) {
    g_hash_table_foreach(((profiled_module *)module)->frames, name_frame, module);
}

// protobuf-c frees an unpacked message's strings with the C library.
static void replace(char **field, const char *text) {
    if (*field != protobuf_c_empty_string)
        free(*field);
    *field = strdup(text);
}

static bool rename_node(GHashTable *modules, Spark__StackTraceNode *node) {
    uint64_t address;
    if (!frame_address(node, &address))
        return false;
    const unnamed_frame *frame =
        g_hash_table_lookup(module_named(modules, node->class_name)->frames, &address);
    if (!frame->name.method_name)
        return false;
    replace(&node->method_name, frame->name.method_name);
    replace(&node->method_desc, frame->name.method_desc);
    return true;
}

void profile_rename(Spark__SamplerData *data, GHashTable *modules) {
    g_hash_table_foreach(modules, name_frames, NULL);
    for (size_t i = 0; i < data->n_threads; i++) {
        bool changed = false;
        for (size_t j = 0; j < data->threads[i]->n_children; j++)
            changed |= rename_node(modules, data->threads[i]->children[j]);
        if (changed)
            profile_merge_siblings(data->threads[i]);
    }
}
