#include <string.h>

#include "core/lex/highlight.h"
#include "tests/unit/unit.h"

static const char python[] = "import torch  # note\n"
                             "source = r'''\n"
                             "#include <cuda.h>\n"
                             "__global__ void add(float *x) { x[threadIdx.x] += 1.5f; } // sum\n"
                             "'''\n"
                             "@triton.jit\n"
                             "def kernel(p):\n"
                             "    \"\"\"Has __global__ in its docstring.\"\"\"\n"
                             "    return tl.load(p, other='#no')\n";

static void assert_syntax(const char *text, enum language language, const char *part,
                          enum syntax expected)
{
    uint8_t *syntax = highlight(str_of(text), language);
    size_t at = str_find(str_of(text), part);
    assert_int_not_equal(at, STR_NOT_FOUND);
    for (size_t i = 0; part[i]; i++)
        if (syntax[at + i] != expected)
            fail_msg("byte %zu of '%s' is %d, not %d", i, part, syntax[at + i], expected);
    free(syntax);
}

TEST(python_and_the_cuda_inside_it)
{
    static const struct {
        const char *part;
        enum syntax syntax;
    } cases[] = {
        {"import", SYNTAX_KEYWORD},
        {"torch", SYNTAX_PLAIN},
        {"# note", SYNTAX_COMMENT},
        {"r'''", SYNTAX_STRING},
        {"#include", SYNTAX_DIRECTIVE},
        {"<cuda.h>", SYNTAX_STRING},
        {"__global__", SYNTAX_GPU},
        {"float", SYNTAX_TYPE},
        {"add", SYNTAX_FUNCTION},
        {"threadIdx", SYNTAX_GPU},
        {"1.5f", SYNTAX_NUMBER},
        {"// sum", SYNTAX_COMMENT},
        {"@triton.jit", SYNTAX_DIRECTIVE},
        {"Has __global__ in", SYNTAX_COMMENT},
        {"tl", SYNTAX_GPU},
        {"'#no'", SYNTAX_STRING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_syntax(python, LANGUAGE_PYTHON, cases[i].part, cases[i].syntax);
}

TEST(an_open_cuda_comment_ends_with_its_python_string)
{
    assert_syntax("s = '''__global__ void f(); /* open'''\nreturn 1", LANGUAGE_PYTHON, "return",
                  SYNTAX_KEYWORD);
}

TEST(a_string_on_its_own_line_in_brackets_is_no_docstring)
{
    assert_syntax("load(\n'''__global__ void kernel() {}'''\n)", LANGUAGE_PYTHON, "void",
                  SYNTAX_TYPE);
}

TEST(json_keys_differ_from_values)
{
    const char *json = "{\"a\\\"b\": [\"text\", 12, null]}";
    assert_syntax(json, LANGUAGE_JSON, "\"a\\\"b\"", SYNTAX_FUNCTION);
    assert_syntax(json, LANGUAGE_JSON, "\"text\"", SYNTAX_STRING);
    assert_syntax(json, LANGUAGE_JSON, "12", SYNTAX_NUMBER);
    assert_syntax(json, LANGUAGE_JSON, "null", SYNTAX_KEYWORD);
}

TEST(the_language_is_guessed)
{
    assert_int_equal(language_guess(NULL, str_of(python)), LANGUAGE_PYTHON);
    assert_int_equal(language_guess("a/k.cu", str_of(python)), LANGUAGE_CPP);
    assert_int_equal(language_guess(NULL, str_of("s = '''\n#include <a>\n'''")), LANGUAGE_PYTHON);
    assert_int_equal(language_guess(NULL, str_of("// like torch.sum\nint f();")), LANGUAGE_CPP);
    assert_int_equal(language_guess(NULL, str_of("  x[i] = y[i];\n")), LANGUAGE_CPP);
    assert_int_equal(language_guess(NULL, str_of(" [{\"a\": 1}]\n")), LANGUAGE_JSON);
    assert_int_equal(language_guess(NULL, str_of("[1/3] Building [a]")), LANGUAGE_TEXT);
    assert_int_equal(language_guess(NULL, (struct str){0}), LANGUAGE_TEXT);
}

static void expect_next(void *context, struct lexeme lexeme)
{
    const char **next = context;
    assert_ptr_equal(lexeme.text.data, *next);
    assert_true(lexeme.text.len > 0);
    *next += lexeme.text.len;
}

TEST(every_fragment_is_covered_exactly)
{
    for (size_t start = 0; start < sizeof python; start += 3) {
        for (size_t len = 1; start + len <= sizeof python; len++) {
            char *copy = memcpy(xmalloc(len), python + start, len);
            for (enum language language = 0; language <= LANGUAGE_BUNDLE; language++) {
                const char *next = copy;
                lex((struct str){copy, len}, language, expect_next, &next);
                assert_ptr_equal(next, copy + len);
            }
            free(copy);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(python_and_the_cuda_inside_it),
        cmocka_unit_test(an_open_cuda_comment_ends_with_its_python_string),
        cmocka_unit_test(a_string_on_its_own_line_in_brackets_is_no_docstring),
        cmocka_unit_test(json_keys_differ_from_values),
        cmocka_unit_test(the_language_is_guessed),
        cmocka_unit_test(every_fragment_is_covered_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
