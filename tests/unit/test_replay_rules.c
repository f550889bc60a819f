/* Profiles, build flags and statistics: the parts of replay that start no process. */
#include "tests/unit/unit.h"

#include <elf.h>

#include "gpu/build/fatbin.h"
#include "gpu/build/flags.h"
#include "gpu/measure/samples.h"
#include "gpu/rules.h"

TEST(a_run_gets_the_rules_of_its_harness_and_day)
{
    const char *const cases[][4] = {
        {"popcornbench", "2026-05-04T09:50:33Z", "popcornbench-2026-04-27", NULL},
        {"popcornbench", "2026-05-31T23:00:00Z", "popcornbench", NULL},
        {"popcornbench", "2026-04-01T00:00:00Z", "popcornbench-early", NULL},
        {"kernelbench", "2025-11-20T00:00:00Z", "kernelbench-2025-11-04", NULL},
        {"kernelbench", NULL, "kernelbench", "version"},
        {"kernelbench-v0", NULL, "kernelbench-v0", NULL},
        {NULL, NULL, "plain", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        struct run run = {
            .summary = {.harness = cases[i][0], .started_at = cases[i][1], .precision = "fp16"}};
        struct rules rules;
        assert_true(rules_for_run(&rules, &run, CONVENTION_KERNELBENCH, NULL, NULL, &error));
        assert_string_equal(rules.name, cases[i][2]);
        assert_true(str_equal(str_of(rules.guessed), str_of(cases[i][3])));
        assert_true(rules.atol == 1e-2);
    }
}

static bool read_flags(struct build_flags *flags, const char *nvcc, const char *arch_list,
                       struct error *error)
{
    struct words words = {0};
    words_split(&words, nvcc);
    struct extension extension = {.arch_list = arch_list,
                                  .nvcc_words = {(const char **)words.items, words.len, words.len}};
    struct toolchain toolchain = {.cuda_number = 13000, .cxx_standard = "c++20"};
    struct build_request request = {
        .toolchain = &toolchain, .arch = "sm_90", .extension = &extension};
    bool ok = build_flags_read(flags, &request, error);
    words_release(&words);
    return ok;
}

TEST(the_architecture_is_the_one_that_the_driver_would_pick)
{
    const char *const cases[][3] = {
        {"-O3", NULL, "sm_90"},
        {"-arch=sm_80", NULL, "compute_80"},
        {"-gencode arch=compute_90a,code=sm_90a", "8.0", "sm_90a"},
        {"-gencode=arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90,code=sm_90",
         NULL, "sm_90"},
        {"", "8.0;8.6+PTX", "compute_86"},
        {"-gencode=arch=compute_80,code=sm_80", NULL, "sm_80"},
        {"", "8.0;9.0;10.0", "sm_90"},
        {"-arch=sm_70", NULL, NULL},
        {"-rdc=true", NULL, NULL},
        {"-std=c++20 -Xcompiler -std=c++20", NULL, "sm_90"},
        {"-std=c++17", NULL, NULL},
        {"-Xcompiler -std=c++17", NULL, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct build_flags flags;
        struct error error;
        assert_int_equal(read_flags(&flags, cases[i][0], cases[i][1], &error), cases[i][2] != NULL);
        if (cases[i][2])
            assert_string_equal(flags.architecture, cases[i][2]);
        build_flags_release(&flags);
    }
}

TEST(flags_that_change_device_code_reach_nvrtc)
{
    struct build_flags flags;
    struct error error;
    assert_true(read_flags(
        &flags,
        "--use_fast_math -maxrregcount 64 -Xptxas -O1,-dlcm=cg -DN=4 -U OLD -Xcompiler -fPIC", NULL,
        &error));
    const char *const expected[] = {"--use_fast_math", "-maxrregcount=64", "--ptxas-options=-O1",
                                    "--ptxas-options=-dlcm=cg"};
    assert_int_equal(flags.nvrtc.len, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(flags.nvrtc.items[i], expected[i]);
    assert_str(buf_str(&flags.cuda_macros), "#undef N\n#define N 4\n#undef OLD\n");
    build_flags_release(&flags);
}

/* The expected words are those that nvcc 13.0 writes for code of the same size. */
TEST(device_code_is_wrapped_as_nvcc_wraps_it)
{
    const uint32_t for_machine_code[] = {
        0xba55ed50, 0x100001, 0xe30, 0, 0x1010002, 0x40, 0xdf0, 0, 0, 0,
        0x10008,    90,       0,     0, 0x100011,  0,    0,     0, 0, 0};
    const uint32_t for_ptx[] = {0xba55ed50, 0x100001, 0x168,   0,  0x1010001, 0x50, 0x118, 0,
                                0,          0x40,     0x90000, 80, 0,         0,    0x11,  0,
                                0,          0,        0,       0,  0x48,      0,    0,     0};
    static const char code[0xdf0] = ".version 9.0";
    struct buf fatbin = {0};
    fatbin_wrap((struct str){code, sizeof code}, "sm_90a", &fatbin);
    assert_memory_equal(fatbin.data, for_machine_code, sizeof for_machine_code);
    assert_int_equal(fatbin.len, sizeof for_machine_code + sizeof code);
    buf_clear(&fatbin);
    fatbin_wrap((struct str){code, 0x110}, "compute_80", &fatbin);
    assert_memory_equal(fatbin.data, for_ptx, sizeof for_ptx);
    buf_release(&fatbin);
}

TEST(blackwells_header_repeats_the_codes_compatibility_section)
{
    struct {
        Elf64_Ehdr file;
        Elf64_Shdr sections[2];
        char names[16], compatibility[16];
    } code = {.names = "\0.nv.compat", .compatibility = "abcdefghijklmnop"};
    code.file = (Elf64_Ehdr){.e_shoff = sizeof code.file, .e_shnum = 2};
    code.sections[0].sh_offset = sizeof code.file + sizeof code.sections;
    code.sections[1] = (Elf64_Shdr){1, .sh_offset = sizeof code - 16, .sh_size = 16};
    const uint32_t header[] = {0xba55ed50, 0x100001, 0x140,   0,   0x1010002, 0x60, 0xe0,      0,
                               0,          0x40,     0x10008, 100, 0,         0,    0x1200011, 0,
                               0,          0,        0,       0,   0x48,      16};
    struct buf fatbin = {0};
    fatbin_wrap((struct str){(const char *)&code, sizeof code}, "sm_100f", &fatbin);
    assert_memory_equal(fatbin.data, header, sizeof header);
    assert_memory_equal(fatbin.data + sizeof header, "\0abcdefghijklmnop\0\0\0\0\0\0", 24);
    assert_memory_equal(fatbin.data + sizeof header + 24, &code, sizeof code);
    buf_release(&fatbin);
}

TEST(a_logged_time_is_widened_to_its_rounding)
{
    assert_int_equal(compare_with_logged(14, (struct interval){13, 15}, 10, 5),
                     AGAINST_LOG_REPRODUCED);
    assert_int_equal(compare_with_logged(16, (struct interval){15.5, 16.5}, 10, 5),
                     AGAINST_LOG_SLOWER);
    assert_int_equal(compare_with_logged(16, (struct interval){14, 18}, 10, 5),
                     AGAINST_LOG_INCONCLUSIVE);
    assert_int_equal(compare_with_logged(104, (struct interval){103, 105}, 100, 0.5),
                     AGAINST_LOG_REPRODUCED);
    assert_int_equal(compare_with_logged(90, (struct interval){89, 91}, 100, NAN),
                     AGAINST_LOG_FASTER);
}

TEST(a_race_needs_a_difference_beyond_its_noise)
{
    struct samples tiny = {0}, noisy = {0}, clear = {0};
    for (int i = 0; i < 12; i++) {
        VEC_PUSH(&tiny, 0.005);
        VEC_PUSH(&noisy, i % 2 ? 0.3 : -0.2);
        VEC_PUSH(&clear, i % 2 ? 0.11 : 0.09);
    }
    assert_true(ratio_interval(&tiny).low < 1);
    assert_true(ratio_interval(&noisy).low < 1);
    assert_true(ratio_interval(&clear).low > 1.05);
    assert_float_equal(samples_quantile(&clear, 0.5), 0.1, 1e-6);
    VEC_RELEASE(&tiny);
    VEC_RELEASE(&noisy);
    VEC_RELEASE(&clear);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_gets_the_rules_of_its_harness_and_day),
        cmocka_unit_test(the_architecture_is_the_one_that_the_driver_would_pick),
        cmocka_unit_test(flags_that_change_device_code_reach_nvrtc),
        cmocka_unit_test(device_code_is_wrapped_as_nvcc_wraps_it),
        cmocka_unit_test(blackwells_header_repeats_the_codes_compatibility_section),
        cmocka_unit_test(a_logged_time_is_widened_to_its_rounding),
        cmocka_unit_test(a_race_needs_a_difference_beyond_its_noise),

    };
    return cmocka_run_group_tests_name("replay rules", tests, NULL, NULL);
}
