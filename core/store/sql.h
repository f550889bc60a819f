/* Statements and rows. Private to core, where all SQL lives. */
#ifndef CORE_STORE_SQL_H
#define CORE_STORE_SQL_H

#include <sqlite3.h>
#include <sys/stat.h>

#include "core/store/store.h"

struct cached_statement {
    const void *owner;
    int variant;
    sqlite3_stmt *statement;
};

enum { VERSION_WITH_MEASUREMENTS = 3, VERSION_WITH_MACHINE_CODE = 4, VERSION_WITH_NOTES = 5 };

struct store {
    sqlite3 *db;
    char *path;
    int64_t version; /* of its schema: an older one if the file cannot be written */
    bool failed;
    struct error error;
    VEC(struct cached_statement) statements;

    /* For a file that we may only read. */
    bool reads_rollback; /* it had the rollback journal when it was opened */
    bool lacks_locks;    /* it had WAL, and no writer */
    struct stat opened_status;
    off_t opened_log_size;
    int64_t reopenings;
};

void store_fail(struct store *store, const char *format, ...) PRINTF_LIKE(2);

/* Runs a script that takes no values. */
void sql_exec(struct store *store, const char *script);

/*
 * A statement, prepared once and cached by the address of `sql`, which must be a literal.
 * Each letter of `types` binds one argument: i int64_t, d double, s string, b struct str as a blob.
 * Unknown values are bound as NULL. The values must last until the statement has run.
 * After a failure it is NULL, which the other functions here accept.
 */
sqlite3_stmt *sql_prepare(struct store *store, const char *sql, const char *types, ...);
/* For generated SQL: `sql` is NULL to ask the cache only. */
sqlite3_stmt *sql_cached(struct store *store, const void *owner, int variant, const char *sql);

/* True while there is a row. A caller that stops early calls sql_done, or holds a read lock. */
bool sql_step(struct store *store, sqlite3_stmt *statement);
void sql_done(sqlite3_stmt *statement);
void sql_run(struct store *store, sqlite3_stmt *statement);
/* The first column of the first row, or UNKNOWN. */
int64_t sql_single(struct store *store, sqlite3_stmt *statement);

void sql_bind_count(sqlite3_stmt *statement, int index, int64_t count);
int64_t sql_count(sqlite3_stmt *statement, int column);
double sql_number(sqlite3_stmt *statement, int column);
/* Valid until the next step. */
struct str sql_bytes(sqlite3_stmt *statement, int column);

/* The row of a text, added if it is new; UNKNOWN for an absent one. */
int64_t sql_intern_text(struct store *store, const struct text *text);

#endif
