// A native plugin that takes 4 ms of each tick.
#include <time.h>

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void on_tick(void);
void on_tick(void) {
    for (double end = now_ms() + 4; now_ms() < end;)
        ;
}
