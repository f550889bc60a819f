#include "core/store/replays.h"

#include "core/store/sql.h"

static void insert_replay(struct store *store, int64_t run_key, int64_t text, const json_t *result)
{
    struct buf json = {0};
    json_append(&json, result);
    sql_run(
        store,
        sql_prepare(
            store,
            "INSERT INTO replays (run, kernel_text, replayed_at, job_key, verdict, reason,"
            " strict_verdict, builder, time_us, ref_time_us, speedup, timer, profile, gpu, result)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "iissssssdddssss", run_key, text, json_get_string(result, "replayed_at"),
            json_get_string(result, "job_key"), json_get_string(result, "verdict"),
            json_get_string(result, "reason"), json_get_string(result, "strict_verdict"),
            json_get_string(result, "builder"), json_get_number(result, "time_us"),
            json_get_number(result, "ref_time_us"), json_get_number(result, "speedup"),
            json_get_string(result, "timer"), json_get_string(result, "profile"),
            json_get_string(result, "gpu"), json.data));
    buf_release(&json);
}

bool store_save_replay(struct store *store, int64_t run_key, struct str kernel_source,
                       const json_t *result, struct error *error)
{
    store_begin(store);
    insert_replay(store, run_key, sql_intern_text(store, &(struct text){.body = kernel_source}),
                  result);
    return store_commit(store, error);
}

static bool is_stored(struct store *store, int64_t run_key, int64_t text, const json_t *result)
{
    sqlite3_stmt *count =
        sql_prepare(store,
                    "SELECT count(*) FROM replays WHERE run = ? AND kernel_text = ? AND job_key = ?"
                    " AND verdict = ? AND reason IS ? AND replayed_at = ?",
                    "iissss", run_key, text, json_get_string(result, "job_key"),
                    json_get_string(result, "verdict"), json_get_string(result, "reason"),
                    json_get_string(result, "replayed_at"));
    return sql_single(store, count) > 0;
}

enum merge_outcome store_merge_replay(struct store *store, const char *run_id, const char *sha256,
                                      const json_t *result)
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
    insert_replay(store, run_key, text, result);
    return MERGE_ADDED;
}

static json_t *read_results(struct store *store, sqlite3_stmt *row)
{
    json_t *results = json_array();
    while (sql_step(store, row)) {
        struct str text = sql_bytes(row, 0);
        json_array_append_new(results, json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL));
    }
    return results;
}

json_t *store_replays(struct store *store, const struct run *run, const struct kernel *kernel)
{
    return read_results(
        store,
        sql_prepare(store,
                    "SELECT result FROM replays WHERE run = ? AND kernel_text = ? ORDER BY id DESC",
                    "ii", run->summary.key, kernel->source.text.id));
}

static json_t *first_result(struct store *store, sqlite3_stmt *row)
{
    json_t *results = read_results(store, row);
    json_t *first = json_incref(json_array_get(results, 0));
    json_decref(results);
    return first;
}

json_t *store_latest_replay(struct store *store, const struct run *run, const struct kernel *kernel)
{
    return first_result(store,
                        sql_prepare(store,
                                    "SELECT result FROM replays WHERE run = ? AND kernel_text = ?"
                                    " ORDER BY verdict IN ('not_run', 'compiled'), id DESC LIMIT 1",
                                    "ii", run->summary.key, kernel->source.text.id));
}

json_t *store_replay_of_job(struct store *store, const char *job_key, int64_t run_key)
{
    return first_result(store, sql_prepare(store,
                                           "SELECT result FROM replays WHERE job_key = ?1"
                                           " AND (?2 IS NULL OR run = ?2) ORDER BY id DESC LIMIT 1",
                                           "si", job_key, run_key));
}
