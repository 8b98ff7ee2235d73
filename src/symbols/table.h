// Named functions, sorted by address. The names stay in their source until one is asked for.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SYMBOL_NAME_LIMIT = 64 * 1024
};

// Among aliases that look equally familiar, an earlier rank wins.
typedef enum {
    SYMBOL_GLOBAL,
    SYMBOL_WEAK,
    SYMBOL_LOCAL,
} symbol_rank;

typedef struct symbol_table symbol_table;

// Returns the name that was added under `key`, or NULL.
typedef char *symbol_name_reader(void *source, uint32_t key);

// `free_source` may be NULL.
symbol_table *symbol_table_new(symbol_name_reader *read_name, void *source, GDestroyNotify free_source);
void symbol_table_free(symbol_table *table);

// A symbol of size 0 names its own address only.
void symbol_table_add(symbol_table *table, uint64_t address, uint64_t size, symbol_rank rank, uint32_t key);
size_t symbol_table_count(const symbol_table *table);

// The address of the symbol at `position`, which is less than the count.
uint64_t symbol_table_address(const symbol_table *table, size_t position);

// A list of tables, the best first, that owns them.
GPtrArray *symbol_tables_new(void);

// Finds the start of the symbol that holds `address`.
bool symbol_tables_find(GPtrArray *tables, uint64_t address, uint64_t *start);

// The most familiar name of the symbol that holds `address`, still mangled, or NULL.
char *symbol_tables_name(GPtrArray *tables, uint64_t address);
