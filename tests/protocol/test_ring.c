#include "probe/random.h"
#include "protocol/ring.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum {
    WRITERS = 4,
    RECORDS = 20000
};

static RING_STORAGE(1 << 14) storage;
static uint64_t record[RING_MAX_RECORD / 8];

static size_t size_of_rest(uint64_t number) {
    return random_next(&number) % 300;
}

static void *write_records(void *writer) {
    char rest[300];
    for (uint64_t number = 0; number < RECORDS; number++) {
        memset(rest, (int)number, sizeof rest);
        while (!ring_write(RING_OF(storage), (uint64_t[]){(uintptr_t)writer, number}, 16, rest,
                           size_of_rest(number)))
            sched_yield();
    }
    return NULL;
}

static void records_of_many_writers_arrive_whole_and_in_order(void **state) {
    (void)state;
    pthread_t threads[WRITERS];
    uint64_t expected[WRITERS] = {0};
    for (uintptr_t writer = 0; writer < WRITERS; writer++)
        pthread_create(&threads[writer], NULL, write_records, (void *)writer);
    for (int received = 0; received < WRITERS * RECORDS; received++) {
        size_t size;
        while (!(size = ring_read(RING_OF(storage), record)))
            sched_yield();
        assert_int_equal(record[1], expected[record[0]]++);
        assert_int_equal(size, 16 + size_of_rest(record[1]));
        for (size_t at = 16; at < size; at++)
            assert_int_equal(((uint8_t *)record)[at], (uint8_t)record[1]);
    }
    for (int writer = 0; writer < WRITERS; writer++)
        pthread_join(threads[writer], NULL);
    assert_int_equal(ring_backlog(RING_OF(storage)), 0);
}

static void a_full_ring_refuses_and_loses_nothing(void **state) {
    (void)state;
    uint64_t written = 0;
    while (ring_write(RING_OF(storage), &written, sizeof written, NULL, 0))
        written++;
    assert_int_equal(written, sizeof storage.words / 16);
    for (uint64_t number = 0; number < written; number++) {
        assert_int_equal(ring_read(RING_OF(storage), record), 8);
        assert_int_equal(record[0], number);
    }
}

static void the_reader_gets_past_an_unfinished_record(void **state) {
    (void)state;
    storage.positions.head += 7;
    assert_true(ring_write(RING_OF(storage), &(uint64_t){42}, 8, NULL, 0));
    assert_int_equal(ring_read(RING_OF(storage), record), 0);
    ring_skip_damage(RING_OF(storage));
    assert_int_equal(ring_read(RING_OF(storage), record), 8);
    assert_int_equal(record[0], 42);
}

static void the_ring_works_again_after_any_scribble(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        for (size_t word = 0; word < sizeof storage.words / 8; word++)
            storage.words[word] = random_next(&seed);
        storage.positions.head += random_next(&seed) >> round % 64;
        storage.positions.tail += random_next(&seed) >> round % 63;
        assert_int_equal(ring_read(RING_OF(storage), record), 0);
        ring_skip_damage(RING_OF(storage));
        assert_true(ring_write(RING_OF(storage), &seed, 8, NULL, 0));
        assert_int_equal(ring_read(RING_OF(storage), record), 8);
        assert_int_equal(record[0], seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_of_many_writers_arrive_whole_and_in_order),
        cmocka_unit_test(a_full_ring_refuses_and_loses_nothing),
        cmocka_unit_test(the_reader_gets_past_an_unfinished_record),
        cmocka_unit_test(the_ring_works_again_after_any_scribble),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
