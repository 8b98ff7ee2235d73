// The state that the parts of the ELF reader share.
#pragma once

#include "symbols/image.h"

#include <libelf.h>

typedef struct {
    uint64_t offset, size;
} file_range;

typedef struct {
    file_range symbols, strings;
} elf_symbol_section;

typedef struct {
    address_range range;
    uint64_t entry_size;
} elf_stub_section;

typedef struct {
    binary_image image;
    uint64_t eh_frame_hdr; // 0 without one
    elf_symbol_section symtab, dynsym;
    file_range debuglink;
    file_range plt_relocations, relocations;
    elf_stub_section stubs[4];
    size_t stub_count;
    GHashTable *imports; // slot -> Elf64_Rela, read at first use
    binary_file *debug_file;
    binary_image *debug_image;
} elf_image;

void elf_load_symbols(binary_image *image, const char *path, GPtrArray *tables);
char *elf_dynamic_name(elf_image *elf, uint32_t index);
char *elf_import_at(binary_image *image, uint64_t slot, uint64_t *resolver);
