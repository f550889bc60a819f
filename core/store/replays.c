#include "core/store/replays.h"

#include "core/store/sql.h"

static void insert_machine_code(struct store *store, int64_t run_key, int64_t text,
                                const struct machine_code *code)
{
    struct buf json = {0};
    codec_append(&json, &machine_code_codec, code);
    sql_run(store,
            sql_prepare(store,
                        "REPLACE INTO machine_code SELECT ?, sha256, ? FROM texts WHERE id = ?",
                        "isi", run_key, json.data, text));
    buf_release(&json);
}

bool store_save_machine_code(struct store *store, int64_t run_key, struct str kernel_source,
                             const struct machine_code *code, struct error *error)
{
    store_begin(store);
    insert_machine_code(store, run_key,
                        sql_intern_text(store, &(struct text){.body = kernel_source}), code);
    return store_commit(store, error);
}

const struct machine_code *store_machine_code(struct store *store, const struct run *run,
                                              const struct kernel *kernel, struct arena *arena)
{
    if (store->version < VERSION_WITH_MACHINE_CODE)
        return NULL;
    sqlite3_stmt *row = sql_prepare(
        store, "SELECT code FROM machine_code JOIN texts USING (sha256) WHERE run = ? AND id = ?",
        "ii", run->summary.key, kernel->source.text.id);
    struct machine_code *code = arena_alloc(arena, sizeof *code);
    bool found =
        sql_step(store, row) && codec_parse(&machine_code_codec, sql_bytes(row, 0), arena, code);
    sql_done(row);
    return found ? code : NULL;
}

void store_add_replay(struct store *store, int64_t run_key, int64_t text,
                      const struct replay_result *result)
{
    struct buf json = {0};
    struct replay_result without_code = *result;
    without_code.machine_code = NULL;
    codec_append(&json, &result_codec, &without_code);
    if (found_machine_code(result))
        insert_machine_code(store, run_key, text, result->machine_code);
    sql_run(
        store,
        sql_prepare(
            store,
            "INSERT INTO replays (run, kernel_text, replayed_at, job_key, verdict, cause,"
            " reason, strict_verdict, builder, time_us, ref_time_us, speedup, timer, profile, gpu,"
            " result) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "iisssssssdddssss", run_key, text, result->replayed_at, result->job_key,
            verdict_names[result->verdict], cause_names[result->cause], result->reason,
            verdict_names[result->strict_verdict], builder_names[result->builder], result->time_us,
            result->ref_time_us, result->speedup, result->timer, result->rules.name, result->gpu,
            json.data));
    buf_release(&json);
}

bool store_save_replay(struct store *store, int64_t run_key, struct str kernel_source,
                       const struct replay_result *result, struct error *error)
{
    store_begin(store);
    store_add_replay(store, run_key, sql_intern_text(store, &(struct text){.body = kernel_source}),
                     result);
    return store_commit(store, error);
}

static bool is_stored(struct store *store, int64_t run_key, int64_t text,
                      const struct replay_result *result)
{
    sqlite3_stmt *count =
        sql_prepare(store,
                    "SELECT count(*) FROM replays WHERE run = ? AND kernel_text = ? AND job_key = ?"
                    " AND verdict = ? AND reason IS ? AND replayed_at = ?",
                    "iissss", run_key, text, result->job_key, verdict_names[result->verdict],
                    result->reason, result->replayed_at);
    return sql_single(store, count) > 0;
}

enum merge_outcome store_merge_replay(struct store *store, const char *run_id, const char *sha256,
                                      const struct replay_result *result)
{
    int64_t run_key = UNKNOWN, text = UNKNOWN;
    sqlite3_stmt *row =
        sql_prepare(store,
                    "SELECT key, text FROM runs JOIN kernels ON run = key"
                    " JOIN texts ON texts.id = text WHERE runs.id = ? AND hex(sha256) = upper(?)",
                    "ss", run_id, sha256);
    while (sql_step(store, row)) {
        run_key = sql_count(row, 0);
        text = sql_count(row, 1);
    }
    if (run_key == UNKNOWN)
        return MERGE_NO_VERSION;
    if (is_stored(store, run_key, text, result))
        return MERGE_KNOWN;
    store_add_replay(store, run_key, text, result);
    return MERGE_ADDED;
}

void result_list_release(struct result_list *list)
{
    VEC_EACH (result, list)
        result_free(*result);
    VEC_RELEASE(list);
}

static struct result_list all_results(struct store *store, sqlite3_stmt *row)
{
    struct result_list results = {0};
    while (sql_step(store, row)) {
        struct replay_result *result = result_parse(sql_bytes(row, 0));
        if (result)
            VEC_PUSH(&results, result);
    }
    return results;
}

struct result_list store_replays(struct store *store, const struct run *run,
                                 const struct kernel *kernel)
{
    return all_results(
        store,
        sql_prepare(store,
                    "SELECT result FROM replays WHERE run = ? AND kernel_text = ? ORDER BY id DESC",
                    "ii", run->summary.key, kernel->source.text.id));
}

bool store_save_race(struct store *store, const struct race_entrant entrants[2],
                     const struct replay_result *result, struct error *error)
{
    struct buf json = {0};
    codec_append(&json, &result_codec, result);
    store_begin(store);
    for (int64_t side = 0; side < 2; side++) {
        struct hash hash = hash_of(entrants[side].source);
        sql_run(store,
                sql_prepare(store,
                            "INSERT INTO races SELECT NULL, key, ?, ?, ? FROM runs WHERE key = ?",
                            "bisi", hash_bytes(&hash), side, json.data, entrants[side].run_key));
    }
    buf_release(&json);
    return store_commit(store, error);
}

struct result_list store_races(struct store *store, const struct run *run,
                               const struct kernel *kernel)
{
    if (store->version < VERSION_WITH_NOTES)
        return (struct result_list){0};
    return all_results(store, sql_prepare(store,
                                          "SELECT result FROM races JOIN texts USING (sha256)"
                                          " WHERE run = ? AND texts.id = ? AND json_type(result, "
                                          "'$.race') = 'object' ORDER BY races.id DESC",
                                          "ii", run->summary.key, kernel->source.text.id));
}

static struct replay_result *first_result(struct store *store, sqlite3_stmt *row)
{
    struct replay_result *result = sql_step(store, row) ? result_parse(sql_bytes(row, 0)) : NULL;
    sql_done(row);
    return result;
}

struct replay_result *store_counted_replay(struct store *store, const struct run *run,
                                           const struct kernel *kernel)
{
    return first_result(store,
                        sql_prepare(store,
                                    "SELECT result FROM (SELECT ? AS run, ? AS text) AS kernels"
                                    " JOIN replays ON id = " COUNTED_REPLAY,
                                    "ii", run->summary.key, kernel->source.text.id));
}

struct replay_result *store_most_detailed_replay(struct store *store, const struct run *run,
                                                 const struct kernel *kernel)
{
    return first_result(
        store, sql_prepare(store,
                           "SELECT result FROM replays WHERE run = ? AND kernel_text = ?"
                           " AND json_valid(result) AND (time_us IS NOT NULL"
                           " OR json_type(result, '$.counters') IS NOT NULL) ORDER BY"
                           " json_type(result, '$.counters') IS NULL,"
                           " json_type(result, '$.counters_note') IS NULL,"
                           " json_type(result, '$.launches') IS NULL, gpu IS NULL, id DESC LIMIT 1",
                           "ii", run->summary.key, kernel->source.text.id));
}

struct replay_result *store_replay_of_job(struct store *store, const char *job_key, int64_t run_key)
{
    return first_result(store, sql_prepare(store,
                                           "SELECT result FROM replays WHERE job_key = ?1"
                                           " AND (?2 IS NULL OR run = ?2) ORDER BY id DESC LIMIT 1",
                                           "si", job_key, run_key));
}
