// Weights summed by function and by plugin.
#pragma once

#include "spark/read.h"

typedef struct {
    uint32_t index; // of the function or plugin
    double self;
    double total; // with callees; recursion counts once
} report_share;

// Each returns an array of report_share, in the order of the tree's functions or plugins.
GArray *report_function_shares(const spark_tree *tree);
GArray *report_plugin_shares(const spark_tree *tree);

// For g_array_sort: the heaviest first.
int report_by_self(const void *a, const void *b);
int report_by_total(const void *a, const void *b);
