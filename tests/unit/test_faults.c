#include "core/base/buf.h"
#include "core/model/faults.h"
#include "tests/unit/unit.h"

static void assert_diagnosis(const char *log, enum fault fault, const char *cause, const char *line)
{
    struct diagnosis found = diagnose(str_of(log), VERDICT_UNKNOWN);
    assert_int_equal(found.fault, fault);
    assert_string_equal(found.cause ? found.cause : "", cause);
    assert_str(found.line, line);
}

TEST(the_first_compiler_error_is_decisive)
{
    assert_diagnosis("RuntimeError: Error building extension 'e': [1/2] nvcc -c k.cu\n"
                     "k.cu(3): warning: the wait timed out\n"
                     "k.cu(9): error: identifier \"n\" is undefined\n"
                     "    printf(\"No space left on device\", n);\n"
                     "k.cu(12): error: expected a \";\"\n"
                     "ninja: build stopped: subcommand failed.\n",
                     FAULT_MODEL, "compile error", "k.cu(9): error: identifier \"n\" is undefined");
}

TEST(a_refusal_by_the_model_api_is_not_the_model)
{
    assert_diagnosis("unexpected status 401", FAULT_HARNESS, "model API", "unexpected status 401");
}

TEST(a_cause_outranks_what_follows_from_it)
{
    assert_diagnosis("a.h:1:2: error: unterminated #if\ncc1plus: write: Disk quota exceeded\n",
                     FAULT_MACHINE, "disk full", "cc1plus: write: Disk quota exceeded");
    assert_diagnosis("ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found",
                     FAULT_MACHINE, "library mismatch",
                     "ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found");
}

TEST(evidence_that_fits_both_sides_is_undecided)
{
    assert_diagnosis("CUDA out of memory.", FAULT_UNDECIDED, "out of GPU memory",
                     "CUDA out of memory.");
    assert_diagnosis("Traceback:\nKeyError: 1\nthen\nOddError: last\nbye", FAULT_UNDECIDED, "",
                     "OddError: last");
    assert_diagnosis("Loading...\nError in test: odd", FAULT_UNDECIDED, "", "Error in test: odd");
    assert_int_equal(diagnose(str_of("evaluator returned None"), VERDICT_RUNTIME_ERROR).fault,
                     FAULT_UNDECIDED);
    assert_null(diagnose((struct str){0}, VERDICT_UNKNOWN).line.data);
    assert_int_equal(diagnose((struct str){0}, VERDICT_WRONG).fault, FAULT_MODEL);
    assert_int_equal(diagnose((struct str){0}, VERDICT_COMPILE_ERROR).fault, FAULT_UNDECIDED);
}

TEST(a_log_on_one_line_is_cut_to_the_point)
{
    struct buf log = {0};
    for (int i = 0; i < 100; i++)
        buf_puts(&log, "-DFLAG ");
    buf_puts(&log, "/long/path/k.cu(9): error: no member \"x\" [2/2] c++ -c main.cpp");
    assert_diagnosis(log.data, FAULT_MODEL, "compile error",
                     "/long/path/k.cu(9): error: no member \"x\"");
    buf_release(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_compiler_error_is_decisive),
        cmocka_unit_test(a_refusal_by_the_model_api_is_not_the_model),
        cmocka_unit_test(a_cause_outranks_what_follows_from_it),
        cmocka_unit_test(evidence_that_fits_both_sides_is_undecided),
        cmocka_unit_test(a_log_on_one_line_is_cut_to_the_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
