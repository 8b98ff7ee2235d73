// The agent's settings: config/jasione.toml, and then the options on the command line.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings {
    bool enabled, print_optimization, dump_classes, print_analysis_failure;
    uint16_t warm_up;
};

// `options` is NULL or "name=value,...". Faults are printed, and leave the optimizer off, since the
// setting that could not be read may be the one that turns it off.
struct settings settings_load(const char *options, bool write_default_file);
