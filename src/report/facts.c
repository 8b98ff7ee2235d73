#include "report/facts.h"

#include "report/amount.h"

#include <string.h>

const char *report_mode_name(report_mode mode) {
    return (const char *[]){"time", "allocation", "leak"}[mode];
}

static report_mode mode_of(const spark_file *file) {
    if (file->data->metadata->sampler_mode != SPARK__SAMPLER_MODE__ALLOCATION)
        return REPORT_TIME;
    json_auto_t *mode = spark_file_extra(file, "mode");
    json_auto_t *endstone_leaks = spark_file_extra(file, "Allocation live-only");
    bool leaks = !g_strcmp0(json_string_value(mode), "leaks") || json_is_true(endstone_leaks);
    return leaks ? REPORT_LEAKS : REPORT_ALLOCATIONS;
}

static const Spark__DataAggregator *tick_filter(const Spark__SamplerMetadata *metadata) {
    const Spark__DataAggregator *aggregator = metadata->data_aggregator;
    return aggregator && aggregator->type == SPARK__DATA_AGGREGATOR__TYPE__TICKED ? aggregator : NULL;
}

// A background profile forgets its oldest windows, so the windows say best what the weights cover.
static void measure(report_facts *facts, const spark_file *file) {
    const Spark__SamplerMetadata *metadata = file->data->metadata;
    g_autofree report_window *windows = report_windows_of(file);
    for (uint32_t i = 0; file->window_count > 1 && i < file->window_count; i++) {
        facts->ticks += windows[i].ticks;
        facts->seconds += windows[i].seconds;
    }
    if (metadata->start_time > 0 && metadata->end_time > metadata->start_time) {
        double elapsed = (metadata->end_time - metadata->start_time) / 1e3;
        facts->seconds = facts->seconds > 0 ? MIN(facts->seconds, elapsed) : elapsed;
    }
    const Spark__DataAggregator *filter = tick_filter(metadata);
    if (filter && filter->number_of_included_ticks > 0)
        facts->ticks = filter->number_of_included_ticks;
    else if (facts->ticks == 0)
        facts->ticks = MAX(metadata->number_of_ticks, 0);
}

report_window *report_windows_of(const spark_file *file) {
    const Spark__SamplerData *data = file->data;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int_hash, g_int_equal);
    for (size_t i = 0; i < data->n_time_window_statistics; i++)
        g_hash_table_insert(by_key, &data->time_window_statistics[i]->key,
                            data->time_window_statistics[i]->value);
    report_window *windows = g_new0(report_window, file->window_count);
    double start = 0;
    for (size_t i = 0; i < data->n_time_windows; i++) {
        const Spark__WindowStatistics *statistics = g_hash_table_lookup(by_key, &data->time_windows[i]);
        if (statistics && data->metadata->start_time > 0 &&
            statistics->start_time > data->metadata->start_time)
            start = MAX(start, (statistics->start_time - data->metadata->start_time) / 1e3);
        windows[i].start = start;
        windows[i].seconds = statistics && statistics->duration > 0 ? statistics->duration / 1e3 : 60;
        start += windows[i].seconds;
        if (statistics) {
            windows[i].ticks = MAX(statistics->ticks, 0);
            windows[i].longest_tick = statistics->mspt_max > 0 ? MIN(statistics->mspt_max, G_MAXINT32) : 0;
        }
    }
    return windows;
}

static char *title_of(const report_facts *facts, const Spark__SamplerMetadata *metadata) {
    GString *title = g_string_new(report_mode_name(facts->mode));
    title->str[0] = g_ascii_toupper(title->str[0]);
    g_string_append(title, " profile");
    const Spark__PlatformMetadata *platform = metadata->platform_metadata;
    if (platform && (*platform->brand || *platform->name)) {
        g_string_append(title, " of ");
        spark_append_printable(title, *platform->brand ? platform->brand : platform->name, -1);
    }
    if (facts->seconds > 0)
        g_string_append_printf(title, ", %s", report_amount(REPORT_TIME, facts->seconds * 1e3).text);
    if (facts->ticks > 0)
        g_string_append_printf(title, ", %.0f tick%s", facts->ticks, facts->ticks == 1 ? "" : "s");
    if (tick_filter(metadata))
        g_string_append_printf(title, "%s over %g ms", facts->ticks > 0 ? "" : ", ticks",
                               tick_filter(metadata)->tick_length_threshold / 1e3);
    return g_string_free(title, false);
}

static void add_remark(report_facts *facts, const char *prefix, const char *text) {
    if (!text || !*text)
        return;
    GString *remark = g_string_new(prefix);
    spark_append_printable(remark, text, -1);
    g_ptr_array_add(facts->remarks, g_string_free(remark, false));
}

static void read_ticks(report_facts *facts, const spark_file *file) {
    json_auto_t *ticks = spark_file_extra(file, "ticks");
    double period = json_number_value(json_object_get(ticks, "period_ms"));
    if (period < 1 || period > G_MAXINT32)
        return;
    facts->tick_period = period;
    double longest = 0, when = 0;
    size_t i;
    const json_t *entry;
    json_array_foreach(json_object_get(ticks, "longest_ms"), i, entry) {
        double length = CLAMP(json_number_value(entry), 0, G_MAXINT32);
        g_array_append_val(facts->longest_ticks, length);
        if (length > longest) {
            longest = length;
            when = i * facts->tick_period / 1e3;
        }
    }
    if (longest > 0)
        g_ptr_array_add(facts->remarks, g_strdup_printf("The longest tick took %s, about %.0f s in.",
                                                        report_amount(REPORT_TIME, longest).text, when));
}

static char *counts_of(const spark_file *file) {
    json_auto_t *counts = spark_file_extra(file, "counts");
    GString *text = g_string_new(NULL);
    const char *label;
    const json_t *count;
    json_object_foreach(counts, label, count) {
        if (json_number_value(count) == 0)
            continue;
        g_string_append(text, text->len ? ", " : "");
        spark_append_printable(text, label, -1);
        g_string_append_printf(text, ": %.0f", json_number_value(count));
    }
    text->str[0] = g_ascii_toupper(text->str[0]);
    return g_string_free(text, false);
}

static char *executable_of(const spark_file *file) {
    json_auto_t *modules = spark_file_extra(file, "modules");
    const char *label;
    const json_t *module;
    json_object_foreach(modules, label, module) {
        if (json_is_true(json_object_get(module, "executable")))
            return g_strdup(json_string_value(json_object_get(module, "sha256")));
    }
    return NULL;
}

report_facts report_facts_of(const spark_file *file) {
    const Spark__SamplerMetadata *metadata = file->data->metadata;
    report_facts facts = {
        .mode = mode_of(file),
        .remarks = g_ptr_array_new_with_free_func(g_free),
        .counts = counts_of(file),
        .executable_hash = executable_of(file),
        .longest_ticks = g_array_new(false, false, sizeof(double)),
    };
    measure(&facts, file);
    facts.title = title_of(&facts, metadata);
    add_remark(&facts, "Comment: ", metadata->comment);
    read_ticks(&facts, file);
    json_auto_t *notes = spark_file_extra(file, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        add_remark(&facts, "Note: ", json_string_value(json_array_get(notes, i)));
    return facts;
}

void report_facts_clear(report_facts *facts) {
    g_free(facts->title);
    g_free(facts->counts);
    g_free(facts->executable_hash);
    g_ptr_array_unref(facts->remarks);
    g_array_unref(facts->longest_ticks);
}
