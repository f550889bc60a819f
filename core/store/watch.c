#include "core/store/watch.h"

#include <string.h>

#include "core/store/connection.h"
#include "core/store/tables.h"

bool store_list_first_runs(struct store *store, struct run_list *list, size_t limit)
{
    sqlite3_stmt *row = table_select(store, &runs_table, UNKNOWN);
    bool has_more;
    while ((has_more = sql_step(store, row)) && list->len < limit) {
        VEC_PUSH(list, (struct run_summary){.key = sql_count(row, 0)});
        table_read(&runs_table, row, &list->arena, &list->items[list->len - 1]);
    }
    sql_done(row);
    return has_more;
}

int64_t store_version(struct store *store)
{
    struct error error;
    if (connection_is_stale(store)) {
        store->failed = false; /* what was read meanwhile may have looked damaged */
        store->reopenings++;
        if (!store_connect(store, &error)) {
            store->failed = true;
            store->error = error;
        }
    }
    return (store->reopenings << 32) + sql_single(store, sql_prepare(store, "PRAGMA data_version", ""));
}

bool store_has_changed(struct store *store, int64_t *version)
{
    int64_t before = *version;
    *version = store_version(store);
    return *version != before;
}

int64_t store_run_version(struct store *store, int64_t key)
{
    int64_t version = UNKNOWN;
    sqlite3_stmt *row = sql_prepare(store, "SELECT digest FROM runs WHERE key = ?", "i", key);
    while (sql_step(store, row)) {
        struct str digest = sql_bytes(row, 0);
        uint32_t start = 0;
        if (digest.len >= sizeof start)
            memcpy(&start, digest.data, sizeof start);
        version = start;
    }
    return version;
}
