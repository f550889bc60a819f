#include <string.h>

#include "core/search/pattern.h"
#include "tests/unit/unit.h"

static struct pattern pattern_of(const char *text, bool is_regex, bool ignore_case)
{
    struct pattern pattern;
    struct error error;
    assert_true(pattern_init(&pattern, text, is_regex, ignore_case, &error));
    return pattern;
}

TEST(a_literal_is_found_at_every_place_and_length)
{
    for (size_t len = 3; len < 140; len++) {
        for (size_t at = 0; at + 3 <= len; at++) {
            bool ignore_case = (at + len) % 2;
            struct pattern pattern = pattern_of("a[B", false, ignore_case);
            char *text = xmalloc(len);
            for (size_t i = 0; i < len; i++)
                text[i] = "a{B\0"[i % 4];
            assert_null(pattern_find(&pattern, (struct str){text, len}).data);
            text[at] = ignore_case ? 'A' : 'a', text[at + 1] = '[', text[at + 2] = 'B';
            assert_ptr_equal(pattern_find(&pattern, (struct str){text, len}).data, text + at);
            free(text);
            pattern_release(&pattern);
        }
    }
}

TEST(the_literal_shortcut_loses_no_regex_match)
{
    static const char *const cases[][2] = {
        {"loads?", "load"}, {"abc*d", "abd"},  {"long|b", "b"},   {"a{0,1}b", "b"},
        {"(long)?b", "b"},  {"[long]x", "ox"}, {"x\\w+y", "xay"}, {"^cp\\.a.ync$", "cp.async"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pattern pattern = pattern_of(cases[i][0], true, false);
        assert_str(pattern_find(&pattern, str_of(cases[i][1])), cases[i][1]);
        pattern_release(&pattern);
    }
}

TEST(escapes_hide_nothing_in_json)
{
    static const char *const cases[][2] = {
        {"<<<", "{\"a\": \"\\u003C\\u003c<\"}"},
        {"a/b", "{\"a\": \"a\\/b\"}"},
        {"say \"x\"", "{\"a\": \"say \\\"x\\\"\"}"},
        {"\xce\xbcs", "{\"a\": \"\\u03bcs\"}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pattern pattern = pattern_of(cases[i][0], false, false);
        assert_true(pattern_may_be_in(&pattern, str_of(cases[i][1])));
        assert_false(pattern_may_be_in(&pattern, str_of("{\"a\": \"b\"}")));
        pattern_release(&pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_literal_is_found_at_every_place_and_length),
        cmocka_unit_test(the_literal_shortcut_loses_no_regex_match),
        cmocka_unit_test(escapes_hide_nothing_in_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
