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
        return elf_dynamic_name(elf, ELF64_R_SYM(relocation->r_info));
    *resolver = relocation->r_addend;
    return NULL;
}
