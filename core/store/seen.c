#include "core/store/seen.h"

#include <string.h>

#include "core/store/sql.h"

bool store_load_seen(struct store *store, const char *path, struct seen_file *seen)
{
    sqlite3_stmt *row = sql_prepare(store,
                                    "SELECT stamp, companions, skipped, runs, run FROM seen_files"
                                    " LEFT JOIN seen_runs ON file = id WHERE path = ? ORDER BY run",
                                    "s", path);
    int64_t runs = UNKNOWN;
    while (sql_step(store, row)) {
        struct str stamp = sql_bytes(row, 0);
        if (runs == UNKNOWN && stamp.len == sizeof seen->stamp) {
            memcpy(&seen->stamp, stamp.data, stamp.len);
            buf_add(&seen->companions, sql_bytes(row, 1));
            seen->skipped = (size_t)sql_count(row, 2);
            runs = sql_count(row, 3);
        }
        if (sql_count(row, 4) != UNKNOWN)
            VEC_PUSH(&seen->run_keys, sql_count(row, 4));
    }
    return runs == (int64_t)seen->run_keys.len;
}

void store_save_seen(struct store *store, const char *path, const struct seen_file *seen)
{
    struct str stamp = {(const char *)&seen->stamp, sizeof seen->stamp};
    sql_run(store, sql_prepare(store, "DELETE FROM seen_files WHERE path = ?", "s", path));
    sql_run(store, sql_prepare(store, "INSERT INTO seen_files VALUES (NULL, ?, ?, ?, 0, ?)", "sbbi",
                               path, stamp, buf_str(&seen->companions), (int64_t)seen->skipped));
    int64_t file = sqlite3_last_insert_rowid(store->db);
    /* Keys are selected from `runs`, since another process may have removed a run meanwhile. */
    VEC_EACH (key, &seen->run_keys)
        sql_run(store,
                sql_prepare(store,
                            "INSERT OR IGNORE INTO seen_runs SELECT ?, key FROM runs WHERE key = ?",
                            "ii", file, *key));
    sql_run(store, sql_prepare(store,
                               "UPDATE seen_files SET runs ="
                               " (SELECT count(*) FROM seen_runs WHERE file = ?1) WHERE id = ?1",
                               "i", file));
}

void seen_file_release(struct seen_file *seen)
{
    buf_release(&seen->companions);
    VEC_RELEASE(&seen->run_keys);
    *seen = (struct seen_file){0};
}
