// Prints the nanoseconds of a malloc and free pair in the quickest batch: pairs THREADS BYTES BATCH BATCHES
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    HELD = 64,
    MAX_THREADS = 16
};

static size_t size, batch, batches;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *measure(void *result) {
    void *held[HELD] = {0};
    double quickest = 1e18;
    for (size_t round = 0; round < batches; round++) {
        double start = now();
        for (size_t i = 0; i < batch; i++) {
            free(held[i % HELD]);
            held[i % HELD] = malloc(size);
        }
        double each = (now() - start) / (double)batch;
        quickest = each < quickest ? each : quickest;
    }
    *(double *)result = quickest;
    return NULL;
}

int main(int argc, char **argv) {
    long count = argc == 5 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        return 2;
    size = strtoul(argv[2], NULL, 10);
    batch = strtoul(argv[3], NULL, 10);
    batches = strtoul(argv[4], NULL, 10);
    pthread_t threads[MAX_THREADS];
    double results[MAX_THREADS], sum = 0;
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure, &results[i]);
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    printf("%.3f\n", sum / (double)count);
    return 0;
}
