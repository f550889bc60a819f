#include "tests/unit/unit.h"

#include "gpu/sandbox/excuses.h"

TEST(a_tools_own_report_excuses_a_failure_and_quoted_source_does_not)
{
    const struct {
        const char *line;
        enum cause cause;
    } cases[] = {
        {"nvcc error   : 'ptxas' died due to signal 9 (Kill signal)", CAUSE_KILLED},
        {"c++: fatal error: Killed signal terminated program cc1plus", CAUSE_KILLED},
        {"collect2: fatal error: ld terminated with signal 9 [Killed]", CAUSE_KILLED},
        {"Killed", CAUSE_KILLED},
        {"k.cu(1): catastrophic error: error while writing generated C++ file: "
         "No space left on device",
         CAUSE_MACHINE},
        {"k.cpp:9:1: fatal error: error writing to k.s: Disk quota exceeded", CAUSE_MACHINE},
        {"crt/host_config.h:143:2: error: #error -- unsupported GNU version!", CAUSE_MACHINE},
        {"cc1: error: /home/me/include: Permission denied", CAUSE_SANDBOX_REFUSAL},
        {"nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)", CAUSE_NONE},
        {"k.cpp:1:2: error: #error No space left on device", CAUSE_NONE},
        {"k.cu(3): error: static assertion failed with \"Permission denied\"", CAUSE_NONE},
        {"k.cpp:4:9: note: '#pragma message: Cannot allocate memory'", CAUSE_NONE},
        {"    3 | puts(\"Disk quota exceeded\")", CAUSE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct failure failure = {0};
        assert_int_equal(excuse_by_output(str_of(cases[i].line), &failure), !!cases[i].cause);
        assert_int_equal(failure.cause, cases[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tools_own_report_excuses_a_failure_and_quoted_source_does_not),
    };
    return cmocka_run_group_tests_name("excuses", tests, NULL, NULL);
}
