// What workloads.c and each system's system_workloads.c share.
#pragma once

#include "platform.h"

// Each spins until the time given.
void half(double end);
void fifth(double end);

extern const scenario SYSTEM_SCENARIOS[];
