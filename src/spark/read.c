// Splits a profile into its threads and the rest, and decodes the rest with protobuf-c.
#include "spark/read_internal.h"

enum {
    BLOCK_OVERHEAD = 32, // what malloc and the list of blocks add
    // Parsed JSON takes tens of times its text. A week of tick periods fits.
    MAX_JSON_BYTES = 4 << 20,
};

bool spark_refuse(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(SPARK_READ_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

bool spark_refuse_wire(GError **error, wire_status status) {
    if (status == WIRE_CUT_SHORT)
        return spark_refuse(error, "it is cut short, or is not a spark profile");
    return spark_refuse(error, "it is not a spark profile, or is damaged");
}

bool spark_reserve(void *array_address, size_t *capacity, size_t count, size_t element_size, GError **error) {
    if (count <= *capacity)
        return true;
    void *array;
    memcpy(&array, array_address, sizeof array);
    size_t larger = count + count / 2 + 64;
    array = g_try_realloc_n(array, larger, element_size);
    if (!array)
        return spark_refuse(error, "there is not enough memory to read it");
    memcpy(array_address, &array, sizeof array);
    *capacity = larger;
    return true;
}

typedef struct {
    GPtrArray *blocks;
    size_t spent;
} budget;

static void *budget_allocate(void *context, size_t size) {
    budget *memory = context;
    memory->spent += size + BLOCK_OVERHEAD;
    void *block = memory->spent <= SPARK_MAX_METADATA_BYTES ? g_try_malloc(MAX(size, 1)) : NULL;
    if (block)
        g_ptr_array_add(memory->blocks, block);
    return block;
}

// Freed blocks stay on the bill, so the budget limits time as well as memory.
static void budget_keep(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *block) {
}

static bool refuse_large_metadata(GError **error) {
    return spark_refuse(error, "its metadata needs more than the limit of %d MiB",
                        SPARK_MAX_METADATA_BYTES >> 20);
}

static bool decode_data(spark_file *file, const GByteArray *encoded, GError **error) {
    budget memory = {file->data_blocks, encoded->len};
    ProtobufCAllocator allocator = {budget_allocate, budget_keep, &memory};
    file->data = spark__sampler_data__unpack(&allocator, encoded->len, encoded->data);
    if (memory.spent > SPARK_MAX_METADATA_BYTES)
        return refuse_large_metadata(error);
    if (!file->data || !file->data->metadata)
        return spark_refuse_wire(error, WIRE_INVALID);
    if (file->data->n_time_windows > SPARK_MAX_WINDOWS)
        return spark_refuse(error, "it has more than the limit of %d time windows", SPARK_MAX_WINDOWS);
    file->window_count = MAX(file->data->n_time_windows, 1);
    return true;
}

static bool split(GBytes *bytes, GArray *threads, GByteArray *others, GError **error) {
    size_t size;
    const uint8_t *start = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return spark_refuse(error, "it is empty");
    for (wire_span rest = {start, start + size}; wire_size(rest);) {
        const uint8_t *tag = rest.at;
        wire_field field;
        wire_status status = wire_next(&rest, &field);
        if (status != WIRE_OK)
            return spark_refuse_wire(error, status);
        bool is_thread = field.number == SPARK_THREADS_FIELD && field.type == WIRE_BYTES;
        size_t needed = is_thread ? sizeof field.start : (size_t)(rest.at - tag);
        // Half, because decoding makes a copy.
        if (threads->len * sizeof field.start + others->len + needed > SPARK_MAX_METADATA_BYTES / 2)
            return refuse_large_metadata(error);
        if (is_thread)
            g_array_append_val(threads, field.start);
        else
            g_byte_array_append(others, tag, needed);
    }
    return true;
}

spark_file *spark_file_parse(GBytes *bytes, GError **error) {
    g_autoptr(spark_file) file = g_new0(spark_file, 1);
    file->bytes = g_bytes_ref(bytes);
    file->texts = g_string_chunk_new(1 << 16);
    file->data_blocks = g_ptr_array_new_with_free_func(g_free);
    file->tree.plugins = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(const uint8_t *));
    g_autoptr(GByteArray) others = g_byte_array_sized_new(1 << 12);
    if (!split(bytes, threads, others, error) || !decode_data(file, others, error) ||
        !spark_read_tree(file, threads, error))
        return NULL;
    return g_steal_pointer(&file);
}

spark_file *spark_file_read(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = spark_read_bytes(path, error);
    spark_file *file = bytes ? spark_file_parse(bytes, error) : NULL;
    if (!file) {
        g_autofree char *name = spark_printable(path);
        g_prefix_error(error, "cannot read %s: ", name);
    }
    return file;
}

json_t *spark_file_extra(const spark_file *file, const char *key) {
    const Spark__SamplerMetadata *metadata = file->data->metadata;
    for (size_t i = metadata->n_extra_platform_metadata; i--;) {
        const char *text = metadata->extra_platform_metadata[i]->value;
        if (!strcmp(metadata->extra_platform_metadata[i]->key, key))
            return strlen(text) <= MAX_JSON_BYTES ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    }
    return NULL;
}

void spark_file_free(spark_file *file) {
    g_free(file->tree.nodes);
    g_free(file->tree.functions);
    g_ptr_array_unref(file->tree.plugins);
    g_ptr_array_unref(file->data_blocks);
    g_string_chunk_free(file->texts);
    g_bytes_unref(file->bytes);
    g_free(file);
}
