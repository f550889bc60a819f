#include "tests/unit/unit.h"

#include <sqlite3.h>
#include <string.h>

#include "core/query/address.h"
#include "core/store/replays.h"
#include "core/system/files.h"

static struct store *open_scratch(const char *name, struct error *error)
{
    char *path = scratch_path(name);
    struct store *store = store_open(path, error);
    free(path);
    return store;
}

/* Runs SQL behind the store's back, and gives the first value of its last statement. */
static int64_t raw_sql(const char *name, const char *sql)
{
    char *path = scratch_path(name);
    sqlite3 *db;
    int64_t value = 0;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    while (*sql) {
        sqlite3_stmt *statement;
        assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, &sql), SQLITE_OK);
        if (sqlite3_step(statement) == SQLITE_ROW)
            value = sqlite3_column_int64(statement, 0);
        sqlite3_finalize(statement);
    }
    sqlite3_close(db);
    free(path);
    return value;
}

/* Each turn tests a new version, which passes in 10, 9, 8... microseconds. */
static struct run *example_run(const char *problem, int turns)
{
    struct run *run = run_new();
    run->summary.id = run_id_for(run, str_of(problem));
    run->summary.format = "example";
    run->summary.problem = problem;
    run->reference.text = run_text(run, str_of("class Model: pass"));
    for (int number = 0; number < turns; number++) {
        struct turn *turn = run_add_turn(run, number);
        turn->tokens_in = 100;
        run_add_block(run, turn, BLOCK_REASONING, (struct str){"a\0b", 3});
        struct call *call = run_add_call(run, turn, "check");
        call->logged.verdict = VERDICT_CORRECT;
        call->logged.time_us = 10 - number;
        run_add_metric(run, &call->metrics,
                       (struct metric){.name = "occupancy", .value = 25.5, .unit = "%"});
        const char *source = arena_printf(&run->arena, "version %d", number);
        run_add_use(run, turn, 0, run_intern_kernel(run, str_of(source))->number);
    }
    run_finish(run);
    return run;
}

static enum save_outcome save_example(struct store *store, const char *problem, int turns)
{
    struct error error;
    struct run *run = example_run(problem, turns);
    store_begin(store);
    enum save_outcome outcome = store_save_run(store, run);
    assert_true(store_commit(store, &error));
    run_free(run);
    return outcome;
}

TEST(a_run_comes_back_whole)
{
    struct error error;
    struct store *store = open_scratch("whole.db", &error);
    assert_int_equal(save_example(store, "relu", 3), SAVE_ADDED);
    struct run *run = store_load_run(store, 1);
    assert_int_equal(run->summary.tokens_in, 300);
    assert_int_equal(run->summary.tokens_out, UNKNOWN);
    assert_true(isnan(run->summary.wall_s));
    assert_int_equal(run->summary.best_kernel, 3);
    struct turn *turn = run_turn(run, 1);
    assert_true(
        str_equal(store_text(store, run, &turn->blocks.items[0]->text), (struct str){"a\0b", 3}));
    assert_true(turn->calls.items[0]->metrics.items[0].value == 25.5);
    assert_int_equal(turn->uses.items[0]->kernel, 2);
    assert_true(run_kernel(run, 2)->logged.time_us == 9);
    run_free(run);
    store_close(store);
}

static enum verdict verdict_of_letter(char letter)
{
    return letter == 'c'   ? VERDICT_CORRECT
           : letter == 'w' ? VERDICT_WRONG
           : letter == 'n' ? VERDICT_NOT_RUN
                           : VERDICT_UNKNOWN;
}

/* `letters` are the verdict, the strict verdict or "-", and "g" for a GPU. */
static void save_replay(struct store *store, const char *letters, double time_us)
{
    struct replay_result *result = result_new();
    result->replayed_at = "2026-01-01T00:00:00Z";
    result->verdict = verdict_of_letter(letters[0]);
    result->strict_verdict = verdict_of_letter(letters[1]);
    result->gpu = strchr(letters, 'g') ? "an example GPU" : NULL;
    result->time_us = time_us;
    assert_true(store_save_replay(store, 1, str_of("version 0"), result, &(struct error){0}));
    result_free(result);
}

TEST(a_strict_failure_stands_and_the_cpu_hides_no_gpu_result)
{
    const struct {
        const char *replays[3];
        int counted;
    } cases[] = {
        {{"w-", "c-"}, 1},         {{"c-", "n-"}, 0},       {{"n-g", "c-"}, 1},
        {{"cw", "c-"}, 0},         {{"cw", "cn", "c-"}, 0}, {{"cw", "ww", "c-"}, 0},
        {{"cw", "cc"}, 1},         {{"cw", "cc", "c-"}, 2}, {{"cc", "cw", "c-"}, 1},
        {{"ww", "c-"}, 1},         {{"w-g", "c-"}, 0},      {{"c-g", "cw"}, 0},
        {{"cwg", "cc", "c-g"}, 0}, {{"cwg", "ccg"}, 1},
    };
    struct store *store = open_scratch("counted.db", &(struct error){0});
    save_example(store, "relu", 1);
    struct run *run = store_load_run(store, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        raw_sql("counted.db", "DELETE FROM replays");
        for (int n = 0; n < 3 && cases[i].replays[n]; n++)
            save_replay(store, cases[i].replays[n], n);
        struct replay_result *counted = store_counted_replay(store, run, run_kernel(run, 1));
        if (counted->time_us != cases[i].counted)
            fail_msg("case %zu: replay %g counts", i, counted->time_us);
        result_free(counted);
    }
    run_free(run);
    store_close(store);
}

TEST(a_grown_run_keeps_its_replays_and_an_older_copy_changes_nothing)
{
    struct error error;
    struct store *store = open_scratch("grown.db", &error);
    save_example(store, "relu", 1);
    save_replay(store, "w", 7);
    assert_int_equal(save_example(store, "relu", 1), SAVE_UNCHANGED);
    assert_int_equal(save_example(store, "relu", 2), SAVE_UPDATED);
    assert_int_equal(save_example(store, "relu", 1), SAVE_OLDER);
    struct run *run = store_load_run(store, 1);
    struct replay_result *kept = store_counted_replay(store, run, run_kernel(run, 1));
    assert_int_equal(run->turns.len, 2);
    assert_true(kept->verdict == VERDICT_WRONG && kept->time_us == 7);
    result_free(kept);
    run_free(run);
    store_close(store);
}

TEST(removing_a_run_drops_only_its_own_texts)
{
    struct error error;
    struct store *store = open_scratch("removed.db", &error);
    save_example(store, "relu", 3);
    save_example(store, "gelu", 1);
    store_begin(store);
    store_remove_run(store, 1);
    assert_true(store_commit(store, &error));
    store_close(store);
    assert_int_equal(raw_sql("removed.db", "SELECT count(*) FROM texts"), 3);
    assert_int_equal(raw_sql("removed.db", "SELECT count(*) FROM turns"), 1);
}

static void assert_refused_untouched(const char *name, const char *cause)
{
    struct error error;
    struct buf before = {0}, after = {0};
    char *path = scratch_path(name);
    assert_true(file_read(path, SIZE_MAX, &before, &error));
    assert_null(store_open(path, &error));
    assert_contains(error.message, cause);
    assert_true(file_read(path, SIZE_MAX, &after, &error));
    assert_true(str_equal(buf_str(&before), buf_str(&after)));
    buf_release(&before);
    buf_release(&after);
    free(path);
}

TEST(newer_and_foreign_databases_are_refused_untouched)
{
    struct error error;
    store_close(open_scratch("newer.db", &error));
    raw_sql("newer.db", "PRAGMA user_version = 999");
    assert_refused_untouched("newer.db", "newer warpback");
    raw_sql("foreign.db", "CREATE TABLE recipes (name)");
    assert_refused_untouched("foreign.db", "not a warpback database");
}

TEST(addresses_name_versions)
{
    struct error error;
    struct target target;
    struct store *store = open_scratch("addresses.db", &error);
    save_example(store, "1_ReLU.py", 3);
    save_example(store, "2_LeakyReLU.py", 2);
    const char *const cases[][2] = {
        {"leaky:k1", "version 0"},          {"leaky", "version 1"},
        {"1_relu:t1", "version 1"},         {"1_relu:best", "version 2"},
        {"leaky:ref", "class Model: pass"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(address_resolve_source(store, cases[i][0], &target, &error));
        assert_str(target.source->text.body, cases[i][1]);
        target_release(&target);
    }
    const char *const refusals[][2] = {
        {"relu", "matches 2 runs"},
        {"leaky:k3", "has no k3"},
        {"leaky:x", "unknown part"},
        {"%", "no run matches"},
        {"gone.cu", "neither a file nor a run"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        assert_false(address_resolve_source(store, refusals[i][0], &target, &error));
        assert_contains(error.message, refusals[i][1]);
    }
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_comes_back_whole),
        cmocka_unit_test(a_strict_failure_stands_and_the_cpu_hides_no_gpu_result),
        cmocka_unit_test(a_grown_run_keeps_its_replays_and_an_older_copy_changes_nothing),
        cmocka_unit_test(removing_a_run_drops_only_its_own_texts),
        cmocka_unit_test(newer_and_foreign_databases_are_refused_untouched),
        cmocka_unit_test(addresses_name_versions),
    };
    return cmocka_run_group_tests_name("store", tests, NULL, NULL);
}
