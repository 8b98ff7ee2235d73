// Drives symbols.h as the recorder does. Each line of input has hex addresses: a sample and its callers.
// Each line of output has the first one's function and its three names, between tabs.
#include "symbols/symbols.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    symbol_options options = {g_getenv("SYMBOLS_FOLDER"), g_getenv("CACHE_FOLDER")};
    symbol_module *module = symbol_module_open(strcmp(argv[1], "vdso") ? argv[1] : NULL, NULL, 0, &options);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        uint64_t function = symbol_module_function(module, g_ascii_strtoull(line, NULL, 16));
        symbol_name name = symbol_module_name(module, function);
        printf("%" PRIx64 "\t%s\t%s\t%s\n", function, name.class_name, name.method_name, name.method_desc);
        fflush(stdout);
        symbol_name_clear(&name);
    }
    symbol_module_close(module);
    return 0;
}
