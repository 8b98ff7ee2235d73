// A library to load late. It is built twice, with different names and frame sizes inside.
#include "scenario.h"

static void *volatile kept;

FRAME static void WORK(double milliseconds) {
    volatile char padding[PADDING] = {0};
    SPIN(milliseconds + padding[0]);
}

FRAME void library_spin(double milliseconds) {
    WORK(milliseconds);
}

FRAME void *library_allocate(size_t size) {
    return malloc(size);
}

FRAME void library_free(void *block) {
    free(block);
}

__attribute__((constructor)) FRAME static void library_constructor(void) {
    kept = getenv("ALLOCATE_IN_CONSTRUCTOR") ? malloc(50 << 20) : NULL;
}
