// Whatever the reader accepts must be a well-formed tree that every report can write, and that keeps its
// weight when its functions are renamed.
#include "report/report.h"
#include "symbols/exact/profile.h"
#include "symbols/exact/rewrite.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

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

static spark_file *read_as_file(const uint8_t *data, size_t size) {
    int descriptor = memfd_create("input", 0);
    g_assert_true(write(descriptor, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(GError) error = NULL;
    spark_file *file = spark_file_read(path, &error);
    g_assert_true(!file != !error);
    close(descriptor);
    return file;
}

static void check_renaming(const spark_file *file) {
    g_hash_table_unref(profile_unnamed_modules(file));
    const symbol_name same = {.method_name = "same", .method_desc = "(int)"};
    g_autofree const symbol_name **names = g_new(const symbol_name *, file->tree.function_count);
    for (uint32_t i = 0; i < file->tree.function_count; i++)
        names[i] = i % 3 ? &same : NULL;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(profile_rewrite(file, names));
    g_autoptr(GError) error = NULL;
    g_autoptr(spark_file) renamed = spark_file_parse(bytes, &error);
    if (!renamed) { // two nodes near the greatest weight can sum to more
        g_assert_nonnull(strstr(error->message, "a node weighs"));
        return;
    }
    g_assert_true(renamed->tree.node_count <= file->tree.node_count);
    g_assert_true(fabs(renamed->tree.total - file->tree.total) <= file->tree.total * 1e-9);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "wb");
    g_autoptr(spark_file) file = read_as_file(data, size);
    if (!file)
        return 0;
    check_tree(&file->tree);
    check_renaming(file);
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
