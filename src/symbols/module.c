// Chooses among the sources of a function's bounds and name.
#include "symbols/symbols.h"

#include "symbols/decode.h"
#include "symbols/image.h"
#include "symbols/text.h"

#include <inttypes.h>

struct symbol_module {
    char *path; // NULL for the vDSO
    char *label;
    char *build_id;
    char *sha256;
    binary_file *file;   // NULL when unreadable, or not the file that was loaded
    binary_image *image; // NULL too when the format is unknown
    GPtrArray *tables;   // of symbol_table, the best first; read at first use
};

symbol_module *symbol_module_open(const char *path, const uint8_t *build_id, unsigned build_id_size,
                                  const symbol_options *options G_GNUC_UNUSED) {
    symbol_module *module = g_new0(symbol_module, 1);
    module->path = g_strdup(path);
    module->label = text_module_label(path ? path : "vdso");
    module->file = binary_file_open(path);
    module->image = module->file ? image_open(module->file) : NULL;
    const char *found = module->image ? module->image->build_id : NULL;
    module->build_id = build_id_size ? hex_string(build_id, build_id_size) : g_strdup(found);
    if (g_strcmp0(module->build_id, found)) {
        g_clear_pointer(&module->image, image_close);
        g_clear_pointer(&module->file, binary_file_close);
    }
    return module;
}

void symbol_module_close(symbol_module *module) {
    if (!module)
        return;
    g_clear_pointer(&module->tables, g_ptr_array_unref);
    image_close(module->image);
    binary_file_close(module->file);
    g_free(module->path);
    g_free(module->label);
    g_free(module->build_id);
    g_free(module->sha256);
    g_free(module);
}

static GPtrArray *tables_of(symbol_module *module) {
    if (!module->tables) {
        module->tables = g_ptr_array_new_with_free_func((GDestroyNotify)symbol_table_free);
        if (module->image)
            module->image->format->load_symbols(module->image, module->path, module->tables);
    }
    return module->tables;
}

uint64_t symbol_module_function(symbol_module *module, uint64_t address) {
    GPtrArray *tables = tables_of(module);
    uint64_t start;
    for (size_t i = 0; i < tables->len; i++)
        if (symbol_table_find(tables->pdata[i], address, &start))
            return start;
    address_range function;
    if (module->image && module->image->format->find_function(module->image, address, &function))
        return function.start;
    return address;
}

static char *symbol_at(symbol_module *module, uint64_t address) {
    GPtrArray *tables = tables_of(module);
    char *symbol = NULL;
    for (size_t i = 0; i < tables->len && !symbol; i++)
        symbol = symbol_table_name(tables->pdata[i], address);
    return symbol;
}

static char *stub_target(symbol_module *module, uint64_t address) {
    binary_image *image = module->image;
    if (!image || !image->format->is_stub(image, address))
        return NULL;
    uint64_t resolver = 0;
    char *symbol = image->format->import_at(image, decode_stub_slot(image, address), &resolver);
    return resolver ? symbol_at(module, resolver) : symbol;
}

symbol_name symbol_module_name(symbol_module *module, uint64_t function) {
    symbol_name name = {.class_name = g_strdup(module->label)};
    g_autofree char *target = stub_target(module, function);
    g_autofree char *symbol = symbol_at(module, function);
    if (target && *target) {
        text_name_function(&name, target);
        g_autofree char *method = name.method_name;
        name.method_name = g_strconcat(method, "@plt", NULL);
    } else if (symbol) {
        text_name_function(&name, symbol);
    } else {
        name.method_name = g_strdup_printf("0x%" PRIx64, function);
        name.method_desc = g_strdup("");
    }
    return name;
}

void symbol_name_clear(symbol_name *name) {
    g_clear_pointer(&name->class_name, g_free);
    g_clear_pointer(&name->method_name, g_free);
    g_clear_pointer(&name->method_desc, g_free);
}

const char *symbol_module_label(symbol_module *module) {
    return module->label;
}

const char *symbol_module_sha256(symbol_module *module) {
    if (!module->sha256 && module->file)
        module->sha256 = binary_file_sha256(module->file);
    return module->sha256;
}

const char *symbol_module_build_id(symbol_module *module) {
    return module->build_id;
}
