/* Nsight Compute's report, and what is made of counters. */
#include "tests/unit/unit.h"

#include <string.h>

#include "core/base/scan.h"
#include "core/explain/figure_diff.h"
#include "core/query/logged_figures.h"
#include "core/system/files.h"
#include "gpu/measure/attach_counters.h"
#include "gpu/measure/occupancy.h"

static void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%g is not within %g of %g", actual, tolerance, expected);
}

static struct buf recorded(const char *path)
{
    struct buf text = {0};
    assert_true(file_read(path, SIZE_MAX, &text, &(struct error){0}));
    return text;
}

TEST(a_real_report_gives_figures_and_hot_lines)
{
    struct buf results = recorded("fixtures/recorded/transpose.jsonl"),
               report = recorded("fixtures/recorded/transpose_k3.csv");
    struct replay_result *result = result_parse(text_after(buf_str(&results), "\n"));
    result->counters = result->ref_counters = result->launches->items[0].counters = NULL;
    struct ncu_launches launches = ncu_read_report(buf_str(&report), result->arena);
    assert_int_equal(launches.len, 3); /* the kernel, the marker and the reference */
    attach_counters(result, &launches);

    /* What follows from the source: 2000 x 1500 floats, in tiles of 32 by blocks of 32 x 8. */
    const struct counters *counters = result->launches->items[0].counters;
    assert_near(counters->values[COUNTER_THREADS], 63 * 47 * 256, 0);
    assert_near(counters->values[COUNTER_SHARED], 32 * 33 * 4, 0);
    assert_near(counters->values[COUNTER_CONFLICTS], 0, 0);
    assert_near(counters->values[COUNTER_FLOPS], 0, 0);
    assert_near(counters->values[COUNTER_STORE_SECTORS], 4, 0.1);
    assert_near(counters->values[COUNTER_DRAM_BYTES], 13e6, 1e6);
    assert_near(counters->values[COUNTER_DRAM_GBS],
                counters->values[COUNTER_DRAM_BYTES] / counters->values[COUNTER_TIME] / 1e3, 1);
    assert_near(100 * counters->values[COUNTER_DRAM_GBS] / counters->peak_gbs,
                counters->values[COUNTER_DRAM], 1);
    assert_true(counters->hot_lines.len);
    assert_contains(counters->hot_lines.items[0].place.source, "= x[(row + i) * columns + column]");
    assert_true(result->ref_counters->values[COUNTER_DRAM_BYTES] > 12e6);

    for (unsigned seed = 1, round = 0; round < 100; round++) {
        report.data[(size_t)rand_r(&seed) % report.len] = "\",(;:\n9"[rand_r(&seed) % 7];
        assert_in_range(ncu_read_report(buf_str(&report), result->arena).len, 0, 3);
    }
    result_free(result);
    buf_release(&results);
    buf_release(&report);
}

TEST(launches_are_paired_by_name_and_the_references_follow_the_marker)
{
    static const char report[] =
        "==PROF== Connected\n"
        "\"ID\",\"Kernel Name\",\"gpu__time_duration.sum\",\"lts__t_sector_hit_rate.pct\"\n"
        "\"\",\"\",\"ns\",\"%\"\n"
        "\"0\",\"_Z3sumILi2EEvPf\",\"1,000\",\"10\"\n"
        "\"1\",\"fill\",\"4000\",\"n/a\"\n"
        "\"2\",\"_Z3sumILi4EEvPf\",\"500\",\"80\"\n"
        "\"3\",\"_Z3sumILi2EEvPf\",\"3000\",\"50\"\n"
        "\"4\",\"_ZN2at4cuda11spin_kernelEl\",\"1\",\"0\"\n"
        "\"5\",\"fill\",\"9000\",\"0\"\n";
    struct counts grid = {0};
    struct launch each[] = {{"Memset (Device)", .grid = NULL},
                            {"void sum<2>(float*)", .grid = &grid},
                            {"fill", .grid = &grid},
                            {"void sum<4>(float*)", .grid = &grid}};
    struct replay_result *result = result_new();
    struct ncu_launches launches = ncu_read_report(str_of(report), result->arena);
    result->launches = &(struct launches){each, COUNT_OF(each), 0};
    attach_counters(result, &launches);
    assert_null(each[0].counters);
    assert_near(each[1].counters->values[COUNTER_TIME], 2, 1e-9);
    assert_near(each[1].counters->values[COUNTER_L2_HITS], 40, 1e-9);
    assert_true(isnan(each[2].counters->values[COUNTER_L2_HITS]));
    assert_near(each[3].counters->values[COUNTER_L2_HITS], 80, 1e-9);
    assert_near(result->counters->values[COUNTER_TIME], 8.5, 1e-9);
    assert_near(result->ref_counters->values[COUNTER_TIME], 9, 1e-9);
    result_free(result);
}

TEST(occupancy_follows_from_the_launch)
{
    const struct sm_limits hopper = {2048, 32, 65536, 228 << 10, 1024};
    /* Threads, registers, shared bytes, and the percentage. */
    const double cases[][4] = {{256, 19, 6144, 100}, {32, 32, 0, 50},   {128, 50, 16, 56.25},
                               {256, 255, 0, 12.5},  {1024, 33, 0, 50}, {128, 32, 100 << 10, 12.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launch launch = {.block = &(struct counts){&(int64_t){(int64_t)cases[i][0]}, 1, 1},
                                .registers = (int64_t)cases[i][1],
                                .shared_bytes = (int64_t)cases[i][2]};
        assert_near(possible_occupancy(&hopper, &launch), cases[i][3], 0);
    }
    assert_true(isnan(possible_occupancy(&hopper, &(struct launch){0})));
}

struct difference {
    enum counter counter;
    double fast, slow;
};

/* The rules that hold, for versions that differ only so. The list ends with COUNTER_TIME. */
static void assert_rules(const char *expected, const struct difference *differences)
{
    struct counters fast = counters_unknown(), slow = fast;
    struct arena arena = {0};
    for (; differences->counter != COUNTER_TIME; differences++) {
        fast.values[differences->counter] = differences->fast;
        slow.values[differences->counter] = differences->slow;
    }
    struct reasons reasons = find_reasons(&fast, &slow, &arena);
    const char *rules = "";
    VEC_EACH (reason, &reasons)
        rules = arena_printf(&arena, "%s%s%s", rules, *rules ? " " : "", reason->rule);
    assert_string_equal(rules, expected);
    arena_release(&arena);
}

#define ASSERT_RULES(expected, ...) assert_rules(expected, (struct difference[]){__VA_ARGS__, {0}})

TEST(a_sentence_needs_its_rule)
{
    ASSERT_RULES("launches tensor_cores coalescing divergence", {COUNTER_LAUNCHES, 1, 2},
                 {COUNTER_TENSOR, 40, 0}, {COUNTER_COALESCING, 99, 30},
                 {COUNTER_ACTIVE_THREADS, 32, 9});
    ASSERT_RULES("", {COUNTER_LAUNCHES, 2, 1}, {COUNTER_COALESCING, 99, 90},
                 {COUNTER_TENSOR, 40, NAN});
    ASSERT_RULES("bank_conflicts", {COUNTER_CONFLICTS, 0, 90}, {COUNTER_MEMORY, 30, 90});
    ASSERT_RULES("", {COUNTER_CONFLICTS, 0, 90}, {COUNTER_MEMORY, 5, 5});
    ASSERT_RULES("traffic", {COUNTER_DRAM_BYTES, 1e6, 2e6}, {COUNTER_INSTRUCTIONS, 1, 2},
                 {COUNTER_OCCUPANCY, 90, 50}, {COUNTER_DRAM, 90, 90});
    ASSERT_RULES("instructions threads occupancy", {COUNTER_DRAM_BYTES, 1e6, 2e6},
                 {COUNTER_INSTRUCTIONS, 1, 2}, {COUNTER_THREADS, 1, 4}, {COUNTER_OCCUPANCY, 90, 50},
                 {COUNTER_DRAM, 9, 9});
    ASSERT_RULES("wait block_size", {STALL_BARRIER, 4, 20}, {COUNTER_INSTRUCTIONS, 1, 1},
                 {COUNTER_BLOCK_SIZE, 256, 1024});
    /* It waits as long in all, over more instructions. */
    ASSERT_RULES("", {STALL_BARRIER, 4, 20}, {COUNTER_INSTRUCTIONS, 5, 1});
}

static struct version_figures timed(const char *name, double time_us, double rounding_us)
{
    return version_figures_of(
        name, &(struct logged){.time_us = time_us, .rounding_us = rounding_us}, NULL, NULL);
}

static void assert_verdict(struct version_figures left, struct version_figures right,
                           const char *part)
{
    struct figure_diff diff = figure_diff_of(left, right);
    assert_contains(diff.verdict, part);
    arena_release(&diff.arena);
}

TEST(no_version_is_faster_by_rounding_or_by_another_card)
{
    assert_verdict(timed("a", 30, 5), timed("b", 10, 5), "b is 3.00x as fast as a");
    assert_verdict(timed("a", 20, 5), timed("b", 10, 5), "neither");
    assert_verdict(timed("a", 102, 0), timed("b", 100, 0), "neither");
    struct replay_result *one = result_new(), *other = result_new();
    one->time_us = 10, other->time_us = 20;
    other->gpu = "another card";
    struct version_figures replayed = version_figures_of("a", &LOGGED_NOTHING, NULL, one);
    assert_verdict(replayed, version_figures_of("b", &LOGGED_NOTHING, NULL, other),
                   "different devices");
    assert_verdict(replayed, timed("b", 30, 0), "no times to compare");
    result_free(one);
    result_free(other);
}

TEST(a_logged_sum_of_shares_is_left_out)
{
    struct run *run = run_new();
    const struct kernel *kernel = run_intern_kernel(run, str_of("k"));
    const struct metric metrics[] = {{"gpu memory", "kernel peak", 2, "MB", NULL},
                                     {"warp stalls (top 5)", "barrier", 450, "%", NULL},
                                     {"evaluation", "block_size", 64, NULL, NULL},
                                     {"roofline / occupancy", "occupancy %", 180, "%", NULL}};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        run_add_metric(run, &run->metrics, metrics[i]);
        const double *values = logged_figures(run, kernel, &run->arena)->values;
        assert_near(values[COUNTER_PEAK_BYTES], 2 << 20, 0);
        assert_true(i == 1 || i == 2 ? values[STALL_BARRIER] == 4.5 : isnan(values[STALL_BARRIER]));
        assert_true(isnan(values[COUNTER_BLOCK_SIZE]) && isnan(values[COUNTER_OCCUPANCY]));
    }
    run_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_report_gives_figures_and_hot_lines),
        cmocka_unit_test(launches_are_paired_by_name_and_the_references_follow_the_marker),
        cmocka_unit_test(occupancy_follows_from_the_launch),
        cmocka_unit_test(a_sentence_needs_its_rule),
        cmocka_unit_test(no_version_is_faster_by_rounding_or_by_another_card),
        cmocka_unit_test(a_logged_sum_of_shares_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
