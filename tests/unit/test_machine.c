#include "tests/unit/unit.h"

#include "core/system/files.h"
#include "core/system/machine.h"

TEST(the_tightest_group_above_a_process_sets_its_limits)
{
    const char *const files[][2] = {
        {"job_7/memory.max", "5000\n"},
        {"job_7/cpu.max", "250000 100000\n"},
        {"job_7/step_0/memory.max", "max\n"},
        {"job_7/step_0/cpu.max", "max 100000\n"},
        {"memory/job_8/memory.limit_in_bytes", "6000\n"},
        {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
        {"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"cpu,cpuacct/job_8/cpu.cfs_quota_us", "-1\n"},
        {"cpu,cpuacct/job_8/cpu.cfs_period_us", "100000\n"},
    };
    const struct {
        const char *groups;
        struct allowance expected;
    } cases[] = {
        {"0::/job_7/step_0\n", {5000, 3}},
        {"5:pids:/job_7\n4:memory:/job_8\n3:cpu,cpuacct:/job_8\n0::/\n", {6000, 2}},
        {"0::/job_9\n", {9000, 16}},
        {"nonsense\n", {9000, 16}},
    };
    char *mount = scratch_path("cgroup");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = xasprintf("%s/%s", mount, files[i][0]);
        assert_true(folder_make_parent(path, &(struct error){0}) &&
                    file_write(path, str_of(files[i][1]), &(struct error){0}));
        free(path);
    }
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct allowance limits = {9000, 16};
        allowance_lower(&limits, mount, str_of(cases[i].groups));
        assert_int_equal(limits.bytes, cases[i].expected.bytes);
        assert_int_equal(limits.cores, cases[i].expected.cores);
    }
    free(mount);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_group_above_a_process_sets_its_limits),
    };
    return cmocka_run_group_tests_name("machine", tests, NULL, NULL);
}
