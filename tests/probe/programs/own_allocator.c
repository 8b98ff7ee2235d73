// A program with its allocator built in.
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

static _Alignas(16) char heap[64 << 20];
static _Atomic size_t used;

__attribute__((noinline)) void *malloc(size_t size) {
    size = (size + 15) & ~(size_t)15;
    return heap + atomic_fetch_add(&used, size);
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *block, size_t size) {
    return block ? memmove(malloc(size), block, size) : malloc(size);
}

void free(void *block) {
    (void)block;
}

int main(void) {
    return !malloc(32 << 20);
}
