#include "probe/linux/loaded_elf.h"

#include "probe/system.h"

#include <pthread.h>
#include <string.h>

// Neither side may wait for ever: the forking thread may hold the very lock that we are waiting for.
enum {
    PATIENCE = 2000,
    PAUSE = 50000
};

static atomic_int forks_under_way, visits_under_way;
static THREAD_LOCAL int own_visits;

static void wait_for_none(const atomic_int *count) {
    for (int tries = 0; *count > 0 && tries < PATIENCE; tries++)
        system_sleep(PAUSE);
}

static void before_fork(void) {
    forks_under_way++;
    wait_for_none(&visits_under_way);
}

static void after_fork_in_parent(void) {
    forks_under_way--;
}

static void after_fork_in_child(void) {
    forks_under_way = visits_under_way = 0;
}

void elf_guard_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int elf_each_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context) {
    visits_under_way++;
    for (int tries = 0; !own_visits && forks_under_way > 0 && tries < PATIENCE; tries++) {
        visits_under_way--;
        system_sleep(PAUSE);
        visits_under_way++;
    }
    own_visits++;
    int result = dl_iterate_phdr(visit, context);
    own_visits--;
    visits_under_way--;
    return result;
}

const Elf64_Phdr *elf_find_header(const struct dl_phdr_info *module, uint32_t type) {
    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == type)
            return &module->dlpi_phdr[i];
    return NULL;
}

const Elf64_Phdr *elf_segment_at(const struct dl_phdr_info *module, uint64_t address) {
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

// The loader adds the bias to these entries in place, except where the section is read-only.
static const void *table_at(const struct dl_phdr_info *module, uint64_t value) {
    if (value && !elf_segment_at(module, value))
        value += module->dlpi_addr;
    return value && elf_segment_at(module, value) ? (const void *)value : NULL;
}

elf_tables elf_read_tables(const struct dl_phdr_info *module) {
    elf_tables tables = {.bias = module->dlpi_addr, .soname = ""};
    const Elf64_Phdr *header = elf_find_header(module, PT_DYNAMIC);
    if (!header)
        return tables;
    uint64_t values[DT_NUM] = {0}, gnu_hash = 0, relative_count = 0;
    for (const Elf64_Dyn *entry = (const void *)(tables.bias + header->p_vaddr); entry->d_tag; entry++) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            values[entry->d_tag] = entry->d_un.d_val;
        gnu_hash = entry->d_tag == DT_GNU_HASH ? entry->d_un.d_val : gnu_hash;
        relative_count = entry->d_tag == DT_RELACOUNT ? entry->d_un.d_val : relative_count;
    }
    tables.symbols = table_at(module, values[DT_SYMTAB]);
    tables.strings = table_at(module, values[DT_STRTAB]);
    if (!tables.symbols || !tables.strings)
        return tables;
    tables.soname = tables.strings + values[DT_SONAME];
    tables.gnu_hash = table_at(module, gnu_hash);
    tables.hash = table_at(module, values[DT_HASH]);
    const Elf64_Rela *plt = table_at(module, values[DT_JMPREL]), *data = table_at(module, values[DT_RELA]);
    if (plt) {
        tables.relocations[0].first = plt;
        tables.relocations[0].end = plt + values[DT_PLTRELSZ] / sizeof *plt;
    }
    if (data) {
        tables.relocations[1].first = data + relative_count;
        tables.relocations[1].end = data + values[DT_RELASZ] / sizeof *data;
    }
    return tables;
}

bool elf_is_libc(const elf_tables *tables) {
    return strcmp(tables->soname, "libc.so.6") == 0;
}

static bool defines(const elf_tables *tables, uint32_t index, const char *name) {
    const Elf64_Sym *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(tables->strings + symbol->st_name, name) == 0;
}

const Elf64_Sym *elf_find_export(const elf_tables *tables, const char *name) {
    if (!tables->gnu_hash) {
        for (uint32_t index = 0; tables->hash && index < tables->hash[1]; index++)
            if (defines(tables, index, name))
                return &tables->symbols[index];
        return NULL;
    }
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    uint32_t bucket_count = tables->gnu_hash[0], first_hashed = tables->gnu_hash[1];
    const uint32_t *buckets = tables->gnu_hash + 4 + 2 * tables->gnu_hash[2], *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if (defines(tables, index, name))
            return &tables->symbols[index];
        if (chain[index - first_hashed] & 1)
            break;
    }
    return NULL;
}

const Elf64_Sym *elf_find_function(const elf_tables *tables, const char *name) {
    const Elf64_Sym *symbol = elf_find_export(tables, name);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? symbol : NULL;
}

bool elf_imports(const elf_tables *tables, const char *name) {
    for (unsigned table = 0; table < 2; table++) {
        for (const Elf64_Rela *at = tables->relocations[table].first; at < tables->relocations[table].end;
             at++) {
            const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM(at->r_info)];
            if (symbol->st_shndx == SHN_UNDEF && strcmp(tables->strings + symbol->st_name, name) == 0)
                return true;
        }
    }
    return false;
}
