#include "recorder/profile/recording.h"

#include <math.h>

// A tick that lasts longer is judged while it runs, so that a hang holds back no samples.
static const uint64_t LONGEST_UNJUDGED_TICK = 10 * SECOND;
enum {
    MAX_HELD_SAMPLES = 1 << 20
};

// The last sample that was put in a slot of the probe's table of live blocks.
struct live_sample {
    uint64_t block, time;
    double weight; // 0 until the sample is known to count
    uint32_t node;
};

recording *recording_new(profile *content) {
    recording *run = g_new0(recording, 1);
    run->content = content;
    run->held = g_array_new(false, false, sizeof(held_sample));
    if (options_mode(&content->options) == MODE_LEAKS)
        run->live = g_new0(struct live_sample, LIVE_BLOCK_SLOTS);
    return run;
}

profile *recording_finish(recording *run) {
    profile *content = run->content;
    g_clear_pointer(&run->recent, tree_free);
    g_array_unref(run->held);
    g_free(run->live);
    g_free(run);
    return content;
}

bool recording_place_thread(recording *run, thread_state *state, uint32_t id, const char *name,
                            bool is_tick_thread) {
    if (!state->has_root || (is_tick_thread && !state->was_tick_thread)) {
        const profile_options *options = &run->content->options;
        bool keeps_root = state->has_root && state->root != ROOT_NOT_SELECTED && !options->labels_tick_thread;
        uint32_t root =
            keeps_root ? state->root : roots_assign(run->content->roots, id, name, is_tick_thread);
        *state = (thread_state){true, is_tick_thread, root, state->last_wait};
    }
    return state->root != ROOT_NOT_SELECTED;
}

static uint64_t tick_threshold(const recording *run) {
    return (uint64_t)run->content->options.only_ticks_over * MILLISECOND;
}

static void keep(recording *run, held_sample *sample) {
    profile *content = run->content;
    if (sample->is_kept)
        return;
    sample->is_kept = true;
    if (sample->live_slot) {
        struct live_sample *live = &run->live[sample->live_slot - 1];
        if (live->time == sample->time)
            live->weight = sample->weight;
        return;
    }
    tree_add(content->tree, sample->node, windows_index(&content->windows, sample->time), sample->weight);
    if (run->recent)
        tree_add(run->recent, tree_copy_path(run->recent, content->tree, sample->node), 0, sample->weight);
}

static void keep_outside_tick(recording *run, held_sample *sample) {
    if (!sample->counts_only_in_ticks && !tick_threshold(run))
        keep(run, sample);
}

// Judges the held samples from before `end`, and returns how many of them preceded the tick.
static unsigned judge(recording *run, uint64_t start, uint64_t end, unsigned *judged) {
    held_sample *held = (held_sample *)run->held->data;
    unsigned before = 0;
    while (before < run->held->len && held[before].time < start)
        keep_outside_tick(run, &held[before++]);
    for (*judged = before; *judged < run->held->len && held[*judged].time < end; ++*judged)
        if (end - start > tick_threshold(run))
            keep(run, &held[*judged]);
    return before;
}

static void judge_open_tick(recording *run, uint64_t now, uint64_t open_tick_start, uint64_t patience) {
    bool is_open = open_tick_start && open_tick_start < now;
    bool can_judge = is_open && now - open_tick_start > MAX(patience, tick_threshold(run));
    uint64_t start = is_open ? open_tick_start : now;
    unsigned judged, before = judge(run, start, can_judge ? now : start, &judged);
    // A look in the middle of a spike must not take its samples from it.
    g_array_remove_range(run->held, 0, now - start > LONGEST_UNJUDGED_TICK ? judged : before);
    if (can_judge)
        run->content->longest_tick = MAX(run->content->longest_tick, now - start);
}

// A request of n bytes had the chance 1 - exp(-n / interval) of being sampled.
static double weight_of(const profile *content, const sample_record *sample) {
    double amount = (double)sample->amount;
    if (options_mode(&content->options) == MODE_TIME)
        return amount / MILLISECOND;
    return amount / -expm1(-amount / content->options.interval);
}

static uint32_t node_of(recording *run, thread_state *state, const sample_record *sample,
                        const uint64_t *addresses, unsigned count) {
    profile *content = run->content;
    uint32_t flags = sample->flags;
    if (flags & SAMPLE_REPEATED && state->last_wait)
        return state->last_wait;
    flags |= flags & SAMPLE_REPEATED ? SAMPLE_UNREACHABLE : 0;
    content->counts[COUNT_INCOMPLETE] += !!(flags & SAMPLE_INCOMPLETE);
    content->counts[COUNT_BRIDGED] += !!(flags & SAMPLE_BRIDGED);
    content->counts[COUNT_UNREACHABLE] += !!(flags & SAMPLE_UNREACHABLE);
    uint32_t node = profile_add_stack(content, state->root, flags, addresses, count);
    if (flags & SAMPLE_WAITING)
        state->last_wait = node;
    return node;
}

static void open_windows_until(profile *content, uint64_t time) {
    while (windows_last_is_over(&content->windows, time)) {
        windows_measure(&content->windows, time, content->server->history, &content->server->host);
        windows_open_next(&content->windows, content->tree);
    }
}

void recording_add_sample(recording *run, thread_state *state, const sample_record *sample,
                          const uint64_t *addresses, unsigned count) {
    profile *content = run->content;
    struct live_sample *live = run->live ? &run->live[sample->slot % LIVE_BLOCK_SLOTS] : NULL;
    if (live)
        *live = (struct live_sample){.block = sample->block, .time = sample->header.time};
    if (state->root == ROOT_NOT_SELECTED || !sample->amount)
        return;
    content->counts[COUNT_SAMPLES]++;
    open_windows_until(content, sample->header.time);
    held_sample held = {
        .time = sample->header.time,
        .weight = weight_of(content, sample),
        .node = node_of(run, state, sample, addresses, count),
        .live_slot = live ? live - run->live + 1 : 0,
        .is_of_tick_thread = state->was_tick_thread,
        .counts_only_in_ticks = sample->flags & SAMPLE_WAITING && !content->options.include_sleeping,
    };
    if (live)
        live->node = held.node;
    bool needs_verdict = held.counts_only_in_ticks || tick_threshold(run) || run->tick_judged;
    if (!run->server_ticks || !needs_verdict)
        keep_outside_tick(run, &held);
    else if (run->held->len < MAX_HELD_SAMPLES)
        g_array_append_val(run->held, held);
    else
        content->counts[COUNT_TICK_TOO_LONG]++;
}

void recording_add_tick(recording *run, const tick_record *tick) {
    profile *content = run->content;
    unsigned judged, before = judge(run, tick->start, tick->start + tick->length, &judged);
    if (run->tick_judged)
        run->tick_judged(run->context, tick,
                         judged > before ? &g_array_index(run->held, held_sample, before) : NULL,
                         judged - before);
    g_array_remove_range(run->held, 0, judged);
    open_windows_until(content, tick->start);
    windows_add_tick(&content->windows, tick->start, tick->length, tick->length > tick_threshold(run));
    content->longest_tick = MAX(content->longest_tick, tick->length);
}

void recording_advance(recording *run, uint64_t now, uint64_t open_tick_start) {
    profile *content = run->content;
    judge_open_tick(run, now, open_tick_start, LONGEST_UNJUDGED_TICK);
    content->end = MAX(now, content->windows.start);
    open_windows_until(content, now);
}

void recording_settle(recording *run, uint64_t open_tick_start, const shared_block *shared) {
    profile *content = run->content;
    // Until it is late, an open tick may be over but for its sleep: some hosts tell only at the next one.
    judge_open_tick(run, content->end, open_tick_start, LONGEST_PUNCTUAL_TICK);
    for (unsigned i = 0; i < run->held->len; i++)
        keep_outside_tick(run, &g_array_index(run->held, held_sample, i));
    windows_measure(&content->windows, content->end, content->server->history, &content->server->host);
    if (!run->live || !content->counts[COUNT_SAMPLES])
        return;
    tree_clear_weights(content->tree);
    for (uint32_t slot = 0; slot < LIVE_BLOCK_SLOTS && content->allocator != ALLOCATOR_IN_EXECUTABLE;
         slot++) {
        const struct live_sample *live = &run->live[slot];
        if (live->weight > 0 && (shared->live_blocks[slot] & ~LIVE_BLOCK_RESIZING) == live->block)
            tree_add(content->tree, live->node, windows_index(&content->windows, live->time), live->weight);
    }
}

void recording_compact(recording *run, GHashTable *threads) {
    profile *content = run->content;
    if (!content->windows.slides || content->tree->node_count < run->nodes_after_compaction * 5 / 4 + 1024)
        return;
    g_autoptr(call_tree) old = content->tree;
    content->tree = tree_compacted(old);
    for (unsigned i = 0; i < run->held->len; i++) {
        uint32_t *node = &g_array_index(run->held, held_sample, i).node;
        *node = tree_copy_path(content->tree, old, *node);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, threads);
    for (thread_state *state; g_hash_table_iter_next(&each, NULL, (void **)&state);)
        state->last_wait = tree_copy_path(content->tree, old, state->last_wait);
    run->nodes_after_compaction = content->tree->node_count;
}
