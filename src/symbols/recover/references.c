// Counts who refers to each function and each piece of data. Decoding all of a large program would take
// seconds, so this matches the bytes of a few instructions instead. A false match only adds a referrer,
// and whatever a label rests on is decoded properly later.
#include "symbols/recover/build.h"

#include <emmintrin.h>
#include <string.h>

enum {
    CHUNK = 16 * 1024,
    STRIDE = 64,
    OVERLAP = STRIDE + 8, // what the last stride and the last instruction may read past a chunk
    RECENT_USES = 1021,
};

typedef struct {
    uint32_t site, target;
} reference;

typedef struct {
    index_builder *builder;
    uint32_t function; // the one that holds the current site
    struct {
        uint32_t function, target;
    } recent[RECENT_USES]; // so that a function counts once for each piece of data
    uint8_t bytes[CHUNK + OVERLAP];
    reference found[CHUNK + STRIDE];
} scanner;

static __m128i matches(__m128i bytes, uint8_t mask, uint8_t value) {
    return _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8(mask)), _mm_set1_epi8(value));
}

// One bit for each byte that a relative 32-bit address would follow.
static uint64_t relative_operands(const uint8_t *bytes) {
    uint64_t bits = 0;
    for (unsigned at = 0; at < STRIDE; at += 16) {
        __m128i first = _mm_loadu_si128((const __m128i *)(bytes + at));
        __m128i second = _mm_loadu_si128((const __m128i *)(bytes + at + 1));
        __m128i call_or_jump = matches(second, 0xfe, 0xe8);
        __m128i branch = _mm_and_si128(matches(first, 0xff, 0x0f), matches(second, 0xf0, 0x80));
        // lea, and the movq and movhps with which GCC loads addresses from a pool among the vtables.
        __m128i loads = _mm_or_si128(matches(first, 0xff, 0x7e), matches(first, 0xff, 0x16));
        __m128i operand =
            _mm_and_si128(_mm_or_si128(matches(first, 0xff, 0x8d), loads), matches(second, 0xc7, 0x05));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_or_si128(call_or_jump, _mm_or_si128(branch, operand))) << at;
    }
    return bits;
}

// The bytes start one before `address`.
static size_t find_relative(scanner *scan, uint32_t address, size_t size, uint32_t limit) {
    size_t count = 0;
    for (size_t stride = 0; stride < size; stride += STRIDE)
        for (uint64_t bits = relative_operands(scan->bytes + stride); bits; bits &= bits - 1) {
            size_t at = stride + __builtin_ctzll(bits);
            uint32_t target = address + at + 5 + load_32(scan->bytes + at + 2);
            scan->found[count] = (reference){address + at, target};
            count += target < limit;
        }
    return count;
}

// Adds the immediates of a fixed executable, which are too large to be mistaken for other numbers.
static size_t find_absolute(scanner *scan, uint32_t address, size_t size, uint32_t limit) {
    uint32_t lowest = g_array_index(scan->builder->index->image->regions, image_region, 0).range.start;
    size_t count = 0;
    for (size_t at = 0; at < size; at++) {
        uint32_t target = load_32(scan->bytes + at + 1);
        scan->found[count] = (reference){address + at, target};
        count += target >= lowest && target < limit;
    }
    return count;
}

static void count_data_use(scanner *scan, uint32_t target) {
    size_t slot = target % RECENT_USES;
    if (scan->recent[slot].target == target && scan->recent[slot].function == scan->function)
        return;
    scan->recent[slot].target = target;
    scan->recent[slot].function = scan->function;
    index_count_use(scan->builder->index, target);
}

// Counts the uses of data, and keeps the references to other functions' code with the referrer for a site.
static size_t sort_out(scanner *scan, size_t count) {
    const function_finder *finder = &scan->builder->finder;
    const uint32_t *starts = finder->index->starts, last = finder->index->function_count - 1;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        reference found = scan->found[i];
        while (scan->function < last && starts[scan->function + 1] <= found.site)
            scan->function++;
        if (found.target - finder->first >= finder->span) {
            count_data_use(scan, found.target);
            continue;
        }
        uint32_t start = starts[scan->function], end = starts[MIN(scan->function + 1, last)];
        __builtin_prefetch(finder_bucket(finder, found.target));
        scan->found[kept] = (reference){scan->function, found.target};
        kept += found.target - start >= end - start;
    }
    return kept;
}

// In passes, so that the cache misses of many references overlap.
static void count_references(scanner *scan, size_t count) {
    const function_finder *finder = &scan->builder->finder;
    int32_t *referrers = finder->index->referrers;
    count = sort_out(scan, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t near = *finder_bucket(finder, scan->found[i].target);
        __builtin_prefetch(&finder->index->starts[near]);
        __builtin_prefetch(&referrers[near]);
    }
    for (size_t i = 0; i < count; i++) {
        int32_t callee = finder_find(finder, scan->found[i].target), caller = scan->found[i].site;
        if (callee < 0 || callee == caller)
            continue;
        bool is_only = (referrers[callee] == INDEX_NONE) | (referrers[callee] == caller);
        referrers[callee] = is_only ? caller : INDEX_SEVERAL;
    }
}

static void scan_region(scanner *scan, address_range region) {
    binary_image *image = scan->builder->index->image;
    uint32_t limit = MIN((uint64_t)scan->builder->pointers.page_count * POINTER_PAGE, INDEX_MAX_ADDRESS);
    scan->function = 0;
    scan->bytes[0] = 0;
    for (uint64_t address = region.start; address < region.end; address += CHUNK) {
        size_t size = image_read_some(image, address, scan->bytes + 1, sizeof scan->bytes - 1);
        memset(scan->bytes + 1 + size, 0, sizeof scan->bytes - 1 - size);
        size = MIN(size, CHUNK);
        uint32_t first_function = scan->function;
        count_references(scan, find_relative(scan, address, size, limit));
        if (image->is_fixed) {
            scan->function = first_function;
            count_references(scan, find_absolute(scan, address, size, limit));
        }
        scan->bytes[0] = scan->bytes[CHUNK];
    }
}

void scan_references(index_builder *builder) {
    g_autofree scanner *scan = g_new0(scanner, 1);
    scan->builder = builder;
    const GArray *regions = builder->index->image->regions;
    for (size_t i = 0; i < regions->len; i++)
        if (g_array_index(regions, image_region, i).kind == REGION_CODE)
            scan_region(scan, g_array_index(regions, image_region, i).range);
}
