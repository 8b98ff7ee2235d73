// tickwise.h, for the files that define its functions.
#pragma once

#include "system_types.h"

#define TICKWISE_API PROBE_EXPORT
#include "tickwise.h"
