#include "recorder/properties.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_autoptr(json_t) published = properties_parse_public(text);
    g_assert_null(json_object_get(published, "level-seed"));
    const char *key;
    json_t *value;
    json_object_foreach(published, key, value) {
        g_assert_true(json_is_boolean(value) || json_is_number(value) ||
                      !strpbrk(json_string_value(value), " ./:@0123456789"));
    }
    return 0;
}
