#include "tests/unit/unit.h"

#include "import/text/indent.h"
#include "import/text/text.h"

/* With `keep` 0 all indentation goes; with 1, each line keeps at most one space of it. */
static struct buf flattened(const char *code, size_t keep)
{
    struct buf flat = {0};
    struct str rest = str_of(code), line;
    while (str_next_line(&rest, &line)) {
        size_t indent = (size_t)(str_trim(line).data - line.data);
        buf_printf(&flat, "%.*s\n", STR_ARG(str_from(line, indent - MIN(indent, keep))));
    }
    return flat;
}

static void assert_restores(const char *code, const char *expected_note)
{
    for (size_t keep = 0; keep < 2; keep++) {
        struct buf flat = flattened(code, keep), repaired = {0}, note = {0};
        assert_true(indent_repair(buf_str(&flat), &repaired, &note));
        assert_str(buf_str(&repaired), code);
        assert_str(buf_str(&note), expected_note);
        buf_release(&flat);
        buf_release(&repaired);
        buf_release(&note);
    }
}

TEST(restores_classes_and_functions)
{
    assert_restores("import torch\n"
                    "class Model(nn.Module):\n"
                    "    def __init__(self, n):\n"
                    "        self.layer = make(\n"
                    "            n,\n"
                    "        )\n"
                    "    # the pass\n"
                    "    @torch.no_grad()\n"
                    "    def forward(self, x):\n"
                    "        y = self.layer(x)\n"
                    "        return y\n"
                    "n = 16\n"
                    "def get_inputs():\n"
                    "    return [n]\n",
                    "indentation restored");
}

TEST(follows_clauses_and_early_returns)
{
    assert_restores("def f(x):\n"
                    "    if x is None:\n"
                    "        raise ValueError(x)\n"
                    "    try:\n"
                    "        a = g(x)\n"
                    "        h(a)\n"
                    "    except OSError:\n"
                    "        return 0\n"
                    "    if a:\n"
                    "        log(a)\n"
                    "        log(x)\n"
                    "    else:\n"
                    "        return 1\n"
                    "    for i in range(3):\n"
                    "        a = g(a)\n"
                    "        x[i] = a\n"
                    "    return x\n",
                    "indentation restored");
}

TEST(names_the_line_with_two_readings)
{
    assert_restores("def f(x):\n"
                    "    if x.odd:\n"
                    "        x = pad(x)\n"
                    "    x = scale(x)\n"
                    "    return x\n",
                    "indentation restored; two readings are possible at line 4");
}

TEST(leaves_strings_alone)
{
    struct buf repaired = {0}, note = {0};
    assert_true(indent_repair(
        str_of("def f():\ns = r'''\n if (a):\n#define B \\\n 1\n'''\nreturn s"), &repaired, &note));
    assert_str(buf_str(&repaired),
               "def f():\n    s = r'''\n if (a):\n#define B \\\n 1\n'''\n    return s");
    buf_release(&repaired);
    buf_release(&note);
}

TEST(leaves_valid_code_and_the_authors_own_mistakes_alone)
{
    const char *const codes[] = {"", "x = 1\n", "class A:\n def f(self): return 1\n",
                                 "def f():\n    if a:\n    return 1\n", "def f():\n\treturn 1\n"};
    struct buf repaired = {0}, note = {0};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_false(indent_repair(str_of(codes[i]), &repaired, &note));
    assert_int_equal(repaired.len + note.len, 0);
}

TEST(only_ever_changes_blanks)
{
    const char *const lines[] = {"def f(x):", "class A:", "if x:",    "else:",  "for i in x:",
                                 "try:",      "except:",  "return x", "y = (x", ")",
                                 "'''",       " z = y",   "@wrap",    "# note", "",
                                 "if y: f()", "x = 1 \\", "break"};
    unsigned seed = 7;
    for (int round = 0; round < 2000; round++) {
        struct buf code = {0}, repaired = {0}, note = {0};
        for (int i = 0; i < round % 40; i++)
            buf_printf(&code, "%s\n", lines[(unsigned)rand_r(&seed) % COUNT_OF(lines)]);
        if (indent_repair(buf_str(&code), &repaired, &note))
            assert_true(equal_but_for_spaces(buf_str(&code), buf_str(&repaired)));
        buf_release(&code);
        buf_release(&repaired);
        buf_release(&note);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restores_classes_and_functions),
        cmocka_unit_test(follows_clauses_and_early_returns),
        cmocka_unit_test(names_the_line_with_two_readings),
        cmocka_unit_test(leaves_strings_alone),
        cmocka_unit_test(leaves_valid_code_and_the_authors_own_mistakes_alone),
        cmocka_unit_test(only_ever_changes_blanks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
