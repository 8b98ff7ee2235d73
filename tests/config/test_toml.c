#include "config/config.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static struct config_error error;

static struct config *parse(const char *text) {
    struct config *config = NULL;
    config_parse(text, strlen(text), &config, &error);
    return config;
}

static void reads_each_type_through_bom_and_crlf(void **state) {
    (void)state;
    struct config *config = parse("\xef\xbb\xbfon = true\r\n[a]\r\nn = 4\r\nlist = ['x', 'y']\r\n");
    bool on = false;

    double number = 0;
    size_t length = 0;
    const char *text = NULL;
    assert_int_equal(config_get_bool(config, "on", &on, &error), CONFIG_FOUND);

    assert_int_equal(config_get_number(config, "a.n", &number, &error), CONFIG_FOUND);
    assert_int_equal(config_get_array_length(config, "a.list", &length, &error), CONFIG_FOUND);
    assert_int_equal(config_get_string(config, "a.list[1]", &text, &error), CONFIG_FOUND);
    assert_true(on && number == 4 && length == 2);
    assert_string_equal(text, "y");
    assert_int_equal(config_line(config, "a.n"), 3);
    config_free(config);
}

static void tells_absent_from_wrong_type(void **state) {
    (void)state;
    struct config *config = parse("\non = 1\n");
    bool on = true;
    assert_int_equal(config_get_bool(config, "off", &on, &error), CONFIG_ABSENT);
    assert_int_equal(config_get_bool(config, "on", &on, &error), CONFIG_INVALID);
    assert_int_equal(error.line, 2);
    assert_string_equal(error.message, "on must be true or false");
    assert_int_equal(config_get_bool(config, "on.inner", &on, &error), CONFIG_INVALID);
    assert_string_equal(error.message, "on must be a table");
    assert_true(on);
    config_free(config);
}

static void append_key(const char *key, int line, void *context) {
    char *end = strchr(context, 0);
    end = stpcpy(end, key);
    *end = (char)('0' + line);
}

static void lists_keys(void **state) {
    (void)state;
    struct config *config = parse("a = 1\n[b.c]\nd = [1]\n");
    char keys[32] = "";
    config_each_key(config, append_key, keys);
    assert_string_equal(keys, "a1b.c.d3");
    config_free(config);
}

static void reports_the_line_of_bad_syntax(void **state) {
    (void)state;
    const char *texts[] = {"a = 1\nb = \n", "a = 1\n[\n", "a = 1\n[!]\n", "a = 1\na = 2\n", "a = 1\nb = [}"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_null(parse(texts[i]));
        assert_int_equal(error.line, 2);
    }
}

static void refuses_deep_keys(void **state) {
    (void)state;
    static char text[400000];
    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = i % 2 ? '.' : 'a';
    assert_null(parse(text));
    assert_non_null(strstr(error.message, "dots"));
}

static void tells_a_missing_file_from_an_unreadable_one(void **state) {
    (void)state;
    struct config *config = NULL;
    assert_int_equal(config_read("no/such/file.toml", &config, &error), CONFIG_ABSENT);
    assert_int_equal(config_read(".", &config, &error), CONFIG_INVALID);
    assert_null(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_type_through_bom_and_crlf),
        cmocka_unit_test(tells_absent_from_wrong_type),
        cmocka_unit_test(lists_keys),
        cmocka_unit_test(reports_the_line_of_bad_syntax),
        cmocka_unit_test(refuses_deep_keys),
        cmocka_unit_test(tells_a_missing_file_from_an_unreadable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
