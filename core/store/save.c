/* Writing and removing runs. */
#include "core/store/store.h"

#include "core/store/overrides.h"
#include "core/store/tables.h"

/* Where the rows of a run go: into the store, or else into a digest. */
struct sink {
    struct store *store;
    struct hasher hasher;
    int64_t key;
    int64_t metric_count;
};

struct text_ids {
    int64_t *items;
    size_t len, capacity;
};

static void emit(struct sink *sink, const struct table *table, int64_t a, int64_t b, int64_t c,
                 const void *record)
{
    const int64_t place[MAX_PLACE] = {sink->key, a, b, c};
    if (sink->store)
        table_insert(sink->store, table, place, record);
    else
        table_hash(table, place, record, &sink->hasher);
}

static void emit_metrics(struct sink *sink, const struct metrics *metrics, int64_t turn,
                         int64_t call)
{
    VEC_EACH (metric, metrics)
        emit(sink, &metrics_table, sink->metric_count++, turn, call, metric);
}

static void emit_turn(struct sink *sink, const struct turn *turn, int64_t index)
{
    emit(sink, &turns_table, index, 0, 0, turn);
    for (size_t i = 0; i < turn->blocks.len; i++)
        emit(sink, &blocks_table, index, (int64_t)i, 0, turn->blocks.items[i]);
    for (size_t i = 0; i < turn->calls.len; i++) {
        emit(sink, &calls_table, index, (int64_t)i, 0, turn->calls.items[i]);
        emit_metrics(sink, &turn->calls.items[i]->metrics, index, (int64_t)i);
    }
    for (size_t i = 0; i < turn->uses.len; i++) {
        emit(sink, &uses_table, index, (int64_t)i, 0, turn->uses.items[i]);
        if (turn->uses.items[i]->edit || turn->uses.items[i]->restored_turn != UNKNOWN)
            emit(sink, &gaps_table, index, (int64_t)i, 0, turn->uses.items[i]);
    }
}

static void emit_parts(struct sink *sink, const struct run *run)
{
    emit(sink, &tasks_table, 0, 0, 0, run);
    emit_metrics(sink, &run->metrics, UNKNOWN, UNKNOWN);
    for (size_t i = 0; i < run->kernels.len; i++) {
        emit(sink, &kernels_table, 0, 0, 0, run->kernels.items[i]);
        spill_evict(&run->spill, i);
    }
    for (size_t i = 0; i < run->turns.len; i++) {
        emit_turn(sink, run->turns.items[i], (int64_t)i);
        spill_evict(&run->spill, i);
    }
    for (size_t i = 0; i < run->measurements.len; i++)
        emit(sink, &measurements_table, (int64_t)i, 0, 0, &run->measurements.items[i]);
}

static struct hash digest_of(const struct run *run)
{
    struct sink sink = {0};
    hasher_init(&sink.hasher);
    struct run_summary summary = run->summary;
    summary.source = NULL; /* the same log under another name is the same run */
    emit(&sink, &runs_table, 0, 0, 0, &summary);
    emit_parts(&sink, run);
    return hasher_finish(&sink.hasher);
}

static struct text_ids texts_of_run(struct store *store, int64_t key)
{
    struct text_ids ids = {0};
    sqlite3_stmt *row = sql_prepare(
        store, "SELECT text FROM text_uses WHERE run = ? AND +text IS NOT NULL", "i", key);
    while (sql_step(store, row))
        VEC_PUSH(&ids, sql_count(row, 0));
    return ids;
}

static void drop_unused_texts(struct store *store, struct text_ids *ids)
{
    VEC_EACH (id, ids)
        sql_run(store, sql_prepare(store,
                                   "DELETE FROM texts WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM "
                                   "text_uses WHERE text = ?1)",
                                   "i", *id));
    VEC_RELEASE(ids);
}

static void delete_parts(struct store *store, int64_t key)
{
    static const char *const deletions[] = {
        "DELETE FROM tasks WHERE run = ?",        "DELETE FROM turns WHERE run = ?",
        "DELETE FROM blocks WHERE run = ?",       "DELETE FROM calls WHERE run = ?",
        "DELETE FROM kernels WHERE run = ?",      "DELETE FROM uses WHERE run = ?",
        "DELETE FROM metrics WHERE run = ?",      "DELETE FROM gaps WHERE run = ?",
        "DELETE FROM measurements WHERE run = ?", "DELETE FROM outdated_runs WHERE run = ?",
    };
    for (size_t i = 0; i < COUNT_OF(deletions); i++)
        sql_run(store, sql_prepare(store, deletions[i], "i", key));
}

/*
 * Whether the stored run came from a longer copy of the log. Its turns say so only if the same
 * reader counted them; after an upgrade, the time of its end does, or else its calls.
 */
static bool stored_is_longer(struct store *store, const struct run_summary *run)
{
    sqlite3_stmt *row =
        sql_prepare(store,
                    "SELECT turns > ?2 AND (key NOT IN outdated_runs"
                    " OR coalesce(julianday(finished_at) > julianday(?3), format = ?4 AND calls > "
                    "?5)) FROM runs WHERE key = ?1",
                    "iissi", run->key, run->turns, run->finished_at, run->format, run->calls);
    return sql_single(store, row) == 1;
}

static enum save_outcome compare_with_stored(struct store *store, struct run *run,
                                             struct str digest)
{
    sqlite3_stmt *row =
        sql_prepare(store, "SELECT key, digest FROM runs WHERE id = ?", "s", run->summary.id);
    run->summary.key = UNKNOWN;
    if (!sql_step(store, row))
        return SAVE_ADDED;
    run->summary.key = sql_count(row, 0);
    bool same = str_equal(sql_bytes(row, 1), digest);
    sql_done(row);
    return same                                     ? SAVE_UNCHANGED
           : stored_is_longer(store, &run->summary) ? SAVE_OLDER
                                                    : SAVE_UPDATED;
}

enum save_outcome store_save_run(struct store *store, struct run *run)
{
    struct hash hash = digest_of(run);
    struct str digest = hash_bytes(&hash);
    enum save_outcome outcome = compare_with_stored(store, run, digest);
    if (outcome == SAVE_UNCHANGED)
        sql_run(store, sql_prepare(store, "DELETE FROM outdated_runs WHERE run = ?", "i",
                                   run->summary.key));
    if (outcome == SAVE_UNCHANGED || outcome == SAVE_OLDER)
        return outcome;

    struct sink sink = {.store = store, .key = run->summary.key};
    struct text_ids old_texts = {0};
    if (outcome == SAVE_UPDATED) {
        old_texts = texts_of_run(store, sink.key);
        delete_parts(store, sink.key);
    }
    emit(&sink, &runs_table, 0, 0, 0, &run->summary);
    if (outcome == SAVE_ADDED)
        sink.key = run->summary.key = sqlite3_last_insert_rowid(store->db);
    sql_run(store,
            sql_prepare(store, "UPDATE runs SET digest = ? WHERE key = ?", "bi", digest, sink.key));
    emit_parts(&sink, run);
    if (outcome == SAVE_UPDATED)
        store_apply_overrides(store, sink.key);
    drop_unused_texts(store, &old_texts);
    return outcome;
}

void store_remove_run(struct store *store, int64_t key)
{
    struct text_ids texts = texts_of_run(store, key);
    sql_run(store,
            sql_prepare(store,
                        "DELETE FROM notes WHERE run_id = (SELECT id FROM runs WHERE key = ?)", "i",
                        key));
    sql_run(store, sql_prepare(store, "DELETE FROM runs WHERE key = ?", "i", key));
    drop_unused_texts(store, &texts);
}

void store_attach_reference(struct store *store, int64_t key, struct str reference,
                            const char *origin)
{
    struct text_ids old_texts = {0};
    VEC_PUSH(
        &old_texts,
        sql_single(store, sql_prepare(store, "SELECT text FROM attached_references WHERE run = ?",
                                      "i", key)));
    int64_t text = sql_intern_text(store, &(struct text){.body = reference});
    sql_run(store, sql_prepare(store, "REPLACE INTO attached_references VALUES (?, ?, ?)", "iis",
                               key, text, origin));
    drop_unused_texts(store, &old_texts);
}
