// Tells the kind of work in a function from the library functions that it calls and from the
// constants of well-known algorithms.
#include "symbols/recover/functions.h"

enum {
    MAX_CODE_SIZE = 1536 // in a larger function, any one call is incidental
};

// The earlier idiom wins. Calls are patterns for a name, mangled or not, from any of the three C++ libraries.
static const struct {
    const char *text;
    const char *calls[8];
    uint64_t constants[4];
} idioms[] = {
    // The multipliers of the Mersenne twister's seeding and of java.util.Random, and the twister's matrix.
    {"random numbers", {"rand", "random", "rand_r"}, {0x6c078965, 0x5deece66d, 0x9908b0df}},
    {"trigonometry", {"sin", "sinf", "cos", "cosf", "sincos*", "atan2", "atan2f"}, {0}},
    {"a hash table", {"*_Prime_rehash_policy*", "*__next_prime*"}, {0}},
    // The multipliers of FNV, MurmurHash and CityHash.
    {"hashing",
     {"*_Hash_bytes*", "*__hash_memory*"},
     {0x100000001b3, 0xc6a4a7935bd1e995, 0x9ddfea08eb382d69}},
    {"a sorted map or set", {"*_Rb_tree_*"}, {0}},
    {"a lock",
     {"pthread_mutex_lock", "pthread_rwlock_??lock", "*mutex*4lockEv", "*mutex::lock", "_Mtx_lock"},
     {0}},
    {"dynamic_cast", {"__dynamic_cast", "__RTDynamicCast"}, {0}},
};

enum {
    NO_IDIOM = G_N_ELEMENTS(idioms)
};

// Takes over the name, which may be NULL.
static size_t idiom_of_call(char *name) {
    g_autofree char *bare = name;
    if (!bare)
        return NO_IDIOM;
    bare[strcspn(bare, "@")] = '\0';
    for (size_t i = 0; i < NO_IDIOM; i++)
        for (const char *const *pattern = idioms[i].calls; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, bare))
                return i;
    return NO_IDIOM;
}

static size_t idiom_of_constant(uint64_t constant) {
    for (size_t i = 0; i < NO_IDIOM; i++)
        for (const uint64_t *known = idioms[i].constants; *known; known++)
            if (*known == constant)
                return i;
    return NO_IDIOM;
}

static size_t idiom_of(recovery *labels, code_reference operand) {
    binary_image *image = labels->index->image;
    uint64_t resolver;
    switch (operand.kind) {
    case REFERENCE_CONSTANT:
        return idiom_of_constant(operand.target);
    case REFERENCE_SLOT:
        return idiom_of_call(image->format->import_at(image, operand.target, &resolver));
    default:
        return idiom_of_call(labels->known_name(labels->context, operand.target));
    }
}

guess guess_from_idioms(recovery *labels, const function_info *info) {
    if (info->code.end - info->code.start > MAX_CODE_SIZE)
        return (guess){0};
    g_autoptr(GArray) operands = decode_calls_and_constants(labels->index->image, info->code);
    size_t best = NO_IDIOM;
    for (size_t i = 0; i < operands->len; i++) {
        size_t idiom = idiom_of(labels, g_array_index(operands, code_reference, i));
        best = MIN(best, idiom);
    }
    if (best == NO_IDIOM)
        return (guess){0};
    return (guess){"idiom", g_strconcat("uses ", idioms[best].text, NULL), .tentative = true};
}
