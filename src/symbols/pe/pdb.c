#include "symbols/pe/pdb.h"

#include "symbols/demangle.h"
#include "symbols/pe/msf.h"
#include "symbols/pe/pe.h"

#include <string.h>

// The stream that lists the object files ("modules") and says where everything else is.
typedef struct {
    uint32_t signature, version, age;
    uint16_t unused[4], records_stream, more_unused;
    uint32_t modules_size, contributions_size, section_map_size, files_size, type_servers_size;
    uint32_t mfc_server, extra_streams_size, edit_and_continue_size;
    uint32_t tail[2];
} dbi_header;

enum {
    STREAM_INFO = 1,
    STREAM_DBI = 3,
    NO_STREAM = 0xffff,
    INFO_GUID = 12,
    GUID_SIZE = 16,
    // Places in the list of extra streams.
    EXTRA_ADDRESS_MAP = 4,
    EXTRA_SECTIONS = 5,
    // A module's entry, which two strings follow.
    MODULE_STREAM = 34,
    MODULE_SYMBOLS_SIZE = 36,
    MODULE_SIZE = 64,
    // A record is a 16-bit length that does not count itself, a 16-bit kind, and these fields.
    PUBLIC = 0x110e,
    PUBLIC_OFFSET = 8,
    PUBLIC_SECTION = 12,
    PUBLIC_NAME = 14,
    LOCAL_PROCEDURE = 0x110f,
    GLOBAL_PROCEDURE = 0x1110,
    LOCAL_PROCEDURE_ID = 0x1146,
    GLOBAL_PROCEDURE_ID = 0x1147,
    PROCEDURE_END = 8,
    PROCEDURE_SIZE = 16,
    PROCEDURE_OFFSET = 32,
    PROCEDURE_SECTION = 36,
    PROCEDURE_NAME = 39,
};

typedef struct {
    uint32_t offset;
    uint16_t stream, size;
} name_place;

struct pdb_file {
    binary_file *file;
    msf_file *msf;
    dbi_header dbi;
    char *build_id;
    GArray *sections; // of pe_section
    GArray *names;    // of name_place; a symbol's key is its place here
    bool has_procedures;
};

static void clear_pdb(void *pointer) {
    pdb_file *pdb = pointer;
    msf_close(pdb->msf);
    binary_file_close(pdb->file);
    g_free(pdb->build_id);
    g_array_unref(pdb->sections);
    g_array_unref(pdb->names);
}

void pdb_unref(pdb_file *pdb) {
    if (pdb)
        g_rc_box_release_full(pdb, clear_pdb);
}

static uint16_t extra_stream(pdb_file *pdb, unsigned which) {
    const dbi_header *dbi = &pdb->dbi;
    uint64_t list = sizeof *dbi + dbi->modules_size + dbi->contributions_size + dbi->section_map_size +
                    dbi->files_size + dbi->type_servers_size + dbi->edit_and_continue_size;
    uint16_t stream;
    bool is_listed =
        which < dbi->extra_streams_size / 2 && msf_read(pdb->msf, STREAM_DBI, list + which * 2, &stream, 2);
    return is_listed ? stream : NO_STREAM;
}

// Returns what is wrong, or NULL.
static const char *read_headers(pdb_file *pdb) {
    uint8_t id[PE_BUILD_ID_SIZE];
    if (!pdb->file || !msf_recognise(pdb->file))
        return "it is not a PDB";
    pdb->msf = msf_open(pdb->file);
    if (!pdb->msf || !msf_read(pdb->msf, STREAM_INFO, INFO_GUID, id, GUID_SIZE) ||
        !msf_read(pdb->msf, STREAM_DBI, 0, &pdb->dbi, sizeof pdb->dbi) ||
        pdb->dbi.modules_size > msf_size(pdb->msf, STREAM_DBI))
        return "the PDB is damaged or cut short";
    // The age beside the GUID grows whenever a tool edits the file; this one stays the image's.
    memcpy(id + GUID_SIZE, &pdb->dbi.age, sizeof pdb->dbi.age);
    pdb->build_id = hex_string(id, sizeof id);
    if (msf_size(pdb->msf, extra_stream(pdb, EXTRA_ADDRESS_MAP)))
        return "the PDB is for an image that was rearranged after linking (OMAP), which is not supported";
    uint16_t stream = extra_stream(pdb, EXTRA_SECTIONS);
    g_array_set_size(pdb->sections, msf_size(pdb->msf, stream) / sizeof(pe_section));
    if (!msf_read(pdb->msf, stream, 0, pdb->sections->data, pdb->sections->len * sizeof(pe_section)))
        return "the PDB lists no sections";
    return NULL;
}

pdb_file *pdb_open(binary_file *file, GError **error) {
    pdb_file *pdb = g_rc_box_new0(pdb_file);
    pdb->file = file;
    pdb->sections = g_array_new(FALSE, FALSE, sizeof(pe_section));
    pdb->names = g_array_new(FALSE, FALSE, sizeof(name_place));
    const char *problem = read_headers(pdb);
    if (!problem)
        return pdb;
    symbols_fail(error, "%s", problem);
    pdb_unref(pdb);
    return NULL;
}

const char *pdb_build_id(const pdb_file *pdb) {
    return pdb->build_id;
}

static char *read_name(void *source, uint32_t key) {
    pdb_file *pdb = source;
    name_place place = g_array_index(pdb->names, name_place, key);
    g_autofree char *name = g_malloc0(place.size + 1);
    return msf_read(pdb->msf, place.stream, place.offset, name, place.size) ? g_steal_pointer(&name) : NULL;
}

// A public name is better than a procedure's for its parameters, but only if it can be demangled.
static char *read_public_name(void *source, uint32_t key) {
    g_autofree char *name = read_name(source, key);
    if (name && *name == '?' && ((pdb_file *)source)->has_procedures) {
        g_autofree char *demangled = demangle_symbol(name);
        if (!demangled)
            return NULL;
    }
    return g_steal_pointer(&name);
}

static void add_symbol(pdb_file *pdb, symbol_table *table, uint64_t address, uint32_t size, name_place name) {
    if (!address)
        return;
    symbol_table_add(table, address, size, SYMBOL_GLOBAL, pdb->names->len);
    g_array_append_val(pdb->names, name);
}

static bool is_procedure(unsigned kind) {
    return kind == LOCAL_PROCEDURE || kind == GLOBAL_PROCEDURE || kind == LOCAL_PROCEDURE_ID ||
           kind == GLOBAL_PROCEDURE_ID;
}

static void read_records(pdb_file *pdb, uint16_t stream, uint64_t at, uint64_t end, symbol_table *table) {
    uint8_t record[PROCEDURE_NAME] = {0};
    while (at + 4 <= end && msf_read(pdb->msf, stream, at, record, MIN(sizeof record, end - at))) {
        unsigned size = load_16(record) + 2, kind = load_16(record + 2);
        uint64_t next = at + size;
        if (kind == PUBLIC && size > PUBLIC_NAME) {
            uint64_t address = pe_code_address(pdb->sections, load_16(record + PUBLIC_SECTION),
                                               load_32(record + PUBLIC_OFFSET));
            add_symbol(pdb, table, address, 0, (name_place){at + PUBLIC_NAME, stream, size - PUBLIC_NAME});
        } else if (is_procedure(kind) && size > PROCEDURE_NAME) {
            uint64_t address = pe_code_address(pdb->sections, load_16(record + PROCEDURE_SECTION),
                                               load_32(record + PROCEDURE_OFFSET));
            add_symbol(pdb, table, address, load_32(record + PROCEDURE_SIZE),
                       (name_place){at + PROCEDURE_NAME, stream, size - PROCEDURE_NAME});
            next = MAX(next, load_32(record + PROCEDURE_END)); // past its variables
        }
        at = next;
    }
}

static void read_procedures(pdb_file *pdb, symbol_table *table) {
    size_t size = pdb->dbi.modules_size;
    g_autofree char *modules = g_malloc0(size + 1);
    g_autofree bool *seen = g_new0(bool, NO_STREAM + 1);
    if (!msf_read(pdb->msf, STREAM_DBI, sizeof pdb->dbi, modules, size))
        return;
    for (size_t at = 0; at + MODULE_SIZE < size; at = (at + 3) / 4 * 4) {
        uint16_t stream = load_16(modules + at + MODULE_STREAM);
        if (!seen[stream])
            read_records(pdb, stream, 4, load_32(modules + at + MODULE_SYMBOLS_SIZE), table);
        seen[stream] = true;
        at += MODULE_SIZE;
        for (int strings = 0; strings < 2 && at < size; strings++)
            at += strlen(modules + at) + 1;
    }
}

void pdb_load_symbols(pdb_file *pdb, GPtrArray *tables) {
    symbol_table *publics =
        symbol_table_new(read_public_name, g_rc_box_acquire(pdb), (GDestroyNotify)pdb_unref);
    symbol_table *procedures = symbol_table_new(read_name, g_rc_box_acquire(pdb), (GDestroyNotify)pdb_unref);
    read_records(pdb, pdb->dbi.records_stream, 0, msf_size(pdb->msf, pdb->dbi.records_stream), publics);
    read_procedures(pdb, procedures);
    pdb->has_procedures = symbol_table_count(procedures);
    g_ptr_array_add(tables, publics);
    g_ptr_array_add(tables, procedures);
}
