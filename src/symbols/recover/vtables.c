// Credits each virtual function to the class that implements it, under either C++ ABI.
#include "symbols/recover/build.h"

void add_ancestor(image_index *index, class_record *class, uint32_t ancestor) {
    if (!class->ancestor_count)
        class->first_ancestor = index->ancestors->len;
    if (class->ancestor_count == INDEX_MAX_ANCESTORS)
        return;
    g_array_append_val(index->ancestors, ancestor);
    class->ancestor_count++;
}

static int32_t common_ancestor(const image_index *index, uint32_t one, uint32_t other) {
    const class_record *class = &g_array_index(index->classes, class_record, one);
    for (size_t i = 0; i < class->ancestor_count; i++) {
        uint32_t ancestor = g_array_index(index->ancestors, uint32_t, class->first_ancestor + i);
        if (index_derives(index, other, ancestor))
            return ancestor;
    }
    return INDEX_NONE;
}

static void add_slot(image_index *index, virtual_record *record, uint32_t class, unsigned slot,
                     bool secondary) {
    if (record->conflicting)
        return;
    bool is_first = !record->owner;
    int32_t owner = is_first ? (int32_t) class : common_ancestor(index, record->owner - 1, class);
    if (owner < 0 || (!is_first && record->slot != slot)) {
        record->conflicting = true;
        return;
    }
    if (record->owner != owner + 1)
        *record = (virtual_record){.owner = owner + 1, .slot = slot, .secondary = secondary};
    if (owner == (int32_t) class) {
        record->secondary = secondary && (record->secondary || !record->in_owner);
        record->in_owner = true;
    }
}

// GCC leaves both destructors of an abstract class null.
static bool is_null_pair(index_builder *builder, uint32_t slot) {
    uint64_t words[2];
    return !pointer_at(&builder->pointers, slot + 8) && pointer_at(&builder->pointers, slot + 16) &&
           image_read(builder->index->image, slot, words, sizeof words) && !words[0] && !words[1];
}

// Nothing gives a table's length. It ends at a word that is no function, or that code refers to and
// that therefore begins something else.
void add_vtable(index_builder *builder, uint32_t address, uint32_t owner, bool secondary) {
    image_index *index = builder->index;
    vtable_record vtable = {address, owner};
    g_array_append_val(index->vtables, vtable);
    g_array_index(index->classes, class_record, owner).has_vtable = true;
    for (unsigned slot = 0; slot < INDEX_MAX_SLOTS; slot++) {
        uint32_t at = address + slot * 8, target = pointer_at(&builder->pointers, at);
        if (slot && index_uses(index, at))
            return;
        int32_t function = finder_find(&builder->finder, target);
        if (function >= 0)
            add_slot(index, &index->virtuals[function], owner, slot, secondary);
        else if (!target && is_null_pair(builder, at))
            slot++;
        else if (!(target & POINTER_IMPORT) && !image_is(index->image, target, REGION_CODE))
            return;
    }
}
