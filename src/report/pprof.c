// Writes pprof's format. Protobuf messages join by concatenation, so each string, function and
// sample goes out as a Profile of its own and the whole is never in memory.
#include "report/deflater.h"
#include "report/pprof.pb-c.h"
#include "report/report.h"

enum {
    MAPPING_ID = 1
};

typedef struct {
    report_deflater *deflater;
    GByteArray *packed;
    int64_t string_count;
} pprof_writer;

static void write_to_file(const uint8_t *bytes, size_t size, void *out) {
    fwrite(bytes, 1, size, out);
}

static void write_part(pprof_writer *writer, Pprof__Profile part) {
    part.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor);
    g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(&part));
    report_deflater_write(writer->deflater, writer->packed->data,
                          pprof__profile__pack(&part, writer->packed->data));
}

static int64_t write_string(pprof_writer *writer, const char *text) {
    write_part(writer, (Pprof__Profile){.n_strings = 1, .strings = (char **)&text});
    return writer->string_count++;
}

static int64_t nanoseconds(double milliseconds) {
    return 1000 * report_whole_weight(REPORT_TIME, MAX(milliseconds, 0));
}

// The names are those that Go's runtime and its profiling servers use.
static void write_header(pprof_writer *writer, const spark_file *file, const report_facts *facts) {
    const Spark__SamplerMetadata *metadata = file->data->metadata;
    bool is_time = facts->mode == REPORT_TIME;
    Pprof__Unit sample = PPROF__UNIT__INIT, period = PPROF__UNIT__INIT;
    sample.type = write_string(writer, (const char *[]){"wall", "alloc_space", "inuse_space"}[facts->mode]);
    period.type = is_time ? sample.type : write_string(writer, "space");
    sample.unit = period.unit = write_string(writer, is_time ? "nanoseconds" : "bytes");
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.has_functions = true;
    write_part(writer, (Pprof__Profile){
                           .n_sample_types = 1,
                           .sample_types = (Pprof__Unit *[]){&sample},
                           .n_mappings = 1,
                           .mappings = (Pprof__Mapping *[]){&mapping},
                           .start_nanos = nanoseconds(metadata->start_time),
                           .duration_nanos = nanoseconds(facts->seconds * 1e3),
                           .period_type = &period,
                           .period = (int64_t)metadata->interval * (is_time ? 1000 : 1),
                       });
}

// A function's index plus 1 is its id, its location's id and the index of its name.
static void write_function(pprof_writer *writer, const char *label) {
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Line line = PPROF__LINE__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    function.id = line.function_id = location.id = function.name = write_string(writer, label);
    location.mapping_id = MAPPING_ID;
    location.n_lines = 1;
    location.lines = (Pprof__Line *[]){&line};
    write_part(writer, (Pprof__Profile){
                           .n_functions = 1,
                           .functions = (Pprof__Function *[]){&function},
                           .n_locations = 1,
                           .locations = (Pprof__Location *[]){&location},
                       });
}

// The thread and the innermost plugin are labels, which profiling servers filter by.
static void write_samples(pprof_writer *writer, const spark_tree *tree, report_mode mode) {
    Pprof__Label thread = PPROF__LABEL__INIT, plugin = PPROF__LABEL__INIT;
    thread.key = write_string(writer, "thread");
    plugin.key = write_string(writer, "plugin");
    int64_t first_plugin = writer->string_count;
    for (guint i = 0; i < tree->plugins->len; i++)
        write_string(writer, tree->plugins->pdata[i]);

    // Both are stacks that grow downwards, so that the innermost call comes first.
    g_autofree uint64_t *locations = g_new0(uint64_t, SPARK_MAX_DEPTH + 1);
    g_autofree int64_t *plugins = g_new0(int64_t, SPARK_MAX_DEPTH + 2);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const spark_node *node = &tree->nodes[i];
        size_t top = SPARK_MAX_DEPTH - node->depth;
        locations[top] = node->function + 1;
        plugins[top] = node->plugin == SPARK_NONE ? plugins[top + 1] : first_plugin + node->plugin;
        if (node->self == 0)
            continue;
        int64_t value = mode == REPORT_TIME ? nanoseconds(node->self) : report_whole_weight(mode, node->self);
        thread.text = locations[SPARK_MAX_DEPTH];
        plugin.text = plugins[top];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_location_ids = MAX(node->depth, 1);
        sample.location_ids = locations + top;
        sample.n_values = 1;
        sample.values = &value;
        sample.n_labels = plugin.text ? 2 : 1;
        sample.labels = (Pprof__Label *[]){&thread, &plugin};
        write_part(writer, (Pprof__Profile){.n_samples = 1, .samples = (Pprof__Sample *[]){&sample}});
    }
}

void report_pprof(const spark_file *file, FILE *out) {
    g_auto(report_facts) facts = report_facts_of(file);
    g_autoptr(GByteArray) packed = g_byte_array_new();
    pprof_writer writer = {.deflater = report_deflater_new(write_to_file, out), .packed = packed};
    write_string(&writer, "");
    for (uint32_t i = 0; i < file->tree.function_count; i++)
        write_function(&writer, file->tree.functions[i].label);
    write_header(&writer, file, &facts);
    write_samples(&writer, &file->tree, facts.mode);
    report_deflater_finish(writer.deflater);
}
