// The dynamic tables of a loaded module. They stay mapped only inside elf_each_module's callback.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// dl_iterate_phdr, which holds a loader lock that fork does not reset: a child forked meanwhile would
// hang in its first dlopen. This one makes forks wait.
int elf_each_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);
// Once, before the probe's thread starts.
void elf_guard_forks(void);

typedef struct {
    uint64_t bias;
    const Elf64_Sym *symbols;
    const char *strings, *soname;
    const uint32_t *gnu_hash, *hash;
    // The relocations that name a symbol: those of the PLT, and those of data.
    struct {
        const Elf64_Rela *first, *end;
    } relocations[2];
} elf_tables;

elf_tables elf_read_tables(const struct dl_phdr_info *module);
bool elf_is_libc(const elf_tables *tables);

// A function that the module itself defines, or NULL.
const Elf64_Sym *elf_find_function(const elf_tables *tables, const char *name);
// The same for a function or a variable.
const Elf64_Sym *elf_find_export(const elf_tables *tables, const char *name);
bool elf_imports(const elf_tables *tables, const char *name);

const Elf64_Phdr *elf_find_header(const struct dl_phdr_info *module, uint32_t type);
// The loadable segment that holds the address, or NULL.
const Elf64_Phdr *elf_segment_at(const struct dl_phdr_info *module, uint64_t address);
