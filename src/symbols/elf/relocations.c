// What the loader writes into an ELF image.
#include "symbols/elf/elf.h"

static void add_imports(void *imports, const void *records, size_t size, uint64_t position G_GNUC_UNUSED) {
    const Elf64_Rela *relocations = records;
    for (size_t i = 0; i < size / sizeof *relocations; i++) {
        unsigned type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_IRELATIVE)
            continue;
        Elf64_Rela *copy = g_memdup2(&relocations[i], sizeof *copy);
        g_hash_table_replace(imports, &copy->r_offset, copy);
    }
}

char *elf_import_at(binary_image *image, uint64_t slot, uint64_t *resolver) {
    elf_image *elf = (elf_image *)image;
    if (!elf->imports) {
        elf->imports = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        const file_range tables[] = {elf->plt_relocations, elf->relocations};
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
            binary_file_scan(image->file, tables[i].offset, tables[i].size, sizeof(Elf64_Rela), add_imports,
                             elf->imports);
    }
    const Elf64_Rela *relocation = g_hash_table_lookup(elf->imports, &slot);
    if (!relocation)
        return NULL;
    if (ELF64_R_TYPE(relocation->r_info) != R_X86_64_IRELATIVE)
        return elf_dynamic_name(image, ELF64_R_SYM(relocation->r_info));
    *resolver = relocation->r_addend;
    return NULL;
}

typedef struct {
    elf_image *elf;
    pointer_visitor *visit;
    void *context;
    uint64_t at; // the address that the current scan, or bitmap, starts from
} pointer_walk;

static void visit_symbolic(pointer_walk *walk, const Elf64_Rela *relocation) {
    uint32_t index = ELF64_R_SYM(relocation->r_info);
    Elf64_Sym symbol;
    if (!elf_dynamic_symbol(walk->elf, index, &symbol))
        return;
    if (symbol.st_shndx == SHN_UNDEF)
        walk->visit(walk->context, relocation->r_offset, index, true);
    else
        walk->visit(walk->context, relocation->r_offset, symbol.st_value + relocation->r_addend, false);
}

static void visit_relocations(void *context, const void *records, size_t size,
                              uint64_t position G_GNUC_UNUSED) {
    pointer_walk *walk = context;
    const Elf64_Rela *relocations = records;
    for (size_t i = 0; i < size / sizeof *relocations; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        unsigned type = ELF64_R_TYPE(relocation->r_info);
        if (type == R_X86_64_RELATIVE)
            walk->visit(walk->context, relocation->r_offset, relocation->r_addend, false);
        else if (type == R_X86_64_64)
            visit_symbolic(walk, relocation);
        else if (type == R_X86_64_COPY) // if it is a vtable, its second word tells whose
            walk->visit(walk->context, relocation->r_offset + 8, ELF64_R_SYM(relocation->r_info), true);
    }
}

static void visit_in_place(pointer_walk *walk, uint64_t slot) {
    uint64_t value;
    if (image_read(&walk->elf->image, slot, &value, sizeof value))
        walk->visit(walk->context, slot, value, false);
}

// An even entry is a slot; an odd one is a bitmap of the 63 slots that follow.
static void visit_packed(void *context, const void *records, size_t size, uint64_t position G_GNUC_UNUSED) {
    pointer_walk *walk = context;
    const uint64_t *entries = records;
    for (size_t i = 0; i < size / 8; i++) {
        if (entries[i] % 2 == 0) {
            visit_in_place(walk, entries[i]);
            walk->at = entries[i] + 8;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, walk->at += 8)
            if (entries[i] >> bit & 1)
                visit_in_place(walk, walk->at);
    }
}

// A fixed executable has no relocations for its own addresses, but they are too large to be mistaken.
static void visit_words(void *context, const void *records, size_t size, uint64_t position) {
    pointer_walk *walk = context;
    const uint64_t *words = records;
    for (size_t i = 0; i < size / 8; i++)
        if (words[i] && words[i] <= UINT32_MAX && image_region_at(&walk->elf->image, words[i]))
            walk->visit(walk->context, walk->at + position + i * 8, words[i], false);
}

void elf_each_pointer(binary_image *image, pointer_visitor *visit, void *context) {
    elf_image *elf = (elf_image *)image;
    pointer_walk walk = {elf, visit, context, 0};
    for (size_t i = 0; image->is_fixed && i < image->regions->len; i++) {
        const image_region *region = &g_array_index(image->regions, image_region, i);
        walk.at = region->range.start;
        if (region->kind == REGION_DATA && walk.at % 8 == 0)
            image_scan(image, region->range, 8, visit_words, &walk);
    }
    binary_file_scan(image->file, elf->relocations.offset, elf->relocations.size, sizeof(Elf64_Rela),
                     visit_relocations, &walk);
    binary_file_scan(image->file, elf->packed_relocations.offset, elf->packed_relocations.size, 8,
                     visit_packed, &walk);
}
