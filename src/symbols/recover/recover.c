// Carries names between related functions: thunks, cold parts, lambdas, sole callers and neighbours.
#include "symbols/recover/recover.h"

#include "symbols/recover/callers.h"
#include "symbols/recover/cxx.h"
#include "symbols/recover/evidence.h"

#include <string.h>

#define SAMPLED "sampled caller"

enum {
    MAX_STEPS = 4,       // from a function to the one whose name it borrows
    MAX_NEIGHBOURS = 40, // on each side
};

typedef struct {
    uint64_t start;
    function_facts facts;
    guess own; // its real name, or what its own code says
    bool is_cold_part;
    bool is_settled;
    guess settled; // from the whole binary; kept because each new sample asks again
} function_info;

struct recovery {
    image_index *index;
    GHashTable *callers;
    known_name_finder *known_name;
    void *context;
    GHashTable *functions; // start -> function_info
};

static void free_info(void *pointer) {
    function_info *info = pointer;
    g_array_unref(info->facts.references);
    guess_clear(&info->own);
    guess_clear(&info->settled);
    g_free(info);
}

recovery *recovery_new(image_index *index, GHashTable *callers, known_name_finder *known_name,
                       void *context) {
    recovery *labels = g_new(recovery, 1);
    *labels = (recovery){index, callers, known_name, context,
                         g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_info)};
    return labels;
}

void recovery_free(recovery *labels) {
    if (!labels)
        return;
    g_hash_table_unref(labels->functions);
    index_free(labels->index);
    g_free(labels);
}

static guess known_guess(recovery *labels, uint64_t function) {
    g_autofree char *name = labels->known_name(labels->context, function);
    if (!name)
        return (guess){0};
    guess found = {.evidence = "symbol", .text = cxx_plain(name)};
    found.scope = cxx_scope(found.text);
    return found;
}

static function_facts decode_at(binary_image *image, uint64_t start) {
    address_range code;
    if (!image->format->find_function(image, start, &code) || code.start != start)
        code = (address_range){start, start};
    return decode_function(image, code);
}

static bool is_cold_part(const image_index *index, uint64_t start) {
    const image_format *format = index->image->format;
    return format->is_fragment && index_function(index, start) >= 0 &&
           format->is_fragment(index->image, start);
}

// A compiler moves error handling to a cold part, and the function's messages with it.
static void add_cold_part(const image_index *index, GArray *references) {
    for (size_t i = 0; i < references->len; i++) {
        code_reference jump = g_array_index(references, code_reference, i);
        if (jump.kind != REFERENCE_JUMP || !is_cold_part(index, jump.target))
            continue;
        g_autoptr(GArray) cold = decode_at(index->image, jump.target).references;
        for (size_t j = 0; j < cold->len; j++)
            if (g_array_index(cold, code_reference, j).kind == REFERENCE_ADDRESS)
                g_array_append_val(references, g_array_index(cold, code_reference, j));
        return;
    }
}

static function_info *info_of(recovery *labels, uint64_t start) {
    function_info *info = g_hash_table_lookup(labels->functions, &start);
    if (info)
        return info;
    info = g_new(function_info, 1);
    *info = (function_info){.start = start,
                            .facts = decode_at(labels->index->image, start),
                            .own = known_guess(labels, start),
                            .is_cold_part = is_cold_part(labels->index, start)};
    if (!info->own.evidence && !info->is_cold_part) {
        add_cold_part(labels->index, info->facts.references);
        info->own = evidence_weigh(labels->index, start, &info->facts);
    }
    g_hash_table_insert(labels->functions, &info->start, info);
    return info;
}

static const code_reference *reference_at(const function_info *info, size_t position) {
    return position < info->facts.references->len
               ? &g_array_index(info->facts.references, code_reference, position)
               : NULL;
}

// The only function that refers to `start`, and which of its references does.
static const function_info *sole_referrer(recovery *labels, uint64_t start, size_t *position) {
    int32_t function = index_function(labels->index, start);
    if (function < 0 || labels->index->referrers[function] < 0)
        return NULL;
    const function_info *referrer =
        info_of(labels, labels->index->starts[labels->index->referrers[function]]);
    for (*position = 0; reference_at(referrer, *position); ++*position)
        if (reference_at(referrer, *position)->target == start)
            return referrer;
    return NULL;
}

// GCC's std::function is two pointers, taken together: the code to call, and a manager that knows its type.
static char *lambda_beside(recovery *labels, const function_info *maker, size_t position) {
    char *owner = NULL;
    for (int side = -1; side <= 1; side += 2) {
        const code_reference *other = reference_at(maker, position + side);
        if (!other || other->kind != REFERENCE_ADDRESS || index_function(labels->index, other->target) < 0)
            continue;
        g_autofree char *found = evidence_lambda(labels->index, &info_of(labels, other->target)->facts);
        if (found && owner && strcmp(found, owner) != 0)
            return g_free(owner), NULL;
        if (!owner)
            owner = g_steal_pointer(&found);
    }
    return owner;
}

static guess borrow(const char *evidence, const char *relation, guess source, bool tentative) {
    if (!source.evidence)
        return (guess){0};
    bool repeats = g_str_has_prefix(source.text, relation);
    guess found = {evidence, g_strconcat(repeats ? "" : relation, source.text, NULL),
                   .tentative = tentative || source.tentative};
    found.scope = g_steal_pointer(&source.scope);
    guess_clear(&source);
    return found;
}

static guess guess_function(recovery *labels, uint64_t start, unsigned steps);

static guess from_referrer(recovery *labels, uint64_t start, unsigned steps) {
    size_t position;
    const function_info *referrer = sole_referrer(labels, start, &position);
    if (!referrer)
        return (guess){0};
    reference_kind kind = reference_at(referrer, position)->kind;
    g_autofree char *around_lambda =
        kind == REFERENCE_ADDRESS ? lambda_beside(labels, referrer, position) : NULL;
    if (around_lambda)
        return (guess){.evidence = "lambda", .text = g_strconcat("lambda in ", around_lambda, NULL)};
    guess source = guess_function(labels, referrer->start, steps + 1);
    if (kind == REFERENCE_ADDRESS)
        return borrow("caller", "callback from ", source, true);
    if (kind == REFERENCE_JUMP && info_of(labels, start)->is_cold_part)
        return borrow("cold part", "", source, false);
    return borrow("caller", "under ", source, true);
}

// The class of the nearest function on one side that has a name or a vtable. Library templates lie
// among everybody's code, so they do not count.
static char *neighbouring_scope(recovery *labels, int32_t function, int side) {
    const image_index *index = labels->index;
    for (int distance = 1; distance <= MAX_NEIGHBOURS; distance++) {
        int32_t other = function + side * distance;
        if (other < 0 || (uint32_t)other >= index->function_count)
            break;
        guess known = known_guess(labels, index->starts[other]);
        char *scope = known.evidence ? g_steal_pointer(&known.scope) : evidence_class(index, other);
        guess_clear(&known);
        if (scope && strcmp(scope, "std") != 0 && !g_str_has_prefix(scope, "std::"))
            return scope;
        g_free(scope);
    }
    return NULL;
}

// A linker keeps the functions of one source file together.
static guess from_neighbours(recovery *labels, uint64_t start) {
    int32_t function = index_function(labels->index, start);
    g_autofree char *before = function < 0 ? NULL : neighbouring_scope(labels, function, -1);
    g_autofree char *after = before ? neighbouring_scope(labels, function, 1) : NULL;
    if (!after || strcmp(before, after) != 0)
        return (guess){0};
    return (guess){"neighbours", g_strconcat("code near ", before, NULL), g_strdup(before),
                   .tentative = true};
}

static bool is_firm(const guess *found) {
    return found->evidence && !found->tentative;
}

// Keeps the first guess unless only the second is firm.
static void prefer(guess *best, guess other) {
    if (best->evidence && (is_firm(best) || !is_firm(&other))) {
        guess_clear(&other);
        return;
    }
    guess_clear(best);
    *best = other;
}

static guess copy_of(guess original) {
    original.text = g_strdup(original.text);
    original.scope = g_strdup(original.scope);
    return original;
}

static guess guess_function(recovery *labels, uint64_t start, unsigned steps) {
    const function_info *info = info_of(labels, start);
    guess best = copy_of(info->own);
    if (best.conflicting || is_firm(&best) || steps == MAX_STEPS)
        return best;
    if (info->facts.thunk_target)
        prefer(&best,
               borrow("thunk", "to ", guess_function(labels, info->facts.thunk_target, MAX_STEPS), false));
    prefer(&best, from_referrer(labels, start, steps));
    if (!best.evidence)
        best = from_neighbours(labels, start);
    return best;
}

static guess settled_guess(recovery *labels, uint64_t start) {
    function_info *info = info_of(labels, start);
    if (!info->is_settled)
        info->settled = guess_function(labels, start, 0);
    info->is_settled = true;
    return copy_of(info->settled);
}

// Reduces two callers' labels to what they have in common: all, their class, or nothing.
static void keep_common(guess *common, guess other) {
    if (!other.evidence || strcmp(common->text, other.text) != 0) {
        char *scope =
            other.scope && !g_strcmp0(common->scope, other.scope) ? g_steal_pointer(&other.scope) : NULL;
        guess_clear(common);
        if (scope)
            *common = (guess){SAMPLED, g_strconcat("under ", scope, NULL), scope, .tentative = true};
    }
    guess_clear(&other);
}

// The labelled function that every sampled call comes from, directly or in a few steps.
static guess from_samples(recovery *labels, uint64_t function, unsigned steps) {
    const caller_set *set = g_hash_table_lookup(labels->callers, &function);
    guess common = {0};
    for (unsigned i = 0; set && !set->is_open && i < set->count && (!i || common.evidence); i++) {
        guess caller = settled_guess(labels, set->callers[i]);
        if (!caller.evidence && steps + 1 < MAX_STEPS)
            caller = from_samples(labels, set->callers[i], steps + 1);
        caller = borrow(SAMPLED, "under ", caller, true);
        if (i)
            keep_common(&common, caller);
        else
            common = caller;
    }
    return common;
}

char *recovery_label(recovery *labels, uint64_t function) {
    guess found = settled_guess(labels, function);
    if (!found.evidence && !found.conflicting)
        found = from_samples(labels, function, 0);
    char *label = found.evidence
                      ? g_strdup_printf("%s%s: %s", found.evidence, found.tentative ? "?" : "", found.text)
                      : NULL;
    guess_clear(&found);
    return label;
}
