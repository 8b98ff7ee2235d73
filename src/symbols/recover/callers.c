#include "symbols/recover/callers.h"

GHashTable *callers_new(void) {
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

bool callers_note(GHashTable *sets, uint64_t function, uint64_t caller) {
    caller_set *set = g_hash_table_lookup(sets, &function);
    if (!set) {
        set = g_new0(caller_set, 1);
        set->function = function;
        g_hash_table_add(sets, set);
    }
    bool is_known = set->is_open || caller == function;
    for (unsigned i = 0; i < set->count; i++)
        is_known |= set->callers[i] == caller;
    if (is_known)
        return false;
    if (caller > UINT32_MAX || set->count == MAX_CALLERS)
        set->is_open = true;
    else
        set->callers[set->count++] = caller;
    return true;
}
