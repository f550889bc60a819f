#include "tests/unit/unit.h"

#include "core/base/yaml.h"

static void assert_json(json_t *value, const char *expected)
{
    struct buf out = {0};
    assert_non_null(value);
    json_append(&out, value);
    assert_str(buf_str(&out), expected);
    json_decref(value);
    buf_release(&out);
}

static void assert_reads_as(const char *text, const char *expected)
{
    struct error error;
    assert_json(yaml_parse(str_of(text), &error), expected);
}

static void assert_refused(const char *text, const char *reason)
{
    struct error error;
    assert_null(yaml_parse(str_of(text), &error));
    assert_contains(error.message, reason);
}

TEST(types_scalars_as_pyyaml_does)
{
    assert_reads_as("[12, -3, +4, 1_000, 0x1F, 0b11, 017, 0, 1:30, 9223372036854775807]",
                    "[12, -3, 4, 1000, 31, 3, 15, 0, 90, 9223372036854775807]");
    assert_reads_as("[1.5, -2., .5, 1.0e-3, 1_0.2_5, 1:30.5, 18446744073709551616, !!float 1]",
                    "[1.5, -2.0, 0.5, 0.001, 10.25, 90.5, 1.84467440737096e19, 1.0]");
    assert_reads_as("[1e-3, 1.0e3, 08, -.5, _1, ., 1:60, 0x, 2100-12-31, y, None]",
                    "[\"1e-3\", \"1.0e3\", \"08\", \"-.5\", \"_1\", \".\", \"1:60\", \"0x\", "
                    "\"2100-12-31\", \"y\", \"None\"]");
    assert_reads_as("[True, off, ~, null, .inf, '1', \"no\", !!str 2]",
                    "[true, false, null, null, null, \"1\", \"no\", \"2\"]");
    assert_reads_as("# nothing\n", "null");
}

TEST(reads_blocks_flows_and_aliases)
{
    assert_reads_as("\xef\xbb\xbf"
                    "a: |\r\n  x\r\n  y\r\n1: {k: [1]} # why\r\nempty:\r\n",
                    "{\"a\": \"x\\ny\\n\", \"1\": {\"k\": [1]}, \"empty\": null}");
    assert_reads_as("- &a {m: 1, n: 2}\n- {n: 3, <<: *a}\n- *a\n",
                    "[{\"m\": 1, \"n\": 2}, {\"n\": 3, \"m\": 1}, {\"m\": 1, \"n\": 2}]");
}

TEST(keeps_scalars_as_text_if_asked)
{
    struct error error;
    assert_json(
        yaml_parse_as_text(str_of("{a: 010, b: no, c: null, d: !!python/tuple [1]}"), &error),
        "{\"a\": \"010\", \"b\": \"no\", \"c\": null, \"d\": [\"1\"]}");
}

TEST(a_refusal_names_the_line)
{
    assert_refused("a: 1\n\tb: 2\n", "line 2: ");
    assert_refused("a: 1\nb: [1,\n\n", "line 4: ");
    assert_refused("a: 1\nb: 2\nc: \xb5\n", "line 3: ");
    assert_refused("a: 1\nb: &b [*b]\n", "line 2: the alias");
    assert_refused("a: 1\n---\nb: 2\n", "line 3: a second document");
    assert_refused("[1]: 2\n", "line 1: a key");
    assert_refused("a: {<<: 1}\n", "line 1: << takes");
}

TEST(stops_at_its_limits)
{
    struct buf deep = {0}, chain = {0}, bomb = {0};
    buf_puts(&chain, "- &a0 [x]\n");
    buf_puts(&bomb, "- &a0 [x]\n");
    for (int i = 0; i < 2 * YAML_MOST_DEPTH; i++) {
        buf_putc(&deep, '[');
        buf_printf(&chain, "- &a%d [*a%d]\n", i + 1, i);
        buf_printf(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    }
    assert_refused(deep.data, "nested deeper");
    assert_refused(chain.data, "nested deeper");
    assert_refused(bomb.data, "aliases repeat more");
    buf_release(&deep);
    buf_release(&chain);
    buf_release(&bomb);
}

static json_t *random_value(unsigned *seed, int depth)
{
    static const char *const words[] = {"", "no", "1", "a: b", "# c", "\xce\xbc\n\"", "*x"};
    int kind = rand_r(seed) % (depth ? 6 : 4), number = rand_r(seed) % 2000 - 1000;
    if (kind < 4)
        return kind == 0   ? json_integer(number)
               : kind == 1 ? json_real(number / 8.0)
               : kind == 2 ? json_boolean(number % 2)
                           : json_string(words[abs(number) % (int)COUNT_OF(words)]);
    json_t *value = kind == 4 ? json_array() : json_object();
    for (int i = 0; i < abs(number) % 5; i++)
        if (kind == 4)
            json_array_append_new(value, random_value(seed, depth - 1));
        else
            json_object_set_new(value, words[i], random_value(seed, depth - 1));
    return value;
}

TEST(reads_back_json)
{
    unsigned seed = 1;
    for (int i = 0; i < 500; i++) {
        struct buf text = {0};
        struct error error;
        json_t *value = random_value(&seed, 4);
        json_append(&text, value);
        json_t *read = yaml_parse(buf_str(&text), &error);
        assert_true(json_equal(value, read));
        json_decref(value);
        json_decref(read);
        buf_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_scalars_as_pyyaml_does),
        cmocka_unit_test(reads_blocks_flows_and_aliases),
        cmocka_unit_test(keeps_scalars_as_text_if_asked),
        cmocka_unit_test(a_refusal_names_the_line),
        cmocka_unit_test(stops_at_its_limits),
        cmocka_unit_test(reads_back_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
