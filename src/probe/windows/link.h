#pragma once

#include <stdbool.h>

// On the host's thread, before the probe's starts.
bool link_prepare(void);
