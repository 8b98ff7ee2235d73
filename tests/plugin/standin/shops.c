// The code of a native plugin that lags.
#include <time.h>

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void shops_restock(long length) {
    for (long end = milliseconds() + length; milliseconds() < end;)
        for (volatile int i = 0; i < 2000; i++) {
        }
}
