// The functions in a PDB, the file in which Windows linkers keep symbols.
#pragma once

#include "symbols/file.h"
#include "symbols/table.h"

typedef struct pdb_file pdb_file;

// Takes over the file, which may be NULL. Returns NULL when it is not a usable PDB.
pdb_file *pdb_open(binary_file *file, GError **error);
void pdb_unref(pdb_file *pdb);

// Equal to the build id of the image that it describes.
const char *pdb_build_id(const pdb_file *pdb);

// Adds its tables, the best first. They keep the PDB open.
void pdb_load_symbols(pdb_file *pdb, GPtrArray *tables);
