#include "recorder/words.h"
#include "unit.h"

#include <string.h>

static void splits_as_people_type(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"", ""},
        {"  a \t b\r\n", "a|b"},
        {"--comment \"two words\" x", "--comment|two words|x"},
        {"--comment='a \"b\"'", "--comment=a \"b\""},
        {"--comment “from a phone” x", "--comment|from a phone|x"},
        {"Steve's base", "Steve's|base"},
        {"\"a\\\"b\" \"\\d+\" \"\" c", "a\"b|\\d+||c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(GStrv) words = words_split(CASES[i][0], NULL);
        g_autofree char *joined = g_strjoinv("|", words);
        assert_string_equal(joined, CASES[i][1]);
    }
}

static void refuses_an_open_quote_and_an_endless_line(void **state) {
    (void)state;
    g_autofree char *endless = g_strnfill(MAX_COMMAND_BYTES + 1, 'a');
    assert_null(words_split("a \"b", NULL));
    assert_null(words_split("'b\\'", NULL));
    assert_null(words_split(endless, NULL));
    g_auto(GStrv) longest = words_split(endless + 1, NULL);
    assert_non_null(longest);
}

static void any_quoted_words_come_back(void **state) {
    (void)state;
    static const char LETTERS[] = "ab =\"'\\-\t";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        char wanted[4][10] = {{0}};
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
            int length = g_rand_int_range(random, 0, 8);
            for (int at = 0; at < length; at++)
                wanted[i][at] = LETTERS[g_rand_int_range(random, 0, sizeof LETTERS - 1)];
            wanted[i][length] = '.'; // a last backslash would escape the quote
            g_autoptr(GString) escaped = g_string_new(wanted[i]);
            g_string_replace(escaped, "\"", "\\\"", 0);
            g_string_append_printf(line, " \"%s\"", escaped->str);
        }
        g_auto(GStrv) words = words_split(line->str, NULL);
        assert_int_equal(g_strv_length(words), G_N_ELEMENTS(wanted));
        for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
            assert_string_equal(words[i], wanted[i]);
    }
}

static bool read_number(char *text, double *number) {
    static const flag_spec FLAGS[] = {{.name = "n", .kind = FLAG_NUMBER}, {0}};
    return flags_parse(FLAGS, number, &(uint32_t){0}, (char *[]){"--N", text, NULL}, NULL);
}

static void numbers_are_plain_decimals(void **state) {
    (void)state;
    double number;
    assert_true(read_number("2.5", &number) && number == 2.5);
    assert_true(read_number("-3", &number) && number == -3);
    g_autofree char *huge = g_strnfill(400, '9');
    char *refused[] = {"", "2,5", "0x10", "1e3", "nan", "inf", "4ms", "1.2.3", "-", " 1", "--1", huge};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(read_number(refused[i], &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_as_people_type),
        cmocka_unit_test(refuses_an_open_quote_and_an_endless_line),
        cmocka_unit_test(any_quoted_words_come_back),
        cmocka_unit_test(numbers_are_plain_decimals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
