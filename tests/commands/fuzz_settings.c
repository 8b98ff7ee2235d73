#include "recorder/settings.h"
#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    settings values = settings_read(scratch_file(bytes, size));
    g_assert_true(g_ascii_strncasecmp(values.bytebin_url, "http", 4) == 0);
    g_assert_true(values.background_interval >= 1 && values.background_interval <= 1000);
    g_assert_true(!values.problem || g_utf8_validate(values.problem, -1, NULL));
    settings_clear(&values);
    return 0;
}
