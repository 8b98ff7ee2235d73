// Judges a source that no hash vouches for by where its functions lie. Another build moves nearly all of
// them, and its names would be wrong.
#include "symbols/exact/source.h"

enum {
    MAX_PROBES = 512,
    ALIGNMENT = 16
};

// Where Ghidra loads a position-independent ELF file, and where linkers put an EXE and a DLL.
static const uint64_t usual_bases[] = {0, 0x100000, 0x140000000, 0x180000000};

// Addresses that are a function's start, and that are further inside one.
typedef struct {
    size_t exact, inside;
    uint64_t base;
} fit;

static bool is_better(fit one, fit other) {
    return one.exact != other.exact ? one.exact > other.exact : one.inside > other.inside;
}

static bool misfit(GError **error) {
    return symbols_fail(
        error, "it is for another build, or has an unusual base address: its functions start elsewhere");
}

static fit fit_to_image(const symbol_source *source, binary_image *image, uint64_t base) {
    fit found = {.base = base};
    for (size_t i = 0; i < source->tables->len; i++) {
        const symbol_table *table = source->tables->pdata[i];
        size_t count = symbol_table_count(table);
        for (size_t position = 0; position < count; position += count / MAX_PROBES + 1) {
            uint64_t address = symbol_table_address(table, position) - base;
            address_range function;
            if (image->format->find_function(image, address, &function))
                ++*(function.start == address ? &found.exact : &found.inside);
        }
    }
    return found;
}

static bool may_rebase(const symbol_source *source) {
    return source_is_list(source) && !source->has_given_base;
}

bool source_fit_image(symbol_source *source, binary_image *image, GError **error) {
    fit best = fit_to_image(source, image, may_rebase(source) ? image->link_base : source->base);
    for (size_t i = 0; may_rebase(source) && i < G_N_ELEMENTS(usual_bases); i++) {
        fit other = fit_to_image(source, image, usual_bases[i]);
        best = is_better(other, best) ? other : best;
    }
    source->base = best.base;
    return best.exact > 9 * best.inside || misfit(error);
}

static fit fit_to_addresses(const symbol_source *source, const GArray *addresses, uint64_t base) {
    fit found = {.base = base};
    for (size_t i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i) + base, start;
        if (symbol_tables_find(source->tables, address, &start))
            ++*(start == address ? &found.exact : &found.inside);
    }
    return found;
}

// The share of aligned addresses that the source would name by luck.
static double density(const symbol_source *source, const GArray *addresses) {
    size_t count = 0;
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < source->tables->len; i++)
        count = MAX(count, symbol_table_count(source->tables->pdata[i]));
    for (size_t i = 0; i < addresses->len; i++) {
        lowest = MIN(lowest, g_array_index(addresses, uint64_t, i));
        highest = MAX(highest, g_array_index(addresses, uint64_t, i));
    }
    return (double)count * ALIGNMENT / (highest - lowest + ALIGNMENT);
}

bool source_fit_addresses(symbol_source *source, const GArray *addresses, bool are_starts, GError **error) {
    fit best = fit_to_addresses(source, addresses, source->base);
    for (size_t i = 0; may_rebase(source) && i < G_N_ELEMENTS(usual_bases); i++) {
        fit other = fit_to_addresses(source, addresses, usual_bases[i]);
        // Addresses from anywhere in a function fit a long list under either of the small bases.
        if (!are_starts && other.base == usual_bases[1] && best.inside &&
            other.inside * 10 > best.inside * 9 && other.inside * 9 < best.inside * 10)
            return symbols_fail(error,
                                "its base address may be 0 or Ghidra's 0x100000; say which with --base");
        if (are_starts ? is_better(other, best) : other.exact + other.inside > best.exact + best.inside)
            best = other;
    }
    source->base = best.base;
    if (!are_starts)
        return true;
    double share = (double)best.exact / addresses->len;
    return (best.exact > 4 * best.inside && share >= MIN(0.5, 4 * density(source, addresses))) ||
           misfit(error);
}
