// Whatever the reader accepts must be a well-formed tree that every report can write.
#include "report/report.h"

static void check_tree(const spark_tree *tree) {
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const spark_node *node = &tree->nodes[i];
        g_assert_true(node->end > i && node->end <= tree->node_count);
        g_assert_true(node->self >= 0 && node->self <= node->total);
        g_assert_true(g_utf8_validate(tree->functions[node->function].label, -1, NULL));
        if (node->parent != SPARK_NONE) {
            const spark_node *caller = &tree->nodes[node->parent];
            g_assert_true(node->parent < i && node->end <= caller->end && node->depth == caller->depth + 1);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "wb");
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(spark_file) file = spark_file_parse(bytes, &error);
    g_assert_true(!file != !error);
    if (!file)
        return 0;
    check_tree(&file->tree);
    report_text(file, REPORT_DEFAULT_LIMITS, nowhere);
    report_folded(file, nowhere);
    report_pprof(file, nowhere);
    report_html(file, nowhere);

    g_autoptr(report_diff) diff = report_diff_new(file, file, REPORT_PER_DEFAULT, NULL);
    check_tree(&diff->trees[REPORT_AFTER]);
    report_diff_text(diff, 3, nowhere);
    report_diff_html(diff, nowhere);
    return 0;
}
