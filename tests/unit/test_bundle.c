#include "tests/unit/unit.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/bundle.h"
#include "core/lex/fingerprint.h"
#include "core/lex/source.h"

static const char packed[] = "=== file a.py ===\n"
                             "import b  # open ( '''\n"
                             "x = '''\n"
                             "\n"
                             "=== file src/k.cu ===\n"
                             "__global__ void k(); // triton.jit\n"
                             "=== file b.py ===\n"
                             "from torch.utils import cpp_extension\n";

static struct str random_text(struct arena *arena, unsigned *seed)
{
    static const char *const pieces[] = {
        "\n", "\n", "\r\n",         "\r", "\\", "=== file ", "a.py", " ===", "=== file b.h ===",
        "x",  " ",  "\xef\xbb\xbf",
    };
    struct buf text = {0};
    for (int count = rand_r(seed) % 12; count > 0; count--) {
        size_t index = (size_t)rand_r(seed) % (COUNT_OF(pieces) + 1);
        buf_add(&text, index < COUNT_OF(pieces) ? str_of(pieces[index]) : (struct str){"", 1});
    }
    struct str copy = arena_copy(arena, buf_str(&text));
    buf_release(&text);
    return copy;
}

static void expect_next(void *context, struct lexeme lexeme)
{
    const char **next = context;
    assert_ptr_equal(lexeme.text.data, *next);
    *next += lexeme.text.len;
}

TEST(any_files_come_back_byte_for_byte)
{
    unsigned seed = 12;
    for (int round = 0; round < 20000; round++) {
        struct arena arena = {0};
        struct bundle files = {0};
        for (int count = 1 + rand_r(&seed) % 4; count > 0; count--)
            assert_true(bundle_add(&arena, &files, arena_printf(&arena, "d/%d.cu", count),
                                   random_text(&arena, &seed)));
        struct str text = bundle_pack(&arena, &files);
        struct bundle back = bundle_unpack(&arena, text, "unused");
        assert_int_equal(back.len, files.len);
        for (size_t i = 0; i < files.len; i++) {
            assert_string_equal(back.items[i].path, files.items[i].path);
            assert_true(str_equal(back.items[i].text, files.items[i].text));
        }
        const char *next = text.data;
        lex(text, language_guess(NULL, text), expect_next, &next);
        assert_ptr_equal(next, text.data + text.len);
        arena_release(&arena);
    }
}

TEST(no_path_leads_out_or_collides)
{
    static const char *const refused[] = {"",    "/etc/a", "../a",   "a/../../b", "./a",    "a//b",
                                          "a/",  "-rf",    "a b",    "a;b",       "$(a)",   "a\nb",
                                          "~/a", "src",    "k.py/x", "k.py",      "a\033[m"};
    struct arena arena = {0};
    struct bundle files = {0};
    assert_true(bundle_add(&arena, &files, "k.py", str_of("")));
    assert_true(bundle_add(&arena, &files, "src/k-1.0+x.cu", str_of("")));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(bundle_add(&arena, &files, refused[i], str_of("")));
    files = bundle_unpack(&arena, str_of("=== file a ===\nx\n=== file ../b ===\ny\n"), NULL);
    assert_int_equal(files.len, 1);
    assert_str(files.items[0].text, "x\n=== file ../b ===\ny");
    arena_release(&arena);
}

TEST(a_bundle_that_windows_saved_has_the_same_files)
{
    struct arena arena = {0};
    struct bundle files = bundle_unpack(
        &arena, str_of("\xef\xbb\xbf=== file a.py ===\r\nx\r\n\r\n=== file b.h ===  \r\ny\r\n"),
        "");
    assert_int_equal(files.len, 2);
    assert_str(bundle_find(&files, "a.py"), "x\r\n");
    assert_str(bundle_find(&files, "b.h"), "y");
    arena_release(&arena);
}

TEST(each_file_is_lexed_alone_in_its_language)
{
    uint8_t *syntax = highlight(str_of(packed), language_guess("a.py", str_of(packed)));
    assert_int_equal(syntax[strstr(packed, "=== file src") - packed], SYNTAX_FILE);
    assert_int_equal(syntax[strstr(packed, "__global__") - packed], SYNTAX_GPU);
    assert_int_equal(syntax[strstr(packed, "// triton") - packed], SYNTAX_COMMENT);
    assert_int_equal(syntax[strstr(packed, "from") - packed], SYNTAX_KEYWORD);
    free(syntax);
}

TEST(the_entry_gives_the_language_and_all_files_the_traits)
{
    assert_false(source_is_cuda("other.cu", str_of(packed)));
    assert_true(source_is_cuda(NULL, str_of(strstr(packed, "=== file src"))));
    struct source_traits traits = source_traits(str_of(packed), false);
    assert_true(traits.needs_gpu && traits.may_build);
    traits = source_traits(
        str_of("=== file tilelang.py ===\nx = 1\n=== file b.h ===\n// __global__\n"), false);
    assert_false(traits.needs_gpu || traits.may_build);
    assert_false(source_is_cuda("X_solution.py.txt", str_of("// x\n#include <a>\n")));
    assert_true(is_kernel_code(str_of("def custom_kernel(data):")));
}

TEST(a_comment_in_a_header_changes_no_fingerprint)
{
    struct fingerprint prints[3];
    const char *const headers[] = {"int f();", "int f(); // now", "long f();"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        char *text = xasprintf("=== file a.py ===\nx = 1\n=== file b.h ===\n%s\n", headers[i]);
        prints[i] = fingerprint_of(str_of(text), LANGUAGE_BUNDLE);
        free(text);
    }
    assert_memory_equal(&prints[0], &prints[1], sizeof prints[0]);
    assert_memory_not_equal(&prints[0].shape, &prints[2].shape, sizeof prints[0].shape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_files_come_back_byte_for_byte),
        cmocka_unit_test(no_path_leads_out_or_collides),
        cmocka_unit_test(a_bundle_that_windows_saved_has_the_same_files),
        cmocka_unit_test(each_file_is_lexed_alone_in_its_language),
        cmocka_unit_test(the_entry_gives_the_language_and_all_files_the_traits),
        cmocka_unit_test(a_comment_in_a_header_changes_no_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
