// Lists of addresses and names, as IDA, Ghidra and nm write them.
#pragma once

#include "symbols/file.h"
#include "symbols/table.h"

enum {
    LIST_MAX_SIZE = 1 << 30
};

// Returns NULL on failure. Sets `sha256` if a comment in the list gives the hash of its binary.
symbol_table *list_read(binary_file *file, char **sha256, GError **error);
