/* Which of the fast build's errors are surely the source's own. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "gpu/build/diagnostics.h"

#define USES_N "__global__ void k(float *y) { y[0] = n; }\n"
#define N_IS_UNDEFINED "cuda.cu(1): error: identifier \"n\" is undefined\n  error: a quoted line\n"

TEST(an_error_is_sure_only_if_no_header_and_no_splitting_explains_it)
{
    const struct {
        const char *source, *log, *headers;
        bool is_sure;
    } cases[] = {
        {USES_N "void host() { int n; }", N_IS_UNDEFINED, "int nn, n_;", true},
        {USES_N, N_IS_UNDEFINED, "#define n 3", false},
        {"int n = 3;" USES_N, N_IS_UNDEFINED, "", false},
        {"const float m(1), n(2);" USES_N, N_IS_UNDEFINED, "", false},
        {"namespace { enum { n }; }" USES_N, N_IS_UNDEFINED, "", false},
        {"SCOPE(a) { const int n = 1; }" USES_N, N_IS_UNDEFINED, "", false},
        {"#ifdef __NVCC__\n#endif\n" USES_N, N_IS_UNDEFINED, "", false},
        {"#define JOIN(a, b) a##b\n" USES_N, N_IS_UNDEFINED, "", false},
        {USES_N, N_IS_UNDEFINED "cuda.cu(1): error: expected a \";\"\n", "", false},
        {USES_N, "g++: fatal error: Killed signal terminated program cc1plus\n", "", false},
        {USES_N, "", "", false},
        {"int Δn = 3; void f(int n) { n = Δn; }", "a.cu(1): error: identifier \"Δn\" is undefined",
         "", false},
        {"void f() { __own(); }", "a.cu:1:9: error: ‘__own’ was not declared in this scope", "",
         false},
        {"void f() { int a; int a; }", "a.cu:1:9: error: redeclaration of ‘int a’", "a", true},
        {"void f() {}", "a.cu:1:9: error: cannot convert ‘at::Tensor’ to ‘float*’", "", true},
        {"void f() {}", "a.cu:1:9: error: cannot convert ‘void()’ to ‘const void*’", "", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct unit unit;
        assert_true(unit_init(&unit, str_of(cases[i].source), &(struct error){0}));
        if (diagnostics_are_sure(str_of(cases[i].log), &unit, str_of(cases[i].headers)) !=
            cases[i].is_sure)
            fail_msg("case %zu: %s", i, cases[i].source);
        unit_release(&unit);
    }
}

TEST(a_missing_symbol_is_sure_only_for_a_bound_function_of_tensors)
{
    struct named_text source = {"main.cpp", str_of("m.def(\"run\", &run);")};
    struct extension *extension = &(struct extension){.sources = {&source, 1, 1}};
    assert_true(missing_symbol_is_sure(str_of("undefined symbol: _Z3runN2at6TensorE"), extension));
    assert_false(missing_symbol_is_sure(str_of("undefined symbol: _Z3runi"), extension));
    assert_false(missing_symbol_is_sure(str_of("undefined symbol: _Z2goN2at6TensorE"), extension));
    assert_false(missing_symbol_is_sure(str_of("undefined symbol: cublasCreate_v2"), extension));
    extension->link_words = (struct strings){(const char *[]){"-lown"}, 1, 1};
    assert_false(missing_symbol_is_sure(str_of("undefined symbol: _Z3runN2at6TensorE"), extension));
}

TEST(an_error_in_a_macro_is_placed_where_the_source_uses_it)
{
    char *error = placed_error(str_of("binding.h:9:2: error: no\n"
                                      "binding.h:7:1: note: in expansion of macro ‘A’\n"
                                      "cuda.cu:12:5: note: in expansion of macro ‘B’\n"),
                               "cuda.cu");
    assert_string_equal(error, "cuda.cu:12:5: error: no");
    free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_is_sure_only_if_no_header_and_no_splitting_explains_it),
        cmocka_unit_test(a_missing_symbol_is_sure_only_for_a_bound_function_of_tensors),
        cmocka_unit_test(an_error_in_a_macro_is_placed_where_the_source_uses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
