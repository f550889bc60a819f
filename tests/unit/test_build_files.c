#include "tests/unit/unit.h"

#include "gpu/build/old_kernels.h"
#include "gpu/build/own_headers.h"

TEST(only_a_tensors_type_in_a_dispatch_is_restored)
{
    const char *const cases[][2] = {
        {"AT_DISPATCH_ALL_TYPES(x.type(), y.type());",
         "AT_DISPATCH_ALL_TYPES(x.scalar_type(), y.type());"},
        {"AT_DISPATCH_A (\r\n f(a, b)->type() , 1) MY_DISPATCH(z.type(),",
         "AT_DISPATCH_A (\r\n f(a, b)->scalar_type() , 1) MY_DISPATCH(z.scalar_type(),"},
        {"AT_DISPATCH_A_AND2(kHalf, g(1, 2), x.type(), \"name\", [] { h(y.type(), 1); })",
         "AT_DISPATCH_A_AND2(kHalf, g(1, 2), x.scalar_type(), \"name\", [] { h(y.type(), 1); })"},
        {"AT_DISPATCH_A(x.scalar_type(), \"name\", y.type(), 1); x.type().is_cuda();", NULL},
        {"AT_DISPATCH_A(x.type().scalarType(), 1)", NULL},
        {"DISPATCH(x.device().type(), 1)", NULL},
        {"DISPATCH(", NULL},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct str restored = with_scalar_types(str_of(cases[i][0]), &arena);
        if (cases[i][1])
            assert_str(restored, cases[i][1]);
        else
            assert_null(restored.data);
    }
    arena_release(&arena);
}

TEST(headers_that_include_each_other_without_end_are_refused)
{
    struct named_text header = {"a.h", str_of("#include <own/a.h>\n#include <own/a.h>\n")};
    struct extension extension = {.headers = {&header, 1, 1}};
    struct buf out = {0};
    assert_false(own_headers_expand(&extension, &header, &out));
    buf_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_tensors_type_in_a_dispatch_is_restored),
        cmocka_unit_test(headers_that_include_each_other_without_end_are_refused),
    };
    return cmocka_run_group_tests_name("a build's files", tests, NULL, NULL);
}
