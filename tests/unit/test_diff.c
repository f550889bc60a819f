#include <stdio.h>

#include "core/diff/diff.h"
#include "core/diff/match.h"
#include "tests/unit/unit.h"

static struct diff compare(const char *left, const char *right, struct diff_options options)
{
    struct diff diff;
    diff_init(&diff, (struct diff_source){str_of(left), NULL},
              (struct diff_source){str_of(right), NULL}, options);
    return diff;
}

/* One letter a row: = same, i ignored, ~ changed, - removed, + added. */
static void assert_rows(const char *left, const char *right, struct diff_options options,
                        const char *expected)
{
    struct diff diff = compare(left, right, options);
    struct buf kinds = {0};
    VEC_EACH (row, &diff.rows)
        buf_putc(&kinds, "=i~-+"[row->kind]);
    assert_string_equal(buf_cstr(&kinds), expected);
    buf_release(&kinds);
    diff_release(&diff);
}

static void assert_changed_bytes(const struct diff_side *side, const char *expected)
{
    struct buf changed = {0};
    for (size_t i = 0; i < side->text.len; i++)
        if (side->changed[i])
            buf_putc(&changed, side->text.data[i]);
    assert_string_equal(buf_cstr(&changed), expected);
    buf_release(&changed);
}

static const struct diff_options exact = {.context = DIFF_CONTEXT};

TEST(like_lines_share_a_row_and_their_words_are_marked)
{
    const char *left = "a\nconst float4 *wide = cast(p);\nint total = count + 1;\nz\n";
    const char *right = "a\nint total = limit + 1;\nz\n";
    assert_rows(left, right, exact, "=-~=");
    struct diff diff = compare(left, right, exact);
    assert_changed_bytes(&diff.side[DIFF_LEFT], "count");
    assert_changed_bytes(&diff.side[DIFF_RIGHT], "limit");
    assert_int_equal(diff.removed, 2);
    assert_int_equal(diff.added, 1);
    diff_release(&diff);
}

TEST(an_added_function_ends_with_its_own_brace)
{
    assert_rows("int v = 1;\nf() {\n}\nh() {\nx;\n}\nint w = 1;\n",
                "int v = 2;\nf() {\n}\ng() {\n}\nh() {\nx;\n}\nint w = 2;\n", exact, "~==++===~");
}

TEST(line_endings_count_unless_space_is_ignored)
{
    assert_rows("a\r\nb", "a\nb\n", exact, "~~");
    assert_rows("a\r\nb", "a\n\n b\n", (struct diff_options){.ignore_space = true}, "iii");
}

TEST(comments_can_be_ignored_in_python_and_its_cuda)
{
    const char *left =
        "import a  # x\ns = '''\n__global__ void f(); // y\n/* p\n\nq */\n'''\nb = '#1'\n";
    const char *right = "import a\n# new\ns = '''\n__global__ void f();\n'''\nb = '#2'\n";
    assert_rows(left, right, (struct diff_options){.ignore_comments = true}, "ii=iiii=~");
}

TEST(cuda_only_leaves_out_the_python)
{
    assert_rows("import a\ns = '''\n__global__ void f();\n\nint x = 1;\n'''\nb = 1\n",
                "import c\ns = '''\n__global__ void f();\n\nint x = 2;\n'''\nb = 2\n",
                (struct diff_options){.cuda_only = true}, "==~");
}

TEST(lines_know_their_function)
{
    static const char *const lines[][2] = {
        {"import torch", ""},
        {"source = '''", ""},
        {"#define SQUARE(x) x * x", ""},
        {"namespace {", ""},
        {"__global__ void __launch_bounds__(256) scale(float *x,", "scale"},
        {"                                             int n) {", "scale"},
        {"    if (n) { helper(x); }", "scale"},
        {"    // still inside", "scale"},
        {"}", "scale"},
        {"}", ""},
        {"'''", ""},
        {"class ModelNew(Module):", "ModelNew"},
        {"    def forward(self,", "forward"},
        {"    ):", "forward"},
        {"        return run(x)", "forward"},
        {"    size = 4", "ModelNew"},
        {"top = 1", ""},
    };
    struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        buf_printf(&text, "%s\n", lines[i][0]);
    struct diff diff = compare(text.data, "", exact);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct str function = diff.side[DIFF_LEFT].lines.items[i].function;
        if (!str_is(function, lines[i][1]))
            fail_msg("'%s' lies in '%.*s'", lines[i][0], STR_ARG(function));
    }
    diff_release(&diff);
    buf_release(&text);
}

TEST(a_patch_has_the_usual_form)
{
    struct diff diff = compare("def f():\n 1\n 2\n 3\n 4", "def f():\n 1\n 2\n 3\n 5\n",
                               (struct diff_options){.context = 1});
    struct buf patch = {0};
    diff_patch(&diff, &patch);
    assert_string_equal(patch.data,
                        "@@ -4,2 +4,2 @@ f\n  3\n- 4\n\\ No newline at end of file\n+ 5\n");
    buf_release(&patch);
    diff_release(&diff);
}

static size_t draw(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

static void add_random_line(struct buf *text, size_t variety)
{
    static const char *const shapes[] = {"x%zu = 1;\n", "x%zu = 1;\r\n", "  x%zu = 1; // a\n",
                                         "// %zu\n"};
    size_t number = draw(variety);
    if (draw(8))
        buf_printf(text, shapes[variety > 2 ? draw(COUNT_OF(shapes)) : 0], number);
    else
        buf_puts(text, "\n");
}

static void make_random_pair(struct buf *left, struct buf *right, size_t most_lines)
{
    size_t variety = (size_t)1 << draw(10), calm = 2 + draw(12);
    for (size_t lines = draw(most_lines); lines; lines--) {
        size_t start = left->len, change = draw(calm);
        if (change != 0)
            add_random_line(left, variety);
        if (change > 1)
            buf_add(right, str_from(buf_str(left), start));
        else if (change == 0 || draw(2))
            add_random_line(right, variety);
    }
    if (left->len && !draw(4))
        buf_set_len(left, left->len - 1);
    if (right->len && !draw(4))
        buf_set_len(right, right->len - 1);
}

static struct str take_line(struct str *rest)
{
    size_t end = str_find(*rest, "\n");
    struct str line = str_slice(*rest, 0, end == STR_NOT_FOUND ? end : end + 1);
    *rest = str_from(*rest, line.len);
    return line;
}

/* Strict: every context line and every position must be right. */
static void apply(struct str patch, struct str left, struct buf *out)
{
    size_t taken = 0;
    while (patch.len) {
        struct str line = take_line(&patch);
        size_t first, count;
        if (str_starts_with(line, "@@")) {
            assert_int_equal(sscanf(line.data, "@@ -%zu,%zu", &first, &count), 2);
            for (; taken < first - (count > 0); taken++)
                buf_add(out, take_line(&left));
            continue;
        }
        line.len -= str_consume(&patch, "\\ No newline at end of file\n");
        if (line.data[0] != '+')
            assert_true(str_equal(take_line(&left), str_from(line, 1))), taken++;
        if (line.data[0] != '-')
            buf_add(out, str_from(line, 1));
    }
    buf_add(out, left);
}

static void assert_rows_cover(const struct diff *diff, int side)
{
    size_t next = 0;
    VEC_EACH (row, &diff->rows)
        if (row->line[side] != DIFF_NO_LINE)
            assert_int_equal(row->line[side], next++);
    assert_int_equal(next, diff->side[side].lines.len);
}

static void check_random_pair(size_t most_lines, struct diff_options options)
{
    struct buf left = {0}, right = {0}, patch = {0}, result = {0};
    struct diff diff;
    make_random_pair(&left, &right, most_lines);
    struct diff_source wanted = {buf_str(&right), "b.cu"};
    diff_init(&diff, (struct diff_source){buf_str(&left), "a.cu"}, wanted, options);
    assert_rows_cover(&diff, DIFF_LEFT);
    assert_rows_cover(&diff, DIFF_RIGHT);
    diff_patch(&diff, &patch);
    diff_release(&diff);
    apply(buf_str(&patch), buf_str(&left), &result);
    if (options.ignore_space) {
        diff_init(&diff, (struct diff_source){buf_str(&result), "a.cu"}, wanted, options);
        assert_int_equal(diff.hunks.len, 0);
        diff_release(&diff);
    } else {
        assert_true(str_equal(buf_str(&result), wanted.text));
    }
    buf_release(&left);
    buf_release(&right);
    buf_release(&patch);
    buf_release(&result);
}

TEST(a_diff_applied_to_its_left_gives_its_right)
{
    for (int i = 0; i < 3000; i++)
        check_random_pair(i % 50 ? 30 : 3000, (struct diff_options){.context = draw(5)});
}

TEST(a_patch_leaves_only_what_is_ignored)
{
    for (int i = 0; i < 1000; i++)
        check_random_pair(30, (struct diff_options){.ignore_space = true,
                                                    .ignore_comments = i % 2,
                                                    .context = draw(5)});
}

TEST(few_edits_stay_few_where_no_line_is_rare)
{
    enum { LEN = 2000, EVERY = 100 };
    static struct match_item left[LEN], right[LEN];
    size_t right_len = 0, changed = 0;
    for (size_t i = 0; i < LEN; i++) {
        left[i].key = str_of(draw(2) ? "a" : "b");
        if (i % EVERY)
            right[right_len++] = left[i];
    }
    match_sequences(left, LEN, right, right_len);
    for (size_t i = 0; i < LEN; i++)
        changed += left[i].changed + right[i].changed;
    assert_int_equal(changed, LEN / EVERY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_lines_share_a_row_and_their_words_are_marked),
        cmocka_unit_test(an_added_function_ends_with_its_own_brace),
        cmocka_unit_test(line_endings_count_unless_space_is_ignored),
        cmocka_unit_test(comments_can_be_ignored_in_python_and_its_cuda),
        cmocka_unit_test(cuda_only_leaves_out_the_python),
        cmocka_unit_test(lines_know_their_function),
        cmocka_unit_test(a_patch_has_the_usual_form),
        cmocka_unit_test(a_diff_applied_to_its_left_gives_its_right),
        cmocka_unit_test(a_patch_leaves_only_what_is_ignored),
        cmocka_unit_test(few_edits_stay_few_where_no_line_is_rare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
