// A container's limits, from control groups of either version.
#pragma once

#include "recorder/system.h"

typedef struct control_groups control_groups;

// `membership` is the text of /proc/PID/cgroup, and `mount` is where the groups are mounted.
control_groups *groups_find(const char *membership, const char *mount);
void groups_free(control_groups *groups);

// Each is negative without a limit.
usage groups_memory(const control_groups *groups);
double groups_cores(const control_groups *groups);
int64_t groups_throttled(const control_groups *groups);
