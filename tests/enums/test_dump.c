#include "enums/agent/output.h"
#include "unit.h"

#include <glib.h>
#include <glib/gstdio.h>

// The hook sees a class before the JVM has checked its name.
static void no_class_name_leaves_the_folder(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"a/b/C$D", "a/b/C$D.class"},
        {"../../up", "%2E%2E/%2E%2E/up.class"},
        {"/root//x", "%2Froot/%2Fx.class"},
        {"C:\\..\\x", "C%3A%5C%2E%2E%5Cx.class"},
    };
    g_autofree char *folder = g_dir_make_tmp("tickwise-dump-XXXXXX", NULL);
    assert_int_equal(g_chdir(folder), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        output_class(span_of(cases[i][0]), SPAN("bytes"));
        g_autofree char *path = g_build_filename(".jasione.out", cases[i][1], NULL);
        assert_int_equal(g_remove(path), 0);
        for (char *slash; (slash = strrchr(path, '/'));) {
            *slash = 0;
            assert_int_equal(g_rmdir(path), 0);
        }
    }
    assert_int_equal(g_rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_class_name_leaves_the_folder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
