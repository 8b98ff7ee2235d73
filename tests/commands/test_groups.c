#include "recorder/linux/groups.h"
#include "scratch_folder.h"
#include "unit.h"

static void put(const char *mount, const char *name, const char *text) {
    g_autofree char *path = g_build_filename(mount, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void version_2_takes_the_tightest_limit_of_any_ancestor(void **mount) {
    put(*mount, "a/memory.max", "1000\n");
    put(*mount, "a/memory.current", "700\n");
    put(*mount, "a/memory.stat", "active_file 5\ninactive_file 200\n");
    put(*mount, "a/cpu.max", "max 100000\n");
    put(*mount, "a/b/memory.max", "2000\n");
    put(*mount, "a/b/cpu.max", "50000 100000\n");
    put(*mount, "a/b/cpu.stat", "nr_throttled 3\nthrottled_usec 7\n");
    control_groups *groups = groups_find("0::/a/b\n", *mount);
    assert_true(groups_memory(groups).used == 500 && groups_memory(groups).total == 1000);
    assert_true(groups_cores(groups) == 0.5);
    assert_int_equal(groups_throttled(groups), 7000);
    groups_free(groups);
}

static void version_1_in_a_container_that_sees_only_its_own_group(void **mount) {
    put(*mount, "memory/memory.limit_in_bytes", "4096\n");
    put(*mount, "memory/memory.usage_in_bytes", "1024\n");
    put(*mount, "cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    put(*mount, "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put(*mount, "cpu,cpuacct/cpu.stat", "throttled_time 9\n");
    control_groups *groups = groups_find("5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n0::/\n", *mount);
    assert_true(groups_memory(groups).used == 1024 && groups_memory(groups).total == 4096);
    assert_true(groups_cores(groups) == 2);
    assert_int_equal(groups_throttled(groups), 9);
    groups_free(groups);
}

static void no_limit_is_no_figure(void **mount) {
    put(*mount, "memory.max", "max\n");
    put(*mount, "memory/memory.limit_in_bytes", "9223372036854771712\n");
    put(*mount, "cpu/cpu.cfs_quota_us", "-1\n");
    put(*mount, "cpu/cpu.cfs_period_us", "100000\n");
    const char *memberships[] = {"2:cpu:/\n1:memory:/\n0::/\n", "nonsense", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(memberships); i++) {
        control_groups *groups = groups_find(memberships[i], *mount);
        assert_true(groups_memory(groups).total < 0 && groups_cores(groups) < 0);
        assert_true(groups_throttled(groups) < 0);
        groups_free(groups);
    }
}

#define MOUNTED(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        MOUNTED(version_2_takes_the_tightest_limit_of_any_ancestor),
        MOUNTED(version_1_in_a_container_that_sees_only_its_own_group),
        MOUNTED(no_limit_is_no_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
