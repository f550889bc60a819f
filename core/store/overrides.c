#include "core/store/overrides.h"

#include "core/store/sql.h"

#define OF(field) " FROM overrides WHERE key = ?1 AND run = key AND field = '" field "'"
#define STEPS_FOR_NAME(name)                                                                       \
    "UPDATE overrides SET logged = (SELECT " name " FROM runs WHERE key = run)"                    \
    " WHERE run = ? AND field = '" name "'",                                                       \
        "UPDATE runs SET " name " = value" OF(name)

static void run_steps(struct store *store, const char *const *steps, int64_t key)
{
    if (sql_single(store, sql_prepare(store, "SELECT 1 FROM overrides WHERE run = ?", "i", key)) ==
        UNKNOWN)
        return;
    for (; *steps; steps++)
        sql_run(store, sql_prepare(store, *steps, "i", key));
}

void store_apply_overrides(struct store *store, int64_t key)
{
    static const char *const steps[] = {
        STEPS_FOR_NAME("problem"),
        STEPS_FOR_NAME("model"),
        STEPS_FOR_NAME("sweep"),
        ("DELETE FROM overrides WHERE run = ? AND field = 'ref_time_us'"
         " AND (SELECT coalesce(ref_time_us, speedup) FROM runs WHERE key = run) NOT NULL"),
        ("UPDATE runs SET ref_time_us = value, speedup = value / time_us" OF("ref_time_us")),
        NULL,
    };
    run_steps(store, steps, key);
}

/* Puts the log's own values back, and forgets the override of one field. */
static void withdraw(struct store *store, int64_t key, const char *field)
{
    static const char *const steps[] = {
        ("UPDATE runs SET problem = logged" OF("problem")),
        ("UPDATE runs SET model = logged" OF("model")),
        ("UPDATE runs SET sweep = logged" OF("sweep")),
        ("UPDATE runs SET ref_time_us = NULL, speedup = NULL" OF("ref_time_us")),
        NULL,
    };
    run_steps(store, steps, key);
    sql_run(store, sql_prepare(store, "DELETE FROM overrides WHERE run = ? AND field = ?", "is",
                               key, field));
}

void store_set_name(struct store *store, int64_t key, const char *field, const char *name)
{
    withdraw(store, key, field);
    if (name)
        sql_run(store,
                sql_prepare(store, "INSERT INTO overrides (run, field, value) VALUES (?, ?, ?)",
                            "iss", key, field, name));
    store_apply_overrides(store, key);
}

void store_set_baseline(struct store *store, int64_t key, double ref_time_us, const char *origin)
{
    withdraw(store, key, "ref_time_us");
    if (!isnan(ref_time_us))
        sql_run(store,
                sql_prepare(store, "INSERT INTO overrides VALUES (?, 'ref_time_us', ?, NULL, ?)",
                            "ids", key, ref_time_us, origin));
    store_apply_overrides(store, key);
}

void store_read_overrides(struct store *store, struct arena *arena, struct run_summary *runs,
                          size_t count)
{
    if (store->version < VERSION_WITH_NOTES || !count)
        return;
    sqlite3_stmt *row =
        sql_prepare(store,
                    "SELECT run, field = 'problem', coalesce(logged, origin) FROM overrides"
                    " WHERE run BETWEEN ? AND ? AND field IN ('problem', 'ref_time_us')",
                    "ii", runs->key, runs[count - 1].key);
    while (sql_step(store, row)) {
        struct run_summary *run = run_with_key(runs, count, sql_count(row, 0));
        if (run)
            *(sql_count(row, 1) ? &run->logged_problem : &run->baseline) =
                arena_copy(arena, sql_bytes(row, 2)).data;
    }
}
