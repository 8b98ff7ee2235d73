// Finds classes and vtables as GCC and Clang lay them out.
//   type_info: vptr, name, then one base, or two 32-bit words and a pointer and an offset for each base
//   vtable:    offset to the object's top, type_info, slots
#include "symbols/recover/build.h"

#include <string.h>

typedef enum {
    NO_CLASS = 1,
    NO_BASES,
    ONE_BASE,
    LISTED_BASES,
} type_kind;

enum {
    MAX_KIND_NAME = 64,
    MAX_OBJECT_SIZE = 1 << 24
};

typedef struct {
    index_builder *builder;
    const pointer_map *pointers;
    GHashTable *kinds; // a type_info's vptr -> type_kind
} type_scan;

// The name of the class that `vptr` is the vtable of, wherever the C++ runtime is.
static char *runtime_class_name(type_scan *scan, uint32_t vptr) {
    binary_image *image = scan->builder->index->image;
    uint32_t type = vptr & POINTER_IMPORT ? vptr : pointer_at(scan->pointers, vptr - 8);
    if (type & POINTER_IMPORT)
        return image->format->import_name(image, type - POINTER_IMPORT);
    uint32_t name = pointer_at(scan->pointers, type + 8);
    return name ? image_string(image, name, MAX_KIND_NAME) : NULL;
}

static type_kind kind_named(const char *name) {
    if (name && strstr(name, "N10__cxxabiv117__class_type_infoE"))
        return NO_BASES;
    if (name && strstr(name, "N10__cxxabiv120__si_class_type_infoE"))
        return ONE_BASE;
    return name && strstr(name, "N10__cxxabiv121__vmi_class_type_infoE") ? LISTED_BASES : NO_CLASS;
}

static type_kind kind_at(type_scan *scan, uint32_t type) {
    uint32_t vptr = pointer_at(scan->pointers, type), name = pointer_at(scan->pointers, type + 8);
    // A vtable has a pointer before its first slot, and a number before that.
    if (!(vptr & POINTER_IMPORT) &&
        (!pointer_at(scan->pointers, vptr - 8) || pointer_at(scan->pointers, vptr - 16)))
        return NO_CLASS;
    if (!name || !image_is(scan->builder->index->image, name, REGION_DATA))
        return NO_CLASS;
    type_kind kind = GPOINTER_TO_UINT(g_hash_table_lookup(scan->kinds, GUINT_TO_POINTER(vptr)));
    if (!kind) {
        g_autofree char *runtime_class = runtime_class_name(scan, vptr);
        kind = kind_named(runtime_class);
        g_hash_table_insert(scan->kinds, GUINT_TO_POINTER(vptr), GUINT_TO_POINTER(kind));
    }
    return kind;
}

static void find_classes(type_scan *scan) {
    GArray *classes = scan->builder->index->classes;
    for (uint32_t slot = 0; (slot = pointer_next(scan->pointers, slot)) && classes->len < INDEX_MAX_CLASSES;)
        if (kind_at(scan, slot) != NO_CLASS) {
            class_record class = {.type = slot, .name = pointer_at(scan->pointers, slot + 8)};
            g_array_append_val(classes, class);
        }
}

// The slots that point at the direct bases, 16 bytes apart.
static address_range base_slots(type_scan *scan, uint32_t type) {
    type_kind kind = kind_at(scan, type);
    uint32_t count = 0;
    if (kind == ONE_BASE)
        return (address_range){type + 16, type + 24};
    if (kind == LISTED_BASES && image_read(scan->builder->index->image, type + 20, &count, sizeof count))
        return (address_range){type + 24, type + 24 + MIN(count, INDEX_MAX_ANCESTORS) * 16};
    return (address_range){type + 16, type + 16};
}

// Breadth first, with the list so far as the queue.
static void list_ancestors(type_scan *scan, uint32_t number) {
    image_index *index = scan->builder->index;
    class_record *class = &g_array_index(index->classes, class_record, number);
    add_ancestor(index, class, number);
    for (size_t i = 0; i < class->ancestor_count; i++) {
        uint32_t ancestor = g_array_index(index->ancestors, uint32_t, class->first_ancestor + i);
        address_range slots = base_slots(scan, g_array_index(index->classes, class_record, ancestor).type);
        for (uint64_t slot = slots.start; slot < slots.end; slot += 16) {
            int32_t base = index_class(index, pointer_at(scan->pointers, slot));
            if (base >= 0 && !index_derives(index, number, base))
                add_ancestor(index, class, base);
        }
    }
}

static void find_vtables(type_scan *scan) {
    image_index *index = scan->builder->index;
    size_t next_class = 0;
    uint64_t type_end = 0; // pointers to bases look like the heads of vtables
    for (uint32_t slot = 0; (slot = pointer_next(scan->pointers, slot));) {
        if (next_class < index->classes->len &&
            g_array_index(index->classes, class_record, next_class).type == slot) {
            type_end = base_slots(scan, slot).end;
            next_class++;
        }
        if (slot < type_end || pointer_at(scan->pointers, slot - 8))
            continue;
        int32_t class = index_class(index, pointer_at(scan->pointers, slot));
        int64_t to_top;
        if (class >= 0 && image_read(index->image, slot - 8, &to_top, sizeof to_top) && to_top <= 0 &&
            to_top > -MAX_OBJECT_SIZE)
            add_vtable(scan->builder, slot + 8, class, to_top != 0);
    }
}

void scan_itanium_types(index_builder *builder) {
    type_scan scan = {builder, &builder->pointers, g_hash_table_new(NULL, NULL)};
    find_classes(&scan);
    for (size_t i = 0; i < builder->index->classes->len; i++)
        list_ancestors(&scan, i);
    find_vtables(&scan);
    g_hash_table_unref(scan.kinds);
}
