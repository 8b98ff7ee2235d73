// Writes the page, followed by its data: blocks of gzip in base64, where no name can become markup.
//   facts    JSON
//   names    for each function a line: its module, a tab, and the rest of its label
//   nodes    for each node in depth-first order, three int32: depth, function, plugin or -1
//   weights  for each node, float32: a count, then that many pairs of column and weight with callees
// A column is a time window, or a side of a diff.
#include "report/deflater.h"
#include "report/report.h"

// The build makes these from page/.
extern const unsigned char report_page[];
extern const size_t report_page_size;

typedef struct {
    FILE *out;
    report_deflater *deflater;
    int base64_state, base64_saved;
} data_block;

bool report_has_html(void) {
    return report_page_size > 0;
}

static void write_base64(const uint8_t *bytes, size_t size, void *context) {
    data_block *block = context;
    g_autofree char *text = g_malloc((size / 3 + 1) * 4 + 4);
    fwrite(text, 1,
           g_base64_encode_step(bytes, size, false, text, &block->base64_state, &block->base64_saved),
           block->out);
}

static void begin_block(data_block *block, const char *name, FILE *out) {
    fprintf(out, "<script type=\"application/gzip\" id=\"data-%s\">", name);
    *block = (data_block){.out = out, .deflater = report_deflater_new(write_base64, block)};
}

static void end_block(data_block *block) {
    report_deflater_finish(block->deflater);
    char rest[5];
    fwrite(rest, 1, g_base64_encode_close(false, rest, &block->base64_state, &block->base64_saved),
           block->out);
    fputs("</script>\n", block->out);
}

static int write_json(const char *text, size_t size, void *deflater) {
    report_deflater_write(deflater, text, size);
    return 0;
}

static json_t *json_texts(const GPtrArray *texts) {
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_string(texts->pdata[i]));
    return array;
}

// Writes everything but the weights. Takes `facts`.
static void write_page(const spark_tree *tree, report_mode mode, json_t *facts, FILE *out) {
    fwrite(report_page, 1, report_page_size, out);
    json_object_update_new(
        facts, json_pack("{ss so}", "mode", report_mode_name(mode), "plugins", json_texts(tree->plugins)));
    data_block block;
    begin_block(&block, "facts", out);
    json_dump_callback(facts, write_json, block.deflater, JSON_COMPACT);
    json_decref(facts);
    end_block(&block);

    begin_block(&block, "names", out);
    for (uint32_t i = 0; i < tree->function_count; i++) {
        const char *label = tree->functions[i].label, *rest = label + tree->functions[i].module_length;
        report_deflater_write(block.deflater, label, rest - label);
        report_deflater_write(block.deflater, "\t", 1);
        report_deflater_write(block.deflater, rest, strlen(rest));
        report_deflater_write(block.deflater, "\n", 1);
    }
    end_block(&block);

    begin_block(&block, "nodes", out);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const spark_node *node = &tree->nodes[i];
        uint32_t numbers[] = {node->depth, node->function, node->plugin};
        report_deflater_write(block.deflater, numbers, sizeof numbers);
    }
    end_block(&block);
}

// `record` has room for a count and for a pair for each column.
static void write_weights(data_block *block, const double *weights, uint32_t columns, float *record) {
    size_t count = 0;
    for (uint32_t i = 0; i < columns; i++) {
        record[1 + 2 * count] = (float)i;
        record[2 + 2 * count] = (float)weights[i];
        count += weights[i] != 0;
    }
    record[0] = (float)count;
    report_deflater_write(block->deflater, record, (1 + 2 * count) * sizeof *record);
}

static json_t *json_windows(const spark_file *file, const report_facts *facts) {
    g_autofree report_window *windows = report_windows_of(file);
    if (file->window_count == 1)
        windows[0] = (report_window){0, facts->seconds, facts->ticks, windows[0].longest_tick};
    json_t *array = json_array();
    for (uint32_t i = 0; i < file->window_count; i++)
        json_array_append_new(array, json_pack("{sf sf sf sf}", "start", windows[i].start, "seconds",
                                               windows[i].seconds, "ticks", windows[i].ticks, "longestTick",
                                               windows[i].longest_tick));
    return array;
}

void report_html(const spark_file *file, FILE *out) {
    g_auto(report_facts) facts = report_facts_of(file);
    json_t *longest_ticks = json_array();
    for (guint i = 0; i < facts.longest_ticks->len; i++)
        json_array_append_new(longest_ticks, json_real(g_array_index(facts.longest_ticks, double, i)));
    write_page(&file->tree, facts.mode,
               json_pack("{ss so ss sf sf so sf so}", "title", facts.title, "remarks",
                         json_texts(facts.remarks), "counts", facts.counts, "seconds", facts.seconds, "ticks",
                         facts.ticks, "windows", json_windows(file, &facts), "tickPeriod",
                         facts.tick_period / 1e3, "longestTicks", longest_ticks),
               out);
    data_block block;
    begin_block(&block, "weights", out);
    g_autofree double *weights = g_new(double, file->window_count);
    g_autofree float *record = g_new(float, 1 + 2 * file->window_count);
    for (uint32_t i = 0; i < file->tree.node_count; i++)
        write_weights(&block, weights, spark_file_window_weights(file, &file->tree.nodes[i], weights),
                      record);
    end_block(&block);
}

void report_diff_html(const report_diff *diff, FILE *out) {
    const spark_tree *before = &diff->trees[REPORT_BEFORE], *after = &diff->trees[REPORT_AFTER];
    g_autofree char *verdict = report_diff_verdict(diff);
    json_auto_t *advice = json_texts(diff->remarks);
    json_t *remarks = json_pack("[s+ s+]", "Before: ", diff->facts[REPORT_BEFORE].title,
                                "After: ", diff->facts[REPORT_AFTER].title);
    json_array_extend(remarks, advice);
    write_page(
        after, diff->mode,
        json_pack("{ss sb so ss?}", "title", verdict, "isDiff", true, "remarks", remarks, "per", diff->per),
        out);
    data_block block;
    begin_block(&block, "weights", out);
    float record[1 + 2 * REPORT_SIDES];
    for (uint32_t i = 0; i < after->node_count; i++)
        write_weights(&block, (double[]){before->nodes[i].total, after->nodes[i].total}, REPORT_SIDES,
                      record);
    end_block(&block);
}
