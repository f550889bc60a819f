/* Results to and from JSON, their causes, and what a source is. */
#include "tests/unit/unit.h"

#include "core/explain/code_diff.h"
#include "core/explain/counters_sheet.h"
#include "core/explain/figure_diff.h"
#include "core/lex/source.h"
#include "core/model/result.h"
#include "core/query/describe_replay.h"

static double pick(unsigned *seed, const double *choices, size_t count)
{
    return choices[(size_t)rand_r(seed) % count];
}

/* Any value for any codec. With `is_noise`, each part is now and then of the wrong type. */
static json_t *random_json(const struct codec *codec, unsigned *seed, bool is_noise)
{
    static const double numbers[] = {0, 1, 0.25, -3, 1e300, NAN, INFINITY};
    static const struct codec *const others[] = {&text_codec, &number_codec, &flag_codec,
                                                 &counts_codec, &limits_codec};
    if (is_noise && rand_r(seed) % 8 == 0)
        return rand_r(seed) % 2
                   ? json_null()
                   : random_json(others[(size_t)rand_r(seed) % COUNT_OF(others)], seed, false);
    json_t *value = NULL;
    switch (codec->kind) {
    case CODEC_STRING:
    case CODEC_TEXT:
        return json_sprintf("\"%d\\\n\033é", rand_r(seed));
    case CODEC_COUNT:
        return json_integer(rand_r(seed));
    case CODEC_NUMBER:
    case CODEC_VALUE:
        return codec_write(codec, &(double){pick(seed, numbers, COUNT_OF(numbers))});
    case CODEC_FLAG:
        return json_true();
    case CODEC_WORD:
        return json_string(codec->words[1 + (size_t)rand_r(seed) % (codec->count - 1)]);
    case CODEC_POINTER:
        return random_json(codec->item, seed, is_noise);
    case CODEC_LIST:
        for (value = json_array(); rand_r(seed) % 3;)
            json_array_append_new(value, random_json(codec->item, seed, is_noise));
        return value;
    case CODEC_RECORD:
        value = json_object();
    }
    for (size_t i = 0; i < codec->count; i++) {
        json_t *member = random_json(codec->fields[i].codec, seed, is_noise);
        if (codec->fields[i].is_optional && json_is_null(member))
            continue;
        if (codec->fields[i].name)
            json_object_set_new(value, codec->fields[i].name, member);
        else
            json_object_update_new(value, member);
    }
    return value;
}

static struct replay_result *parse(const json_t *json)
{
    struct buf text = {0};
    json_append(&text, json);
    struct replay_result *result = result_parse(buf_str(&text));
    buf_release(&text);
    return result;
}

TEST(a_result_keeps_every_field)
{
    for (unsigned seed = 1, round = 0; round < 200; round++) {
        json_t *given = random_json(&result_codec, &seed, false);
        /* These two repeat other fields. */
        json_object_set(given, "profile", json_object_get(json_object_get(given, "rules"), "name"));
        json_object_set(given, "logged_verdict",
                        json_object_get(json_object_get(given, "logged"), "verdict"));
        struct replay_result *result = parse(given);
        json_t *written = codec_write(&result_codec, result);
        assert_true(json_equal(given, written));
        json_decref(given);
        json_decref(written);
        result_free(result);
    }
}

static void show_in_sheets(const struct replay_result *result)
{
    struct sheet sheet = {0};
    struct version_figures own =
        version_figures_of("k1", &result->claim.logged, result->claim.logged_figures, result);
    struct figure_diff diff = figure_diff_of(own, own);
    assert_null(diff.faster);
    sheet_add_counters(&sheet, &own, true);
    sheet_add_figure_changes(&sheet, &diff);
    if (found_machine_code(result)) {
        struct code_diff code = code_diff_of(result->machine_code, result->machine_code, FORM_SASS);
        sheet_add_machine_code(&sheet, result->machine_code, FORM_SASS, result);
        sheet_add_code_changes(&sheet, &code, (const char *[]){"k1", "k2"});
        assert_non_null(code_diff_source(&code, DIFF_LEFT).text.data);
        arena_release(&code.arena);
    }
    arena_release(&diff.arena);
    arena_release(&sheet.arena);
}

TEST(a_damaged_result_can_still_be_shown)
{
    int shown = 0;
    for (unsigned seed = 2, round = 0; round < 1000; round++) {
        json_t *given = random_json(&result_codec, &seed, true);
        struct replay_result *result = parse(given);
        if (result) {
            struct description description = replay_describe(result);
            assert_string_equal(description.rows.items[0].label, "verdict");
            assert_non_null(explain_failure(result).label);
            arena_release(&description.arena);
            show_in_sheets(result);
            shown++;
        }
        json_decref(given);
        result_free(result);
    }
    assert_in_range(shown, 500, 999);
}

TEST(an_old_result_gets_its_cause_from_our_words_and_not_the_kernels)
{
    const char *const cases[][3] = {
        {"correct", NULL, NULL},
        {"compiled", NULL, NULL},
        {"timeout", "it did not finish within 300 s", "time_limit"},
        {"runtime_error", "RuntimeError: it did not finish within 3 s", "exception"},
        {"runtime_error", "ValueError: it crashed with signal 9 (Killed)", "exception"},
        {"runtime_error", "it crashed with signal 9 (Killed)", "killed"},
        {"runtime_error", "it crashed with signal 11 (Segmentation fault)", "crash"},
        {"runtime_error", "while being timed: it used more than 1 GB of memory", "memory_limit"},
        {"runtime_error", "while being timed: KeyError: 1", "fails_when_timed"},
        {"runtime_error", "PermissionError: [Errno 13] Permission denied", "sandbox_refusal"},
        {"runtime_error", "it printed without end", "runaway"},
        {"compile_error", "NameError: name 'x' is not defined", "import_error"},
        {"compile_error", "cuda.cu(3): error: expected a \";\"", "build_error"},
        {"not_run", "the reference fails: it did not finish within 1 s", "reference_too_slow"},
        {"not_run", "the reference fails: KeyError: 'did not finish within'", "broken_reference"},
        {"not_run", "the task does not fit: CUDA out of memory", "out_of_memory"},
        {"not_run", "no C++ compiler: install g++", "machine"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *old = json_pack("{ss ss?}", "verdict", cases[i][0], "reason", cases[i][1]);
        struct replay_result *result = parse(old);
        if (!str_equal(str_of(cause_names[result->cause]), str_of(cases[i][2])))
            fail_msg("case %zu: %s", i, cause_names[result->cause]);
        result_free(result);
        json_decref(old);
    }
}

TEST(comments_do_not_decide_what_a_source_is)
{
    const struct {
        const char *path, *text;
        bool is_cuda, needs_gpu, may_build;
    } cases[] = {
        {NULL, "/*\nfrom the paper\nimport nothing\n*/\n#include <a>\n__global__ void f();", true,
         true, true},
        {NULL, "#include <a>\nint f();\nimport torch", false, false, false},
        {"k.cu", "int forward();", true, false, true},
        {NULL, "import torch\n# no __global__ and no cpp_extension\nx = 1", false, false, false},
        {NULL, "\"\"\"Unlike @triton.jit\n#include <a>\n\"\"\"\nimport torch", false, false, false},
        {NULL, "s = '''\n#include <a>\n__global__ void f();'''\nimport torch.utils.cpp_extension",
         false, true, true},
        {"k.py", "import triton\n@triton.jit\ndef f(): pass", false, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool is_cuda = source_is_cuda(cases[i].path, str_of(cases[i].text));
        struct source_traits traits = source_traits(str_of(cases[i].text), is_cuda);
        if (is_cuda != cases[i].is_cuda || traits.needs_gpu != cases[i].needs_gpu ||
            traits.may_build != cases[i].may_build)
            fail_msg("case %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_keeps_every_field),
        cmocka_unit_test(a_damaged_result_can_still_be_shown),
        cmocka_unit_test(an_old_result_gets_its_cause_from_our_words_and_not_the_kernels),
        cmocka_unit_test(comments_do_not_decide_what_a_source_is),
    };
    return cmocka_run_group_tests_name("records", tests, NULL, NULL);
}
