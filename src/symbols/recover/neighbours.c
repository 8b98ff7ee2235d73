// A linker keeps the functions of one source file together.
#include "symbols/recover/cxx.h"
#include "symbols/recover/functions.h"

enum {
    MAX_NEIGHBOURS = 40 // on each side
};

// The class of the nearest function on one side that has a name or a vtable. Templates lie among
// everybody's code, so they do not count.
static char *neighbouring_scope(recovery *labels, int32_t function, int side) {
    const image_index *index = labels->index;
    for (int distance = 1; distance <= MAX_NEIGHBOURS; distance++) {
        int32_t other = function + side * distance;
        if (other < 0 || (uint32_t)other >= index->function_count)
            break;
        g_auto(guess) known = function_known(labels, index->starts[other]);
        g_autofree char *scope =
            known.evidence ? g_steal_pointer(&known.scope) : evidence_class(index, other);
        if (scope && !cxx_is_library(scope))
            return g_steal_pointer(&scope);
    }
    return NULL;
}

guess guess_from_neighbours(recovery *labels, uint64_t start) {
    int32_t function = index_function(labels->index, start);
    g_autofree char *before = function < 0 ? NULL : neighbouring_scope(labels, function, -1);
    g_autofree char *after = before ? neighbouring_scope(labels, function, 1) : NULL;
    return after && !strcmp(before, after) ? guess_about("neighbours", "code near ", before) : (guess){0};
}
