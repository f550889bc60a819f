#include "core/store/watch.h"

#include <string.h>

#include "core/store/connection.h"
#include "core/store/tables.h"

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
    return (store->reopenings << 32) +
           sql_single(store, sql_prepare(store, "PRAGMA data_version", ""));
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
