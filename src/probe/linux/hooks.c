#include "probe/linux/hooks.h"

#include "probe/allocations.h"

#include <string.h>
#include <wchar.h>

// No hooked function has more than three arguments, and all are integers or pointers. So one signature
// serves a whole family: it passes on three registers, used or not.
typedef void *allocator(size_t, size_t, size_t);
#define CALL_REAL(name) ((allocator *)real_##name)(a, b, c)
#define HOOK static __attribute__((aligned(64), no_sanitize("undefined"))) void *

// The sampling hook ends in a jump to the allocator, unless a sample is due.
#define ALLOCATES(name, size)                                                                                \
    static any_function *real_##name;                                                                        \
    __attribute__((noinline, cold)) HOOK sample_##name(size_t a, size_t b, size_t c) {                       \
        bool is_sampled = allocation_is_sampled(size);                                                       \
        void *block = CALL_REAL(name);                                                                       \
        return is_sampled ? allocation_sample(block, size) : allocation_unsampled(block);                    \
    }                                                                                                        \
    HOOK sampling_##name(size_t a, size_t b, size_t c) {                                                     \
        return allocation_is_due(size) ? sample_##name(a, b, c) : CALL_REAL(name);                           \
    }                                                                                                        \
    HOOK tracking_##name(size_t a, size_t b, size_t c) {                                                     \
        return allocation_is_due(size) ? sample_##name(a, b, c) : allocation_unsampled(CALL_REAL(name));     \
    }

// The size is that of the copy, so it is known only afterwards.
#define DUPLICATES(name, size)                                                                               \
    static any_function *real_##name;                                                                        \
    HOOK tracking_##name(size_t a, size_t b, size_t c) {                                                     \
        void *block = CALL_REAL(name);                                                                       \
        return block ? allocation_note(block, size) : NULL;                                                  \
    }

// To size zero it frees the block and returns NULL; any other NULL leaves the block as it was.
#define RESIZES(name, size, is_to_zero)                                                                      \
    static any_function *real_##name;                                                                        \
    HOOK tracking_##name(size_t a, size_t b, size_t c) {                                                     \
        _Atomic uint64_t *entry = live_blocks_begin_resize((void *)a);                                       \
        void *block = CALL_REAL(name);                                                                       \
        if (entry)                                                                                           \
            live_blocks_end_resize(entry, (void *)a, !block && !(is_to_zero));                               \
        return allocation_note(block, size);                                                                 \
    }

#define RELEASES(name)                                                                                       \
    static any_function *real_##name;                                                                        \
    __attribute__((noinline, cold)) HOOK forget_##name(size_t a, size_t b, size_t c) {                       \
        live_blocks_remove((void *)a);                                                                       \
        return CALL_REAL(name);                                                                              \
    }                                                                                                        \
    HOOK tracking_##name(size_t a, size_t b, size_t c) {                                                     \
        return live_blocks_may_hold((void *)a) ? forget_##name(a, b, c) : CALL_REAL(name);                   \
    }

// clang-format off
#define EACH_NEW(X)                                                                                          \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t)            \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define EACH_DELETE(X)                                                                                       \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t) X(_ZdlPvmSt11align_val_t)          \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t) X(_ZdaPvmSt11align_val_t)          \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
#define EACH_FREE(X)                                                                                         \
    X(free) X(cfree) X(free_sized) X(free_aligned_sized) X(dallocx) X(sdallocx) X(mi_free) X(tc_free)

#define DEFINE_NEW(name) ALLOCATES(name, a)

ALLOCATES(malloc, a)
ALLOCATES(calloc, a * b)
ALLOCATES(memalign, b)
ALLOCATES(aligned_alloc, b)
ALLOCATES(valloc, a)
ALLOCATES(pvalloc, a)
EACH_NEW(DEFINE_NEW)
RESIZES(realloc, b, !b)
RESIZES(reallocarray, b * c, !b || !c)
DUPLICATES(strdup, strlen(block) + 1)
DUPLICATES(strndup, strlen(block) + 1)
DUPLICATES(__strdup, strlen(block) + 1)
DUPLICATES(__strndup, strlen(block) + 1)
DUPLICATES(wcsdup, (wcslen(block) + 1) * sizeof(wchar_t))
EACH_FREE(RELEASES)
EACH_DELETE(RELEASES)
// clang-format on

static any_function *real_posix_memalign;

static int tracking_posix_memalign(void **block, size_t alignment, size_t size) {
    int error = ((int (*)(void **, size_t, size_t))real_posix_memalign)(block, alignment, size);
    if (!error)
        allocation_note(*block, size);
    return error;
}

#define ROW(name, role, sampling)                                                                            \
    {#name, role, &real_##name, (any_function *)(sampling), (any_function *)tracking_##name},
#define WITH_FAST_PATH(name) ROW(name, HOOK_ALLOCATES, sampling_##name)
#define PLAIN(name) ROW(name, HOOK_ALLOCATES, tracking_##name)
#define DERIVED(name) ROW(name, HOOK_MAY_CALL_MALLOC, tracking_##name)
#define NEW(name) ROW(name, HOOK_MAY_CALL_MALLOC, sampling_##name)
#define DELETE(name) ROW(name, HOOK_MAY_CALL_MALLOC, NULL)
#define FREE(name) ROW(name, HOOK_RELEASES, NULL)

// clang-format off
const allocator_hook allocator_hooks[] = {
    WITH_FAST_PATH(malloc) WITH_FAST_PATH(calloc) WITH_FAST_PATH(memalign) WITH_FAST_PATH(aligned_alloc)
    WITH_FAST_PATH(valloc) WITH_FAST_PATH(pvalloc)
    PLAIN(realloc) PLAIN(posix_memalign)
    DERIVED(reallocarray) DERIVED(strdup) DERIVED(strndup) DERIVED(__strdup) DERIVED(__strndup) DERIVED(wcsdup)
    EACH_NEW(NEW) EACH_DELETE(DELETE) EACH_FREE(FREE)
    {0},
};
// clang-format on
