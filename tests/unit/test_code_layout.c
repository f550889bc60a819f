#include <ctype.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/lex/layout.h"
#include "tests/unit/unit.h"

static void assert_layout(const char *path, const char *source, const char *expected)
{
    struct arena arena = {0};
    assert_str(lay_out_code(&arena, str_of(source), path), expected);
    assert_str(lay_out_code(&arena, str_of(expected), path), expected);
    arena_release(&arena);
}

TEST(crammed_statements_get_a_line_each)
{
    assert_layout("k.cu",
                  "void f(int a,int b){for(int i=0;i<a;++i){if(i)b+=i;}do{a--;}while(a);}\n",
                  "void f(int a, int b) {\n"
                  "    for (int i = 0; i<a; ++i) {\n"
                  "        if (i) b += i;\n"
                  "    }\n"
                  "    do {\n"
                  "        a--;\n"
                  "    } while (a);\n"
                  "}\n");
}

TEST(flat_lines_get_their_indent_and_keep_comments_and_directives)
{
    assert_layout(
        "k.cu",
        "#define F(x) \\\n {x;}\nvoid f() {\n // why\n#pragma unroll\n if (a)\n b; // so\n\n\n"
        " if (c) {\n } else {\n g(\";{\");\n }\n}\n",
        "#define F(x) \\\n {x;}\nvoid f() {\n    // why\n    #pragma unroll\n    if (a)\n"
        "        b; // so\n\n    if (c) {\n    } else {\n        g(\";{\");\n    }\n}\n");
}

TEST(initializers_stay_in_their_line_and_lambdas_do_not)
{
    assert_layout("k.cu", "struct S{int a[2]={1,2};};auto t=empty({n,m},[&]{go();});",
                  "struct S {\n    int a[2] = {1, 2};\n};\n"
                  "auto t = empty({n, m}, [&] {\n    go();\n});");
}

TEST(only_cuda_in_long_python_strings_changes)
{
    assert_layout(
        "k.py",
        "a=f'''\n__global__ void k(){{int x={N};}}\n'''\nb='__global__ void k(){a;b;}';c={1:2}\n",
        "a=f'''\n__global__ void k() {{\n    int x = {N};\n}}\n'''\n"
        "b='__global__ void k(){a;b;}';c={1:2}\n");
}

static void add_without_spaces(struct buf *out, struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isspace((unsigned char)text.data[i]))
            buf_putc(out, text.data[i]);
}

TEST(any_text_changes_only_in_its_white_space)
{
    static const char *const parts[] = {"{",  "}",  "(",      ")",  ";",  "\n",  " ",         "#",
                                        "\\", "//", "/*",     "*/", "\"", "'''", "if",        "do",
                                        "a",  "=",  "struct", "[",  "]",  "\r",  "__global__"};
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct arena arena = {0};
        struct buf source = {0}, before = {0}, after = {0};
        for (int i = 0; i < 40; i++)
            buf_puts(&source, parts[(size_t)rand_r(&seed) % COUNT_OF(parts)]);
        add_without_spaces(&before, buf_str(&source));
        add_without_spaces(&after,
                           lay_out_code(&arena, buf_str(&source), round % 2 ? "k.cu" : "k.py"));
        assert_string_equal(buf_cstr(&after), buf_cstr(&before));
        buf_release(&source);
        buf_release(&before);
        buf_release(&after);
        arena_release(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crammed_statements_get_a_line_each),
        cmocka_unit_test(flat_lines_get_their_indent_and_keep_comments_and_directives),
        cmocka_unit_test(initializers_stay_in_their_line_and_lambdas_do_not),
        cmocka_unit_test(only_cuda_in_long_python_strings_changes),
        cmocka_unit_test(any_text_changes_only_in_its_white_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
