#include "tests/unit/unit.h"

#include <string.h>

#include "import/decode/records.h"
#include "import/limits.h"

static void assert_reads_as(const char *text, const char *expected)
{
    struct buf out = {0};
    json_t *value = json_parse(str_of(text));
    assert_non_null(value);
    json_append(&out, value);
    assert_str(buf_str(&out), expected);
    json_decref(value);
    buf_release(&out);
}

TEST(takes_what_python_writes)
{
    assert_reads_as("[NaN, Infinity, -Infinity, \"NaN\", 1e999]",
                    "[null, null, null, \"NaN\", null]");
    assert_reads_as("[18446744073709551616, -7, 0.25]", "[1.84467440737096e19, -7, 0.25]");
    assert_reads_as("\"a\\u0000b\"", "\"a\\u0000b\"");
    assert_reads_as("\"\\ud83d\\ude00 \\ud83d x \\udce9\"", "\"\\uD83D\\uDE00 \\uFFFD x \\uFFFD\"");
    assert_reads_as("\"\xb5 \xce\xbc \xe2\x82\"", "\"\\uFFFD \\u03BC \\uFFFD\\uFFFD\"");
}

TEST(refuses_what_is_no_json)
{
    const char *const texts[] = {"",    "{",   "[1,,2]",   "{\"a\" 1}",
                                 "nul", "1 2", "\"a\nb\"", "{1: 2}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(json_parse(str_of(texts[i])));
}

TEST(stops_at_the_nesting_limit)
{
    char text[MAX_NESTING + 10];
    memset(text, '[', sizeof text);
    struct json_parsed parsed = json_parse_prefix((struct str){text, sizeof text});
    assert_int_equal(parsed.status, JSON_TOO_DEEP);
    json_decref(parsed.value);
}

static unsigned next_random(unsigned *seed)
{
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16;
}

static json_t *random_value(unsigned *seed, int depth)
{
    static const char *const pieces[] = {"a", "\"", "\\", "\n", "μ", "😀", " ", "0123456789", "\t"};
    unsigned kind = next_random(seed) % (depth ? 6 : 4), count = next_random(seed) % 12;
    if (kind < 3)
        return kind == 0   ? json_integer((int)next_random(seed) - 1000)
               : kind == 1 ? json_real(next_random(seed) / 64.0)
                           : json_boolean(count % 2);
    struct buf text = {0};
    json_t *value = kind == 4 ? json_array() : kind == 5 ? json_object() : NULL;
    for (unsigned i = 0; i < count; i++) {
        buf_puts(&text, pieces[next_random(seed) % COUNT_OF(pieces)]);
        if (kind == 4)
            json_array_append_new(value, random_value(seed, depth - 1));
        else if (kind == 5)
            json_object_set_new(value, text.data, random_value(seed, depth - 1));
    }
    if (!value)
        value = json_of_str(buf_str(&text));
    buf_release(&text);
    return value;
}

TEST(reads_back_what_jansson_writes_and_sees_every_cut)
{
    for (unsigned round = 0, seed = 1; round < 300; round++) {
        json_t *value = json_pack("[o]", random_value(&seed, 2));
        char *text =
            json_dumps(value, (round % 2 ? JSON_ENSURE_ASCII : 0) | JSON_INDENT(round % 3));
        json_t *read = json_parse(str_of(text));
        assert_true(json_equal(value, read));
        for (size_t len = 0; len < strlen(text); len += 1 + len / 16) {
            struct json_parsed cut = json_parse_prefix((struct str){text, len});
            assert_int_equal(cut.status, JSON_CUT);
            json_decref(cut.value);
        }
        json_decref(read);
        json_decref(value);
        free(text);
    }
}

/* Each record as its line and its member "n", or "!" and the line of its damage. */
static void assert_records(const char *text, const char *expected)
{
    struct str bytes = str_of(text);
    struct input input = input_of_bytes(&bytes);
    struct record_reader reader = {.input = &input};
    struct buf seen = {0};
    for (struct record record; record_next(&reader, &record); json_decref(record.value))
        if (record.status == JSON_WHOLE)
            buf_printf(&seen, "%zu:%d ", record.line, (int)json_get_count(record.value, "n"));
        else
            buf_printf(&seen, "!%zu ", record.fault_line);
    assert_str(buf_str(&seen), expected);
    buf_release(&seen);
    input_release(&input);
}

TEST(finds_records_among_other_text)
{
    assert_records("banner\n[INFO] x\n{\"n\":1}\r\n\n  {\"n\":2}{\"n\":3}", "3:1 5:2 5:3 ");
    assert_records("config: {\"n\": 9}\n{\"n\":1}\r{\"n\":2}\r", "2:1 2:2 ");
    assert_records("ext\",\"b\":{\"c\":1}}\n{\"n\":2}\n", "!1 2:2 ");
    assert_records("title\n{\n  \"n\": 1\n}\n{\n  \"n\": 2\n}\n", "2:1 5:2 ");
}

TEST(a_torn_line_costs_that_line_alone)
{
    const char *whole = "{\"n\":2,\"list\":[{\"a\":\"text\"},12],\"b\":true}";
    for (size_t len = 1; len < strlen(whole); len++) {
        char *text = xasprintf("{\"n\":1}\n%.*s\n{\"n\":3}\n{\"n\":4}\n", (int)len, whole);
        assert_records(text, "1:1 !2 3:3 4:4 ");
        *strrchr(text, '{') = '\0';
        assert_records(text, "1:1 !2 3:3 ");
        free(text);
    }
}

TEST(a_damaged_document_gives_no_fragments)
{
    assert_records("{\n \"a\": [\n  oops,\n  {\"n\": 5}\n ]\n}\n{\"n\":6}\n", "!3 7:6 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_what_python_writes),
        cmocka_unit_test(refuses_what_is_no_json),
        cmocka_unit_test(stops_at_the_nesting_limit),
        cmocka_unit_test(reads_back_what_jansson_writes_and_sees_every_cut),
        cmocka_unit_test(finds_records_among_other_text),
        cmocka_unit_test(a_torn_line_costs_that_line_alone),
        cmocka_unit_test(a_damaged_document_gives_no_fragments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
