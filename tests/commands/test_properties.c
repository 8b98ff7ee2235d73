#include "recorder/properties.h"
#include "unit.h"

static void assert_published(const char *text, const char *wanted) {
    g_autoptr(json_t) found = properties_parse_public(text);
    g_autofree char *json = json_dumps(found, JSON_COMPACT);
    assert_string_equal(json, wanted);
}

static void reads_the_file_as_people_save_it(void **state) {
    (void)state;
    assert_published("\xef\xbb\xbfMax-Players = 10\r\ncontent-log-file-enabled=TRUE\rcontent-log-level=info",
                     "{\"max-players\":10,\"content-log-file-enabled\":true,\"content-log-level\":\"info\"}");
    assert_published("max-players=1\nmax-players=2\n", "{\"max-players\":2}");
}

static void publishes_nothing_else(void **state) {
    (void)state;
    assert_published("level-seed=1\nserver-port=19132\nserver-name=home\n# max-players=3\nmax-players\n",
                     "{}");
    assert_published("max-players=10 # password hunter2\nview-distance=/srv/x\nmax-threads=10.0.0.1", "{}");
    assert_published("max-players=[\"a\"]\nview-distance=\"a b\"\nmax-threads=\xff", "{}");
}

static void reads_only_a_regular_file(void **state) {
    (void)state;
    assert_null(properties_read_public(""));
    assert_null(properties_read_public("/dev/zero"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_file_as_people_save_it),
        cmocka_unit_test(publishes_nothing_else),
        cmocka_unit_test(reads_only_a_regular_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
