// Joins two call trees by the names of their functions.
#pragma once

#include "report/diff.h"

// Fills in diff->trees, dividing each side's weights by its divisor.
void report_merge(report_diff *diff, const spark_tree *const sides[REPORT_SIDES],
                  const double divisors[REPORT_SIDES]);
