// Folded stacks: "thread;caller;callee WEIGHT" for each node that has weight of its own.
#include "report/amount.h"
#include "report/report.h"

#include <inttypes.h>

void report_folded(const spark_file *file, FILE *out) {
    g_auto(report_facts) facts = report_facts_of(file);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree size_t *caller_length = g_new0(size_t, SPARK_MAX_DEPTH + 2);
    for (uint32_t i = 0; i < file->tree.node_count && !ferror(out); i++) {
        const spark_node *node = &file->tree.nodes[i];
        g_string_truncate(line, caller_length[node->depth]);
        if (node->depth)
            g_string_append_c(line, ';');
        size_t start = line->len;
        g_string_append(line, file->tree.functions[node->function].label);
        g_strdelimit(line->str + start, ";", ',');
        caller_length[node->depth + 1] = line->len;

        int64_t weight = report_whole_weight(facts.mode, node->self);
        if (weight > 0) {
            fwrite(line->str, 1, line->len, out);
            fprintf(out, " %" PRId64 "\n", weight);
        }
    }
}
