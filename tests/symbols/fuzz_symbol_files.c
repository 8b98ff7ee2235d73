// Reads the input as a module and as a file of symbols: ELF, PE, PDB or a list.
#include "symbols/exact/source.h"
#include "symbols/symbols.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_ADDRESS = 0x700,
    LAST_ADDRESS = 0x1800,
    STEP = 48
};

static void name_module(const char *path) {
    symbol_module *module = symbol_module_open(path, NULL, 0, NULL);
    for (uint64_t address = FIRST_ADDRESS; address < LAST_ADDRESS; address += STEP) {
        symbol_name name = symbol_module_name(module, symbol_module_function(module, address));
        if (!g_utf8_validate(name.method_name, -1, NULL) || !g_utf8_validate(name.method_desc, -1, NULL))
            abort();
        symbol_name_clear(&name);
    }
    symbol_module_close(module);
}

static void read_source(const char *path) {
    g_autoptr(symbol_source) source = source_open(path, NULL);
    if (!source || !source_load(source, NULL))
        return;
    for (uint64_t address = FIRST_ADDRESS; address < LAST_ADDRESS; address += STEP)
        g_free(source_name(source, address));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, data, size) != (ssize_t)size)
        abort();
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    name_module(path);
    read_source(path);
    close(descriptor);
    return 0;
}
