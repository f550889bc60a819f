#include "core/tally/stats.h"

#include <string.h>

#include "core/base/map.h"
#include "core/model/ending.h"
#include "core/model/totals.h"
#include "core/store/sql.h"

static struct group_stats sum_up(struct run_group runs, struct arena *arena)
{
    struct group_stats group = {.group = runs,
                                .wall_s = NAN,
                                .model_s = NAN,
                                .tools_s = NAN,
                                .tokens_in = UNKNOWN,
                                .tokens_out = UNKNOWN};
    VEC_EACH (each, &runs.runs) {
        const struct run_summary *run = *each;
        enum standing standing = run_standing(run);
        if (standing != STANDING_UNJUDGED)
            rates_add(&group.rates, arena, standing == STANDING_PASSED, run->logged.speedup);
        add_seconds(&group.wall_s, run->wall_s);
        add_seconds(&group.model_s, run->model_s);
        add_seconds(&group.tools_s, run->tools_s);
        add_count(&group.tokens_in, run->tokens_in);
        add_count(&group.tokens_out, run->tokens_out);
        group.disagree += run->disagrees;
        group.faults[run->fault]++;
    }
    rates_finish(&group.rates);
    return group;
}

void stats_compute(struct stats *stats, const struct run_selection *runs, const struct grouping *by)
{
    struct run_groups groups = group_runs(runs, by, &stats->arena);
    stats->total = sum_up((struct run_group){.runs = *runs}, &stats->arena);
    VEC_EACH (group, &groups) {
        struct group_stats sums = sum_up(*group, &stats->arena);
        ARENA_PUSH(&stats->arena, &stats->groups, sums);
    }
}

void stats_release(struct stats *stats)
{
    arena_release(&stats->arena);
    *stats = (struct stats){0};
}

static int by_runs(const void *left, const void *right)
{
    const struct cause_count *a = left, *b = right;
    int order = (a->runs < b->runs) - (a->runs > b->runs);
    order = order ? order : strcmp(a->cause, b->cause);
    return order ? order : (int)a->fault - (int)b->fault;
}

struct cause_counts count_causes(const struct run_selection *runs, struct arena *arena)
{
    struct cause_counts counts = {0};
    struct map places[FAULT_COUNT] = {0}; /* of each cause, in `counts` */
    VEC_EACH (run, runs) {
        const char *cause = run_cause(*run);
        if (!cause)
            continue;
        int64_t place = map_get(&places[(*run)->fault], str_of(cause));
        if (!counts.len || place < 0) {
            place = (int64_t)counts.len;
            map_put(&places[(*run)->fault], str_of(cause), place);
            ARENA_PUSH(arena, &counts, (struct cause_count){cause, (*run)->fault, 0});
        }
        counts.items[place].runs++;
    }
    for (size_t i = 0; i < FAULT_COUNT; i++)
        map_release(&places[i]);
    if (counts.len)
        qsort(counts.items, counts.len, sizeof *counts.items, by_runs);
    return counts;
}

static void spend(struct time_shares *shares, struct time_share spent)
{
    if (!(spent.seconds > 0))
        return;
    shares->total_s += spent.seconds;
    VEC_EACH (share, shares) {
        if (share->spender == spent.spender && strcmp(share->name, spent.name) == 0) {
            share->seconds += spent.seconds;
            share->failed_s += spent.failed_s;
            add_count(&share->count, spent.count);
            return;
        }
    }
    spent.name = arena_strdup(&shares->arena, spent.name);
    ARENA_PUSH(&shares->arena, shares, spent);
}

static void spend_run(struct store *store, const struct run_summary *run,
                      struct time_shares *shares)
{
    double before = shares->total_s;
    sqlite3_stmt *row = sql_prepare(
        store, "SELECT total(model_s), count(model_s) FROM turns WHERE run = ?", "i", run->key);
    while (sql_step(store, row))
        spend(shares, (struct time_share){SPENT_ON_MODEL, "model", sql_number(row, 0),
                                          sql_count(row, 1), 0});
    row = sql_prepare(store,
                      "SELECT coalesce(tool, '-'), fault IS NOT NULL, tools_s / (SELECT count(*) "
                      "FROM calls AS all_calls"
                      " WHERE all_calls.run = turns.run AND all_calls.turn = turns.turn)"
                      " FROM turns JOIN calls USING (run, turn) WHERE run = ? AND tools_s > 0",
                      "i", run->key);
    while (sql_step(store, row)) {
        double seconds = sql_number(row, 2);
        spend(shares, (struct time_share){SPENT_ON_TOOL, (const char *)sqlite3_column_text(row, 0),
                                          seconds, 1, sql_count(row, 1) ? seconds : 0});
    }
    spend(shares, (struct time_share){SPENT_ON_OTHER, "other",
                                      run->wall_s - (shares->total_s - before), UNKNOWN, 0});
}

static int by_seconds(const void *left, const void *right)
{
    double a = ((const struct time_share *)left)->seconds,
           b = ((const struct time_share *)right)->seconds;
    return (a < b) - (a > b);
}

void stats_time(struct store *store, const struct run_selection *runs, struct time_shares *shares)
{
    VEC_EACH (run, runs)
        if (!isnan((*run)->wall_s) || !isnan((*run)->model_s) || !isnan((*run)->tools_s))
            spend_run(store, *run, shares);
    if (shares->len)
        qsort(shares->items, shares->len, sizeof *shares->items, by_seconds);
}

void time_shares_release(struct time_shares *shares)
{
    arena_release(&shares->arena);
    *shares = (struct time_shares){0};
}
