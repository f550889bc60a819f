/* Reading runs. */
#include "core/store/store.h"

#include "core/store/notes.h"
#include "core/store/overrides.h"
#include "core/store/tables.h"

static void read_summary(sqlite3_stmt *row, struct arena *arena, struct run_summary *summary)
{
    summary->key = sql_count(row, 0);
    table_read(&runs_table, row, arena, summary);
}

static void add_users_part(struct store *store, struct arena *arena, struct run_summary *runs,
                           size_t count)
{
    store_read_notes(store, arena, runs, count);
    store_read_overrides(store, arena, runs, count);
}

bool store_list_first_runs(struct store *store, struct run_list *list, size_t limit)
{
    sqlite3_stmt *row = table_select(store, &runs_table, UNKNOWN);
    bool has_more;
    while ((has_more = sql_step(store, row)) && list->len < limit) {
        VEC_PUSH(list, (struct run_summary){0});
        read_summary(row, &list->arena, &list->items[list->len - 1]);
    }
    sql_done(row);
    add_users_part(store, &list->arena, list->items, list->len);
    return has_more;
}

bool store_list_runs(struct store *store, struct run_list *list)
{
    store_list_first_runs(store, list, SIZE_MAX);
    return !store->failed;
}

void run_list_release(struct run_list *list)
{
    arena_release(&list->arena);
    VEC_RELEASE(list);
}

static struct turn *turn_of(struct store *store, struct run *run, int64_t index)
{
    if (index >= 0 && (size_t)index < run->turns.len)
        return run->turns.items[index];
    store_fail(store, "run %s is damaged: a row belongs to no turn", run->summary.id);
    return NULL;
}

static void load_turn_parts(struct store *store, struct run *run, const struct table *table)
{
    sqlite3_stmt *row = table_select(store, table, run->summary.key);
    while (sql_step(store, row)) {
        struct turn *turn = turn_of(store, run, sql_count(row, 1));
        if (!turn)
            continue;
        void *part;
        if (table == &blocks_table)
            part = run_add_block(run, turn, BLOCK_TEXT, (struct str){0});
        else if (table == &calls_table)
            part = run_add_call(run, turn, NULL);
        else
            part = run_add_use(run, turn, UNKNOWN, UNKNOWN);
        table_read(table, row, &run->arena, part);
    }
}

static void load_metrics(struct store *store, struct run *run)
{
    sqlite3_stmt *row = table_select(store, &metrics_table, run->summary.key);
    while (sql_step(store, row)) {
        int64_t index = sql_count(row, 2), call = sql_count(row, 3);
        struct turn *turn = index == UNKNOWN ? NULL : turn_of(store, run, index);
        bool of_call = turn && call >= 0 && (size_t)call < turn->calls.len;
        struct metrics *metrics = of_call ? &turn->calls.items[call]->metrics : &run->metrics;
        struct metric metric;
        table_read(&metrics_table, row, &run->arena, &metric);
        ARENA_PUSH(&run->arena, metrics, metric);
    }
}

static void load_gaps(struct store *store, struct run *run)
{
    sqlite3_stmt *row = table_select(store, &gaps_table, run->summary.key);
    while (sql_step(store, row)) {
        struct turn *turn = turn_of(store, run, sql_count(row, 1));
        size_t position = (size_t)sql_count(row, 2);
        if (turn && position < turn->uses.len)
            table_read(&gaps_table, row, &run->arena, turn->uses.items[position]);
    }
}

static void load_measurements(struct store *store, struct run *run)
{
    sqlite3_stmt *row = table_select(store, &measurements_table, run->summary.key);
    while (sql_step(store, row)) {
        struct measurement measurement;
        table_read(&measurements_table, row, &run->arena, &measurement);
        if (turn_of(store, run, measurement.turn))
            ARENA_PUSH(&run->arena, &run->measurements, measurement);
    }
}

static void load_task(struct store *store, struct run *run)
{
    sqlite3_stmt *row = table_select(store, &tasks_table, run->summary.key);
    while (sql_step(store, row))
        table_read(&tasks_table, row, &run->arena, run);
    row = sql_prepare(
        store, "SELECT text, 'attached from ' || origin FROM attached_references WHERE run = ?",
        "i", run->summary.key);
    while (sql_step(store, row))
        run->reference =
            (struct source){.text.id = sql_count(row, 0), .note = run_name(run, sql_bytes(row, 1))};
}

static void load_parts(struct store *store, struct run *run)
{
    add_users_part(store, &run->arena, &run->summary, 1);
    load_task(store, run);
    sqlite3_stmt *row = table_select(store, &kernels_table, run->summary.key);
    while (sql_step(store, row))
        table_read(&kernels_table, row, &run->arena, run_append_kernel(run));
    row = table_select(store, &turns_table, run->summary.key);
    while (sql_step(store, row))
        table_read(&turns_table, row, &run->arena, run_add_turn(run, UNKNOWN));
    load_turn_parts(store, run, &blocks_table);
    load_turn_parts(store, run, &calls_table);
    load_turn_parts(store, run, &uses_table);
    load_metrics(store, run);
    if (store->version >= VERSION_WITH_MEASUREMENTS) {
        load_gaps(store, run);
        load_measurements(store, run);
    }
}

struct run *store_load_run(struct store *store, int64_t key)
{
    struct run *run = run_new();
    /* The open statement holds one snapshot, so an import cannot change the run half-way. */
    sqlite3_stmt *row = table_select(store, &runs_table, MAX(key, 0));
    if (sql_step(store, row)) {
        read_summary(row, &run->arena, &run->summary);
        load_parts(store, run);
    } else {
        store_fail(store, "the run has been removed");
    }
    sql_done(row);
    if (!store->failed)
        return run;
    run_free(run);
    return NULL;
}

struct str store_text(struct store *store, struct run *run, struct text *text)
{
    if (text->body.data || !text->id)
        return text->body;
    sqlite3_stmt *row = sql_prepare(store, "SELECT body FROM texts WHERE id = ?", "i", text->id);
    while (sql_step(store, row))
        text->body = arena_copy(&run->arena, sql_bytes(row, 0));
    return text->body;
}
