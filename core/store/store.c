/* Opening, migrating and transactions. */
#include "core/store/store.h"

#include <pthread.h>

#include "core/model/result.h"
#include "core/store/connection.h"
#include "core/system/embedded.h"
#include "core/system/files.h"

enum { APPLICATION_ID = 0x57524250 }; /* "WRBP" */

/*
 * A file that we may not write cannot be migrated. It is read as it is, from this version on:
 * raise it when a query needs what a later script adds.
 */
enum { OLDEST_READABLE = 1 };

/* The script that takes a database from `version` - 1 to `version`. Absent past the last one. */
static struct str migration(int64_t version)
{
    char *name = xasprintf("core/schema/%d.sql", (int)version);
    struct str script = embedded_find(name);
    free(name);
    return script;
}

static int64_t newest_version(void)
{
    int64_t version = 1;
    while (migration(version + 1).data)
        version++;
    return version;
}

/* 0 for an empty file. Fails for a database that is not ours or is too new. */
static int64_t read_version(struct store *store)
{
    sqlite3_stmt *row =
        sql_prepare(store,
                    "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
                    " FROM pragma_application_id, pragma_user_version",
                    "");
    if (!sql_step(store, row))
        return UNKNOWN;
    int64_t application = sql_count(row, 0), version = sql_count(row, 1),
            objects = sql_count(row, 2);
    sql_done(row);
    if (version < 0 || (application != APPLICATION_ID && (application || version || objects)))
        store_fail(store, "it is not a warpback database");
    else if (version > newest_version())
        store_fail(store, "it has format %d, from a newer warpback; this one reads up to %d",
                   (int)version, (int)newest_version());
    return version;
}

static void cause_of_result(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    struct replay_result *result =
        result_parse(str_of((const char *)sqlite3_value_text(*arguments)));
    sqlite3_result_text(call, cause_names[result ? result->cause : CAUSE_NONE], -1, SQLITE_STATIC);
    result_free(result);
}

static bool migrate(struct store *store, struct error *error)
{
    sqlite3_create_function(store->db, "cause_of_result", 1, SQLITE_UTF8, NULL, cause_of_result,
                            NULL, NULL);
    store_begin(store);
    /* Read again under the lock: another process may have been first. */
    for (int64_t version = read_version(store); !store->failed && version < newest_version();)
        sql_exec(store, migration(++version).data);
    char *stamp = xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                            (int)newest_version());
    sql_exec(store, stamp);
    free(stamp);
    return store_commit(store, error);
}

bool store_connect(struct store *store, struct error *error)
{
    if (!folder_make_parent(store->path, error))
        return false;
    connection_open(store);
    int64_t version = read_version(store);
    if (!store_check(store, error))
        return false;
    if (version == 0)
        sql_exec(store, "PRAGMA page_size = 16384");
    connection_choose_journal(store);
    bool stays = version >= OLDEST_READABLE && sqlite3_db_readonly(store->db, "main");
    if (version < newest_version() && !stays && !migrate(store, error))
        return false;
    store->version = stays ? version : newest_version();
    sql_exec(store,
             "PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF; PRAGMA cache_size = -16000");
    return store_check(store, error);
}

/* SQLite's count of its memory takes one lock in every allocation of every thread. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

struct store *store_open(const char *path, struct error *error)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);
    struct store *store = xcalloc(1, sizeof *store);
    if (!path)
        path = getenv("WARPBACK_DB");
    store->path = path && *path ? xstrdup(path) : data_path("warpback.db");
    if (store_connect(store, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    connection_close(store);
    free(store->path);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

bool store_check(struct store *store, struct error *error)
{
    if (!store->failed)
        return true;
    *error = store->error;
    store->failed = false;
    return false;
}

bool store_was_read_whole(const struct store *store)
{
    return !connection_is_stale(store);
}

void store_begin(struct store *store)
{
    /* Said at once, since an unmigrated file would first be found to lack a table. */
    if (sqlite3_db_readonly(store->db, "main") == 1)
        store_fail(store, "%s; to change it, copy it and name the copy with --db",
                   sqlite3_errstr(SQLITE_READONLY));
    sql_run(store, sql_prepare(store, "BEGIN IMMEDIATE", ""));
}

void store_rollback(struct store *store)
{
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}

bool store_commit(struct store *store, struct error *error)
{
    sql_run(store, sql_prepare(store, "COMMIT", ""));
    if (store->failed)
        store_rollback(store);
    return store_check(store, error);
}
