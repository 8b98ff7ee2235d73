// The names in a PE file: exports, imports, the symbol table that MinGW leaves, and the way to its PDB.
#include "symbols/pe/pe.h"

#include "symbols/pe/pdb.h"

#include <string.h>

typedef struct {
    uint32_t unused[5];
    uint32_t function_count, name_count, functions, names, ordinals;
} export_directory;

typedef struct {
    uint32_t names, unused[3], slots;
} import_entry;

// A COFF symbol is an 8-byte name, a 32-bit value, a 16-bit section and type, a class and a count of
// the records that belong to it.
enum {
    COFF_SIZE = 18,
    COFF_VALUE = 8,
    COFF_SECTION = 12,
    COFF_TYPE = 14,
    COFF_CLASS = 16,
    COFF_EXTRA = 17,
    TYPE_FUNCTION = 0x20,
    CLASS_EXTERNAL = 2,
    MAX_IMPORTED_MODULES = 4096,
};

static char *read_export_name(void *image, uint32_t address) {
    return image_string(image, address, SYMBOL_NAME_LIMIT);
}

// An export has no size, so it names only the function that starts there and never a private one after it.
static symbol_table *read_exports(pe_image *pe) {
    binary_image *image = &pe->image;
    symbol_table *table = symbol_table_new(read_export_name, image, NULL);
    export_directory exports;
    if (!image_read(image, pe->directories[PE_EXPORTS].address, &exports, sizeof exports))
        return table;
    for (uint64_t i = 0; i < exports.name_count; i++) {
        uint32_t name, address;
        uint16_t ordinal;
        if (!image_read(image, exports.names + i * 4, &name, 4) ||
            !image_read(image, exports.ordinals + i * 2, &ordinal, 2) ||
            !image_read(image, exports.functions + ordinal * 4ull, &address, 4))
            break;
        if (image_is(image, address, REGION_CODE))
            symbol_table_add(table, address, 0, SYMBOL_GLOBAL, name);
    }
    return table;
}

static bool read_coff_symbol(pe_image *pe, uint64_t number, uint8_t record[COFF_SIZE]) {
    return number < pe->symbol_count &&
           binary_file_read(pe->image.file, pe->symbols_offset + number * COFF_SIZE, record, COFF_SIZE);
}

// A long name is four zeros and an offset into the strings that follow the symbols.
static char *read_coff_name(void *source, uint32_t number) {
    pe_image *pe = source;
    uint8_t record[COFF_SIZE];
    if (!read_coff_symbol(pe, number, record))
        return NULL;
    if (load_32(record))
        return g_strndup((const char *)record, COFF_VALUE);
    uint64_t strings = pe->symbols_offset + (uint64_t)pe->symbol_count * COFF_SIZE;
    return binary_file_string(pe->image.file, strings + load_32(record + 4), SYMBOL_NAME_LIMIT);
}

static symbol_table *read_coff_symbols(pe_image *pe) {
    symbol_table *table = symbol_table_new(read_coff_name, pe, NULL);
    uint8_t record[COFF_SIZE];
    for (uint64_t i = 0; read_coff_symbol(pe, i, record); i += 1 + record[COFF_EXTRA]) {
        uint64_t address =
            pe_code_address(pe->sections, load_16(record + COFF_SECTION), load_32(record + COFF_VALUE));
        if (address && load_16(record + COFF_TYPE) == TYPE_FUNCTION)
            symbol_table_add(table, address, 0,
                             record[COFF_CLASS] == CLASS_EXTERNAL ? SYMBOL_GLOBAL : SYMBOL_LOCAL, i);
    }
    return table;
}

void pe_load_symbols(binary_image *image, const char *path G_GNUC_UNUSED, GPtrArray *tables) {
    g_ptr_array_add(tables, read_exports((pe_image *)image));
    g_ptr_array_add(tables, read_coff_symbols((pe_image *)image));
}

// Takes over `path`.
static bool try_pdb(binary_image *image, char *path, GPtrArray *tables) {
    pdb_file *pdb = pdb_open(binary_file_open(path), NULL);
    bool matches = pdb && !strcmp(pdb_build_id(pdb), image->build_id);
    if (matches)
        pdb_load_symbols(pdb, tables);
    pdb_unref(pdb);
    g_free(path);
    return matches;
}

// Only beside the image: the folder that it names could be a network share.
void pe_load_pdb(binary_image *image, const char *path, GPtrArray *tables) {
    const char *name = ((pe_image *)image)->pdb_name;
    if (!path || !name)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *extension = strrchr(path, '.');
    if (!try_pdb(image, g_build_filename(folder, name, NULL), tables) && extension)
        try_pdb(image, g_strdup_printf("%.*s.pdb", (int)(extension - path), path), tables);
}

// The entry of `names` in the same place as a slot is a flagged ordinal, or points at a hint and a name.
char *pe_import_at(binary_image *image, uint64_t slot, uint64_t *resolver G_GNUC_UNUSED) {
    uint64_t table = ((pe_image *)image)->directories[PE_IMPORTS].address;
    import_entry entry, nearest = {0};
    for (size_t i = 0; i < MAX_IMPORTED_MODULES &&
                       image_read(image, table + i * sizeof entry, &entry, sizeof entry) && entry.slots;
         i++)
        if (entry.slots <= slot && entry.slots > nearest.slots)
            nearest = entry;
    uint64_t name = 0;
    for (uint64_t at = 0; nearest.slots && nearest.slots + at <= slot; at += 8)
        if (!image_read(image, (nearest.names ? nearest.names : nearest.slots) + at, &name, sizeof name) ||
            !name)
            return NULL;
    return name && name <= INT32_MAX ? image_string(image, name + 2, SYMBOL_NAME_LIMIT) : NULL;
}
