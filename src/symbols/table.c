#include "symbols/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SIZE = (1 << 30) - 1,
    MAX_ALIASES = 64, // a linker can fold thousands of identical functions into one
    MAX_NESTED = 16,  // labels inside a function that a search steps back over
};

typedef struct {
    uint64_t address;
    uint32_t size : 30;
    uint32_t rank : 2;
    uint32_t key;
} symbol;

struct symbol_table {
    GArray *symbols;
    bool sorted;
    symbol_name_reader *read_name;
    void *source;
    GDestroyNotify free_source;
};

symbol_table *symbol_table_new(symbol_name_reader *read_name, void *source, GDestroyNotify free_source) {
    symbol_table *table = g_new(symbol_table, 1);
    *table = (symbol_table){g_array_new(FALSE, FALSE, sizeof(symbol)), true, read_name, source, free_source};
    return table;
}

void symbol_table_free(symbol_table *table) {
    if (!table)
        return;
    if (table->free_source)
        table->free_source(table->source);
    g_array_unref(table->symbols);
    g_free(table);
}

void symbol_table_add(symbol_table *table, uint64_t address, uint64_t size, symbol_rank rank, uint32_t key) {
    symbol added = {address, MIN(size, MAX_SIZE), rank, key};
    size_t count = table->symbols->len;
    table->sorted &= !count || symbol_table_address(table, count - 1) < address;
    g_array_append_val(table->symbols, added);
}

size_t symbol_table_count(const symbol_table *table) {
    return table->symbols->len;
}

// Of the symbols at one address the largest comes last, which is where a search lands.
static int compare_symbols(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (int)a->size - (int)b->size;
}

static const symbol *find(symbol_table *table, uint64_t address) {
    if (!table->sorted)
        g_array_sort(table->symbols, compare_symbols);
    table->sorted = true;
    const symbol *symbols = (const symbol *)table->symbols->data;
    size_t low = 0, high = table->symbols->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i > 0 && low - i < MAX_NESTED; i--)
        if (address - symbols[i - 1].address < symbols[i - 1].size)
            return &symbols[i - 1];
    return low && symbols[low - 1].address == address ? &symbols[low - 1] : NULL;
}

uint64_t symbol_table_address(const symbol_table *table, size_t position) {
    return g_array_index(table->symbols, symbol, position).address;
}

GPtrArray *symbol_tables_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)symbol_table_free);
}

bool symbol_tables_find(GPtrArray *tables, uint64_t address, uint64_t *start) {
    for (size_t i = 0; i < tables->len; i++) {
        const symbol *found = find(tables->pdata[i], address);
        if (found) {
            *start = found->address;
            return true;
        }
    }
    return false;
}

// Lower is more familiar: malloc before __libc_malloc, memcmp before the weak bcmp, free before cfree.
static uint64_t strangeness(const char *name, symbol_rank rank) {
    uint64_t underscores = g_str_has_prefix(name, "_Z") ? 0 : strspn(name, "_");
    return underscores << 32 | (uint64_t)rank << 24 | strcspn(name, "@");
}

static char *name_at(symbol_table *table, uint64_t address) {
    const symbol *last = find(table, address);
    if (!last)
        return NULL;
    size_t count = MIN(last - (const symbol *)table->symbols->data + 1, MAX_ALIASES);
    char *best = NULL;
    uint64_t best_score = 0;
    for (size_t i = 0; i < count && (last - i)->address == last->address; i++) {
        g_autofree char *name = table->read_name(table->source, (last - i)->key);
        if (!name || !*name)
            continue;
        uint64_t score = strangeness(name, (last - i)->rank);
        if (!best || score < best_score || (score == best_score && strcmp(name, best) < 0)) {
            g_free(best);
            best = g_steal_pointer(&name);
            best_score = score;
        }
    }
    return best;
}

char *symbol_tables_name(GPtrArray *tables, uint64_t address) {
    char *name = NULL;
    if (symbol_tables_find(tables, address, &address))
        for (size_t i = 0; i < tables->len && !name; i++)
            name = name_at(tables->pdata[i], address);
    return name;
}
