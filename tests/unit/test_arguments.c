#include "core/query/arguments.h"
#include "tests/unit/unit.h"

static struct run *run;
static struct arguments arguments;

/* The run has one version, repaired. Its texts are in memory, so no store is needed. */
static void read_call(const char *json)
{
    run = run_new();
    struct turn *turn = run_add_turn(run, 0);
    run_add_call(run, turn, "tool")->arguments = run_text(run, str_of(json));
    struct kernel *kernel = run_intern_kernel(run, str_of("def f():\n    pass\n"));
    kernel->source.logged = run_text(run, str_of("def f():\n pass\n"));
    run_add_use(run, turn, 0, kernel->number);
    arguments_read(&arguments, NULL, run, turn, 0);
}

static void release(void)
{
    arguments_release(&arguments);
    run_free(run);
}

TEST(the_logged_text_of_a_version_is_shown_as_that_version)
{
    read_call("{\"kernel_code\": \"def f():\\n pass\\n\", \"sizes\": [1, 2]}");
    assert_int_equal(arguments.len, 2);
    assert_ptr_equal(arguments.items[0].kernel, run_kernel(run, 1));
    assert_str(arguments.items[0].value, "def f():\n    pass\n");
    assert_int_equal(arguments.items[0].language, LANGUAGE_PYTHON);
    assert_str(arguments.items[1].value, "[1, 2]");
    assert_false(arguments.items[1].is_block);
    release();
}

TEST(nested_code_is_unescaped_in_the_language_of_its_file)
{
    read_call("{\"file_path\": \"k.cu\", \"edits\": [{\"old\": \"a\\n\\\"b\\\"\"}]}");
    assert_string_equal(arguments.items[1].name, "edits[0].old");
    assert_str(arguments.items[1].value, "a\n\"b\"");
    assert_int_equal(arguments.items[1].language, LANGUAGE_CPP);
    assert_true(arguments.items[1].is_block);
    release();
}

TEST(broken_json_is_shown_as_it_is)
{
    read_call("{\"cut\": \"off");
    assert_int_equal(arguments.len, 1);
    assert_null(arguments.items[0].name);
    assert_str(arguments.items[0].value, "{\"cut\": \"off");
    release();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_logged_text_of_a_version_is_shown_as_that_version),
        cmocka_unit_test(nested_code_is_unescaped_in_the_language_of_its_file),
        cmocka_unit_test(broken_json_is_shown_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
