// Numbers as chat shows them: green, yellow or red by spark's limits. Each result is to be freed.
#pragma once

#include "recorder/commands/chat.h"

char *format_tps(double tps);
// Minimum, median, 95th percentile and maximum.
char *format_mspt(distribution ticks);
char *format_ping(distribution pings);
char *format_share(double fraction);

// "45 s", "3 min 20 s", "2 h 5 min" or "3 d 4 h".
char *format_duration(uint64_t nanoseconds);
char *format_bytes(double bytes);
