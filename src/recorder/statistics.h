// The last quarter of an hour of one server's ticks, processor time, network and ping.
// A figure without data is NAN.
#pragma once

#include "recorder/system.h"

typedef struct {
    double mean, min, median, percentile95, max;
} distribution;

// Sorts the values. Percentiles are taken as spark takes them.
distribution distribution_of(double *values, size_t count);

typedef struct {
    double process, host; // fractions of all the cores that each may use
    double throttled;     // a fraction of the time
} cpu_load;

typedef struct statistics statistics;

statistics *statistics_new(void);
void statistics_free(statistics *history);

void statistics_add_tick(statistics *history, uint64_t start, uint64_t work);
// Once a second.
void statistics_add_cpu(statistics *history, uint64_t now, const cpu_counters *counters);
// About once in ten seconds. A figure that can no longer be read keeps its last value.
void statistics_add_figures(statistics *history, uint64_t now, const system_figures *figures);
void statistics_add_ping(statistics *history, double median);

// Each covers the given seconds before `now`, or as much of them as is known.
double statistics_tps(const statistics *history, uint64_t now, unsigned seconds);
distribution statistics_mspt(const statistics *history, uint64_t now, unsigned seconds);
cpu_load statistics_cpu(const statistics *history, unsigned seconds);

// How far back the ticks go; 0 before the first.
uint64_t statistics_tick_history(const statistics *history, uint64_t now);
const system_figures *statistics_figures(const statistics *history);
// Per second, for one of the figures' interfaces and one of its four counters.
distribution statistics_network(const statistics *history, unsigned interface, unsigned counter);
distribution statistics_ping(const statistics *history);
