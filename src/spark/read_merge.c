// A member is a key, a side and a node's index in one number, so that sorting brings a group together.
// The members are a stack, with the callees of each group on the current path.
#include "spark/read_merge.h"

#include <stdlib.h>

enum {
    SIDE_SHIFT = 31,
    KEY_SHIFT = 32
};

static uint64_t *member_at(const spark_merger *merger, uint32_t position) {
    return &g_array_index(merger->members, uint64_t, position);
}

const spark_node *spark_merge_member(const spark_merger *merger, spark_group group, uint32_t which,
                                     int *side) {
    uint32_t place = (uint32_t)*member_at(merger, group.first + which);
    if (side)
        *side = place >> SIDE_SHIFT;
    return &merger->trees[place >> SIDE_SHIFT]->nodes[place & INT32_MAX];
}

static void push_siblings(spark_merger *merger, int side, uint32_t first, uint32_t end) {
    const spark_node *nodes = merger->trees[side]->nodes;
    for (uint32_t i = first; i < end; i = nodes[i].end) {
        uint64_t key = merger->key_of(merger, side, &nodes[i]);
        uint64_t member = key << KEY_SHIFT | (uint64_t)side << SIDE_SHIFT | i;
        g_array_append_val(merger->members, member);
    }
}

static int compare_members(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// Visits the members from `first` on, and takes them off the stack.
static void visit_groups(spark_merger *merger, uint32_t first) {
    uint32_t end = merger->members->len;
    if (first == end)
        return;
    qsort(member_at(merger, first), end - first, sizeof(uint64_t), compare_members);
    for (spark_group group = {.first = first}; group.first < end; group.first += group.count) {
        group.key = *member_at(merger, group.first) >> KEY_SHIFT;
        for (group.count = 1; group.first + group.count < end; group.count++)
            if (*member_at(merger, group.first + group.count) >> KEY_SHIFT != group.key)
                break;
        merger->visit(merger, group);
    }
    g_array_set_size(merger->members, first);
}

void spark_merge_callees(spark_merger *merger, spark_group group) {
    uint32_t first = merger->members->len;
    for (uint32_t i = 0; i < group.count; i++) {
        int side;
        const spark_node *node = spark_merge_member(merger, group, i, &side);
        push_siblings(merger, side, node - merger->trees[side]->nodes + 1, node->end);
    }
    visit_groups(merger, first);
}

void spark_merge_threads(spark_merger *merger) {
    merger->members = g_array_new(false, false, sizeof(uint64_t));
    for (int side = 0; side < 2 && merger->trees[side]; side++)
        push_siblings(merger, side, 0, merger->trees[side]->node_count);
    visit_groups(merger, 0);
    g_clear_pointer(&merger->members, g_array_unref);
}
