#include "recorder/host.h"

#include <string.h>

void host_facts_clear(host_facts *host) {
    json_decref(host->server);
    json_decref(host->players);
    json_decref(host->world);
    *host = (host_facts){0};
}

const char *json_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

// A Python package's submodules follow a dot, and Endstone's copy of a library has a dash and a hash.
static bool is_in_module(const char *class_name, const char *module) {
    size_t length = module ? strlen(module) : 0;
    return length && strncmp(class_name, module, length) == 0 && strchr(".-", class_name[length]);
}

const char *host_plugin_of(const host_facts *host, const char *class_name) {
    size_t i, j;
    json_t *plugin, *module;
    json_array_foreach(json_object_get(host->server, "plugins"), i, plugin)
        json_array_foreach(json_object_get(plugin, "modules"), j,
                           module) if (is_in_module(class_name, json_string_value(module)) &&
                                       *json_text(plugin, "name")) return json_text(plugin, "name");
    return NULL;
}

static int64_t count_in(const json_t *value) {
    return CLAMP(json_integer_value(value), 0, 100000000);
}

int64_t host_player_count(const host_facts *host) {
    return host->players ? (int64_t)json_object_size(json_object_get(host->players, "pings")) : -1;
}

int64_t host_dimension_entity_count(const json_t *dimension) {
    int64_t total = 0;
    const char *kind;
    json_t *count;
    json_object_foreach(json_object_get(dimension, "entities"), kind, count) total += count_in(count);
    return total;
}

static int64_t dimension_chunk_count(const json_t *dimension) {
    return count_in(json_object_get(dimension, "loaded_chunks"));
}

static int64_t sum_over_dimensions(const host_facts *host, int64_t (*count)(const json_t *)) {
    int64_t total = 0;
    size_t i;
    json_t *dimension;
    json_array_foreach(json_object_get(host->world, "dimensions"), i, dimension) total += count(dimension);
    return host->world ? MIN(total, INT32_MAX) : -1;
}

int64_t host_entity_count(const host_facts *host) {
    return sum_over_dimensions(host, host_dimension_entity_count);
}

int64_t host_chunk_count(const host_facts *host) {
    return sum_over_dimensions(host, dimension_chunk_count);
}
