// Chooses among the kinds of guess, and adds what the sampled calls say.
#include "symbols/recover/functions.h"

#define SAMPLED "sampled caller"

// What is sure enough to be lent to the functions below.
static guess lendable_guess(recovery *labels, uint64_t function) {
    const guess *related = guess_from_relatives(labels, function);
    bool is_about_another = !related->evidence || !strcmp(related->evidence, "caller");
    guess member =
        is_about_another && !related->conflicting ? guess_from_object(labels, function) : (guess){0};
    return member.evidence ? member : guess_copy(*related);
}

// Reduces two callers' labels to what they have in common: all, their class, or nothing.
static void keep_common(guess *common, guess other) {
    if (!other.evidence || strcmp(common->text, other.text) != 0) {
        bool share_scope = other.scope && !g_strcmp0(common->scope, other.scope);
        guess_clear(common);
        if (share_scope)
            *common = guess_about(SAMPLED, "under ", other.scope);
    }
    guess_clear(&other);
}

// The labelled function that every sampled call comes from, directly or in a few steps.
static guess from_samples(recovery *labels, uint64_t function, unsigned steps) {
    const caller_set *set = g_hash_table_lookup(labels->callers, &function);
    guess common = {0};
    for (unsigned i = 0; set && !set->is_open && i < set->count && (!i || common.evidence); i++) {
        guess caller = lendable_guess(labels, set->callers[i]);
        if (!caller.evidence && steps + 1 < RECOVERY_MAX_STEPS)
            caller = from_samples(labels, set->callers[i], steps + 1);
        caller = guess_borrow(SAMPLED, "under ", caller, true);
        if (i)
            keep_common(&common, caller);
        else
            common = caller;
    }
    return common;
}

// A function with an idiom is often a library template, which has nothing to do with its neighbours. An
// idiom does not say what the work is for, so a sampled caller says more.
static guess weak_guess(recovery *labels, uint64_t function) {
    function_info *info = function_at(labels, function);
    if (!info->has_hint)
        info->hint = guess_from_idioms(labels, info);
    if (!info->has_hint && !info->hint.evidence)
        info->hint = guess_from_neighbours(labels, function);
    info->has_hint = true;
    bool says_little = !info->hint.evidence || !strcmp(info->hint.evidence, "idiom");
    guess sampled = says_little ? from_samples(labels, function, 0) : (guess){0};
    return sampled.evidence ? sampled : guess_copy(info->hint);
}

char *recovery_label(recovery *labels, uint64_t function) {
    g_auto(guess) found = lendable_guess(labels, function);
    if (!found.evidence && !found.conflicting)
        found = weak_guess(labels, function);
    return found.evidence
               ? g_strdup_printf("%s%s: %s", found.evidence, found.tentative ? "?" : "", found.text)
               : NULL;
}
