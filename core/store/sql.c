#include "core/store/sql.h"

#include <stdarg.h>
#include <string.h>

void store_fail(struct store *store, const char *format, ...)
{
    if (store->failed)
        return;
    struct error cause;
    va_list args;
    va_start(args, format);
    error_vset(&cause, format, args);
    va_end(args);
    store->failed = true;
    error_set(&store->error, "database '%s': %s", store->path, cause.message);
}

static void fail_as_sqlite_says(struct store *store)
{
    int code = sqlite3_errcode(store->db) & 0xff;
    int system_error = sqlite3_system_errno(store->db);
    if (system_error && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        store_fail(store, "%s (%s)", sqlite3_errmsg(store->db), strerror(system_error));
    else
        store_fail(store, "%s", sqlite3_errmsg(store->db));
}

void sql_exec(struct store *store, const char *script)
{
    if (!store->failed && sqlite3_exec(store->db, script, NULL, NULL, NULL) != SQLITE_OK)
        fail_as_sqlite_says(store);
}

sqlite3_stmt *sql_cached(struct store *store, const void *owner, int variant, const char *sql)
{
    if (store->failed)
        return NULL;
    VEC_EACH (cached, &store->statements) {
        if (cached->owner == owner && cached->variant == variant) {
            sqlite3_reset(cached->statement);
            return cached->statement;
        }
    }
    sqlite3_stmt *statement = NULL;
    if (sql && sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        fail_as_sqlite_says(store);
    if (statement)
        VEC_PUSH(&store->statements, (struct cached_statement){owner, variant, statement});
    return statement;
}

void sql_bind_count(sqlite3_stmt *statement, int index, int64_t count)
{
    if (count == UNKNOWN)
        sqlite3_bind_null(statement, index);
    else
        sqlite3_bind_int64(statement, index, count);
}

sqlite3_stmt *sql_prepare(struct store *store, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = sql_cached(store, sql, 0, sql);
    va_list args;
    va_start(args, types);
    for (int index = 1; statement && *types; index++, types++) {
        if (*types == 'i') {
            sql_bind_count(statement, index, va_arg(args, int64_t));
        } else if (*types == 'd') {
            sqlite3_bind_double(statement, index, va_arg(args, double)); /* NAN binds NULL */
        } else if (*types == 's') {
            sqlite3_bind_text(statement, index, va_arg(args, const char *), -1, SQLITE_STATIC);
        } else {
            struct str blob = va_arg(args, struct str);
            sqlite3_bind_blob64(statement, index, blob.data, blob.len, SQLITE_STATIC);
        }
    }
    va_end(args);
    return statement;
}

bool sql_step(struct store *store, sqlite3_stmt *statement)
{
    int status = statement && !store->failed ? sqlite3_step(statement) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        fail_as_sqlite_says(store);
    sql_done(statement);
    return false;
}

void sql_done(sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
}

void sql_run(struct store *store, sqlite3_stmt *statement)
{
    while (sql_step(store, statement))
        continue;
}

int64_t sql_single(struct store *store, sqlite3_stmt *statement)
{
    int64_t value = sql_step(store, statement) ? sql_count(statement, 0) : UNKNOWN;
    sql_done(statement);
    return value;
}

int64_t sql_count(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? UNKNOWN
               : sqlite3_column_int64(statement, column);
}

double sql_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}

struct str sql_bytes(sqlite3_stmt *statement, int column)
{
    if (sqlite3_column_type(statement, column) == SQLITE_NULL)
        return (struct str){0};
    const char *data = sqlite3_column_blob(statement, column);
    return (struct str){data ? data : "", (size_t)sqlite3_column_bytes(statement, column)};
}

int64_t sql_intern_text(struct store *store, const struct text *text)
{
    if (!text->body.data)
        return text->id ? text->id : UNKNOWN;
    struct hash hash = text->sha256 ? *text->sha256 : hash_of(text->body);
    struct str key = hash_bytes(&hash);
    int64_t id =
        sql_single(store, sql_prepare(store, "SELECT id FROM texts WHERE sha256 = ?", "b", key));
    if (id != UNKNOWN && !text->is_quoted)
        sql_run(store, sql_prepare(store, "DELETE FROM quoted_texts WHERE text = ?", "i", id));
    if (id != UNKNOWN)
        return id;
    sql_run(store, sql_prepare(store, "INSERT INTO texts (sha256, body) VALUES (?, ?)", "bb", key,
                               text->body));
    id = sqlite3_last_insert_rowid(store->db);
    if (text->is_quoted)
        sql_run(store, sql_prepare(store, "INSERT INTO quoted_texts VALUES (?)", "i", id));
    return id;
}
