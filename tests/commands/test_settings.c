#include "recorder/settings.h"
#include "scratch.h"
#include "unit.h"

#include <string.h>

static settings read_text(const char *text) {
    return settings_read(scratch_file(text, strlen(text)));
}

static void a_missing_file_gives_the_defaults(void **state) {
    (void)state;
    settings values = settings_read("/nonexistent/config.toml");
    assert_null(values.problem);
    assert_true(g_str_has_prefix(values.bytebin_url, "https://"));
    assert_true(values.background_profiler && values.background_interval == 10);
    assert_false(values.disable_response_broadcast || values.background_all_threads);
    settings_clear(&values);
}

static void reads_every_key_of_endstone_spark(void **state) {
    (void)state;
    settings values = read_text("viewerUrl = \"http://127.0.0.1/view\"\n"
                                "bytebinUrl = \"https://127.0.0.1:8443/\"\n"
                                "bytesocksHost = \"127.0.0.1:1\"\n"
                                "backgroundProfiler = false\n"
                                "backgroundProfilerInterval = 25\n"
                                "backgroundProfilerThreadGrouper = \"by-name\"\n"
                                "backgroundProfilerThreadDumper = \"all\"\n"
                                "disableResponseBroadcast = true\n");
    assert_null(values.problem);
    assert_int_equal(values.warnings->len, 0);
    assert_string_equal(values.viewer_url, "http://127.0.0.1/view/");
    assert_string_equal(values.bytebin_url, "https://127.0.0.1:8443/");
    assert_string_equal(values.bytesocks_host, "127.0.0.1:1");
    assert_true(!values.background_profiler && values.background_interval == 25);
    assert_int_equal(values.background_grouping, GROUP_BY_NAME);
    assert_true(values.background_all_threads && values.disable_response_broadcast);
    settings_clear(&values);
}

static void spelling_and_spacing_do_not_matter(void **state) {
    (void)state;
    settings values = read_text("\xef\xbb\xbf  BYTEBIN_URL='  http://127.0.0.1 ' # mine\r\n"
                                "background-profiler-thread-grouper = 'AS-ONE'");
    assert_null(values.problem);
    assert_string_equal(values.bytebin_url, "http://127.0.0.1/");
    assert_int_equal(values.background_grouping, GROUP_AS_ONE);
    settings_clear(&values);
}

static void a_fault_is_reported_with_its_line(void **state) {
    (void)state;
    static const char *const FAULTS[] = {
        "bytebinUrl = http://127.0.0.1",
        "bytebinUrl = '127.0.0.1'",
        "bytebinUrl = 'file:///tmp/x'",
        "bytebinUrl = ''",
        "bytebinUrl = ['http://127.0.0.1']",
        "bytebinUrl = “http://127.0.0.1”",
        "bytebin = 'http://127.0.0.1'",
        "spark.bytebinUrl = 'http://127.0.0.1'",
        "uploadHost = 'http://127.0.0.1'",
        "viewer_url = 'http://127.0.0.1'",
        "clé = 1",
        "ключ = 1",
        "bytesocksHost = 1",
        "disableResponseBroadcast = 'true'",
        "backgroundProfilerInterval = 0",
        "backgroundProfilerInterval = nan",
        "backgroundProfilerThreadDumper = 'some'",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        g_autofree char *text = g_strconcat("viewerUrl = 'http://127.0.0.1'\n", FAULTS[i], NULL);
        settings values = read_text(text);
        if (!values.problem || !g_str_has_prefix(values.problem, "line 2: "))
            fail_msg("%s gave %s", FAULTS[i], values.problem ? values.problem : "no problem");
        settings_clear(&values);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_file_gives_the_defaults),
        cmocka_unit_test(reads_every_key_of_endstone_spark),
        cmocka_unit_test(spelling_and_spacing_do_not_matter),
        cmocka_unit_test(a_fault_is_reported_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
