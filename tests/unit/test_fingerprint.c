#include <string.h>

#include "core/lex/fingerprint.h"
#include "tests/unit/unit.h"

enum likeness { DIFFERENT, SAME_BUT_NAMES, SAME };

static void assert_likeness(const char *const pairs[][2], size_t count, enum likeness expected)
{
    for (size_t i = 0; i < count; i++) {
        enum language language = language_guess(NULL, str_of(pairs[i][0]));
        struct fingerprint a =
            fingerprint_of(str_of(pairs[i][0]), language ? language : LANGUAGE_PYTHON);
        struct fingerprint b =
            fingerprint_of(str_of(pairs[i][1]), language ? language : LANGUAGE_PYTHON);
        enum likeness found = (memcmp(&a.code, &b.code, sizeof a.code) == 0) +
                              (memcmp(&a.shape, &b.shape, sizeof a.shape) == 0);
        if (found != expected)
            fail_msg("likeness %d of:\n%s\nand:\n%s", found, pairs[i][0], pairs[i][1]);
    }
}

TEST(comments_and_layout_do_not_count)
{
    static const char *const pairs[][2] = {
        {"int a = 1;\n// x", "int a\n=1 /* y */;"},
        {"def f():\n  '''doc'''\n  g(1,\n 2)\n", "def f():  # c\n\n    g(1, 2)"},
        {"s = '''__global__ void f() { } // a\n'''", "s = '''\n__global__ void f()\n{}\n'''"},
    };
    assert_likeness(pairs, COUNT_OF(pairs), SAME);
}

TEST(own_names_may_change)
{
    static const char *const pairs[][2] = {
        {"float sum = x.sum(); use(sum);", "float total = x.sum(); use(total);"},
        {"e = load(name='v1')", "ext = load(name='v2')"},
        {"s = '''torch::Tensor run();'''\nload(functions=['run']).run()",
         "s = '''torch::Tensor go();'''\nload(functions=['go']).go()"},
    };
    assert_likeness(pairs, COUNT_OF(pairs), SAME_BUT_NAMES);
}

TEST(a_change_of_meaning_always_counts)
{
    static const char *const pairs[][2] = {
        {"float y = sinf(x);", "float y = cosf(x);"},
        {"y = x.sum()", "y = x.mean()"},
        {"int a = 1, c; int b = 2; f(a - b);", "int a = 1, c; int b = 2; f(b - a);"},
        {"int i = threadIdx.x;", "int i = threadIdx.y;"},
        {"int n = 128;", "int n = 256;"},
        {"int n = a + +b;", "int n = a ++b;"},
        {"if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"},
        {"#define F(x) x", "#define F (x) x"},
        {"#define A 1\n-1", "#define A 1 -1"},
        {"dim = 1\nf(dim=dim)", "axis = 1\nf(axis=axis)"},
        {"f('a b')", "f('ab')"},
        {"class ModelNew: pass", "class Other: pass"},
    };
    assert_likeness(pairs, COUNT_OF(pairs), DIFFERENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_layout_do_not_count),
        cmocka_unit_test(own_names_may_change),
        cmocka_unit_test(a_change_of_meaning_always_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
