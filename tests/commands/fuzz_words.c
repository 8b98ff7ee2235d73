#include "recorder/profile/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *line = g_strndup((const char *)bytes, size);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = words_split(line, &error);
    g_auto(profile_options) options = {0};
    bool is_accepted = words && options_parse(&options, words, &error);
    g_assert_true(is_accepted ? !error && options.interval > 0 : error != NULL);
    return 0;
}
