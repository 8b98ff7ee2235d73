// A pretend game server to try tickwise on: 20 ticks a second, with a lag spike and a leak to find.
//
//   example_server [SECONDS]
#include <tickwise.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// A real server's functions are too large to be inlined.
#define STEP __attribute__((noinline))

enum {
    TICKS_PER_SECOND = 20,
    ENTITIES = 20000,
    PACKETS_PER_TICK = 2000,
    TICKS_BETWEEN_SAVES = 30
};

static struct { double x, z, heading; } entities[ENTITIES];
static unsigned char world[1 << 20];
static volatile unsigned sink;
static char *volatile last_message, *volatile last_packet;

STEP static void move_entities(void) {
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < ENTITIES; i++) {
            entities[i].heading += 0.001 * (i % 7 + 1);
            entities[i].x += cos(entities[i].heading);
            entities[i].z += sin(entities[i].heading);
        }
    }
}

STEP static void grow_crops(void) {
    unsigned random = sink;
    for (int i = 0; i < 400000; i++) {
        random = random * 1664525 + 1013904223;
        world[random % sizeof world] += random >> 31;
    }
    sink = random;
}

STEP static void send_packets(void) {
    for (int i = 0; i < PACKETS_PER_TICK; i++) {
        last_packet = malloc(64 + i);
        free(last_packet);
    }
}

// The leak: nothing frees these.
STEP static void remember_chat(void) {
    for (int i = 0; i < 100; i++)
        last_message = calloc(1, 4000);
}

STEP static unsigned checksum_world(unsigned sum) {
    for (size_t i = 0; i < sizeof world; i++)
        sum = (sum ^ world[i]) * 16777619;
    return sum;
}

// The lag spike: slow work on the tick thread, now and then.
STEP static void autosave(void) {
    for (int region = 0; region < 120; region++)
        sink = checksum_world(sink);
}

STEP static void tick(int number) {
    move_entities();
    grow_crops();
    send_packets();
    remember_chat();
    if (number % TICKS_BETWEEN_SAVES == 0)
        autosave();
    sink++;
}

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv) {
    int ticks = (argc > 1 ? (int)strtol(argv[1], NULL, 10) : 5) * TICKS_PER_SECOND;
    for (int number = 1; number <= ticks; number++) {
        long long next = now_ns() + 1000000000 / TICKS_PER_SECOND;
        tickwise_tick_begin();
        tick(number);
        tickwise_tick_end();
        long long rest = next - now_ns();
        if (rest > 0)
            nanosleep(&(struct timespec){.tv_nsec = (long)rest}, NULL);
    }
    printf("The example server ran %d ticks.\n", ticks);
    return 0;
}
