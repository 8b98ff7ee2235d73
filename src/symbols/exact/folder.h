// The files in a server's symbols folder that belong to one module.
#pragma once

#include "symbols/exact/source.h"

typedef struct {
    char *contents;     // changes when a file is added, removed or rewritten
    GPtrArray *sources; // of symbol_source
    GPtrArray *notes;   // what became of each file that seems meant for the module; ends with NULL
} symbol_folder;

typedef struct {
    binary_image *image;
    const char *label;
    build_identity (*identify)(void *context); // called only when needed, since hashing takes time
    void *context;
} folder_client;

symbol_folder *folder_load(const char *path, folder_client module);
bool folder_changed(const symbol_folder *folder, const char *path);
void folder_free(symbol_folder *folder);

// A mangled name, or NULL.
char *folder_name(const symbol_folder *folder, uint64_t address);
