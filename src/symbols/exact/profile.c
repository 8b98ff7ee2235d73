#include "symbols/exact/profile.h"

#include "symbols/exact/rewrite.h"
#include "symbols/text.h"

#include <jansson.h>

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

// The module of a function that is known only by address, or NULL.
static profiled_module *module_of(GHashTable *modules, const spark_function *function, uint64_t *address) {
    if (!spark_function_address(function, address))
        return NULL;
    g_autofree char *class_name = g_strndup(function->name, function->module_length);
    return module_named(modules, class_name);
}

static void add_frames(GHashTable *modules, const spark_file *file) {
    const spark_tree *tree = &file->tree;
    g_autofree profiled_module **owners = g_new(profiled_module *, tree->function_count);
    for (uint32_t i = 0; i < tree->function_count; i++) {
        unnamed_frame frame = {0};
        owners[i] = module_of(modules, &tree->functions[i], &frame.address);
        if (!owners[i] || g_hash_table_contains(owners[i]->frames, &frame.address))
            continue;
        g_hash_table_add(owners[i]->frames, g_memdup2(&frame, sizeof frame));
        g_array_append_val(owners[i]->addresses, frame.address);
    }
    for (uint32_t i = 0; i < tree->node_count; i++) {
        profiled_module *module = owners[tree->nodes[i].function];
        wire_field field;
        if (module && !module->has_starts)
            module->has_starts =
                wire_find(spark_file_message(file, &tree->nodes[i]), ENDSTONE_FUNCTION_FIELD, &field);
    }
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

GHashTable *profile_unnamed_modules(const spark_file *file) {
    GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module);
    json_auto_t *described = spark_file_extra(file, "modules");
    json_auto_t *hash = spark_file_extra(file, ENDSTONE_HASH_KEY);
    read_tickwise_marks(modules, described);
    add_frames(modules, file);
    profiled_module *executable = json_is_object(described) ? NULL : likely_executable(modules);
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

GString *profile_rename(const spark_file *file, GHashTable *modules) {
    g_hash_table_foreach(modules, name_frames, NULL);
    g_autofree const symbol_name **names = g_new(const symbol_name *, file->tree.function_count);
    for (uint32_t i = 0; i < file->tree.function_count; i++) {
        uint64_t address;
        const profiled_module *module = module_of(modules, &file->tree.functions[i], &address);
        const unnamed_frame *frame = module ? g_hash_table_lookup(module->frames, &address) : NULL;
        names[i] = frame && frame->name.method_name ? &frame->name : NULL;
    }
    return profile_rewrite(file, names);
}
