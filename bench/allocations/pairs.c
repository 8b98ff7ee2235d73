// Times malloc and free through the import slots, and past them, in alternating batches of one run:
//
//   pairs THREADS BYTES BATCH BATCHES
//
// Prints the nanoseconds of a pair past the slots, and how many more it takes through them. Both are
// medians over the batches.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    HELD = 64,
    MAX_THREADS = 16,
    MAX_BATCHES = 1000
};

static size_t size, batch, batches;
static void *(*volatile direct_malloc)(size_t);
static void (*volatile direct_free)(void *);
static double plain[MAX_THREADS * MAX_BATCHES], added[MAX_THREADS * MAX_BATCHES];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

#define TIME_PAIRS(name, allocate, release)                                                                  \
    __attribute__((noinline, aligned(64))) static double name(void) {                                        \
        void *held[HELD] = {0};                                                                              \
        double start = now();                                                                                \
        for (size_t i = 0; i < batch; i++) {                                                                 \
            release(held[i % HELD]);                                                                         \
            held[i % HELD] = allocate(size);                                                                 \
        }                                                                                                    \
        for (size_t i = 0; i < HELD; i++)                                                                    \
            release(held[i]);                                                                                \
        return (now() - start) / (double)batch;                                                              \
    }

TIME_PAIRS(through_slots, malloc, free)
TIME_PAIRS(past_slots, direct_malloc, direct_free)

static void *measure(void *number) {
    for (size_t at = (size_t)number * batches, end = at + batches; at < end; at++) {
        plain[at] = past_slots();
        added[at] = through_slots() - plain[at];
    }
    return NULL;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    size = strtoul(argv[2], NULL, 10);
    batch = strtoul(argv[3], NULL, 10);
    batches = strtoul(argv[4], NULL, 10);
    if (count > MAX_THREADS || batches > MAX_BATCHES)
        return 2;
    direct_malloc = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    direct_free = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    pthread_t threads[MAX_THREADS];
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure, (void *)i);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("pair %.3f %.3f\n", median(plain, count * batches), median(added, count * batches));
    return 0;
}
