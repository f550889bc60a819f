#include "core/query/stats.h"

#include <string.h>

#include "core/model/ending.h"
#include "core/model/totals.h"
#include "core/store/sql.h"

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, by_value);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

static struct group_stats group_of(const struct run_summary *const *runs, size_t count, double p)
{
    struct group_stats group = {.runs = (int64_t)count,
                                .wall_s = NAN,
                                .model_s = NAN,
                                .tools_s = NAN,
                                .tokens_in = UNKNOWN,
                                .tokens_out = UNKNOWN};
    double *speedups = xcalloc(count + 1, sizeof *speedups), fast = 0;
    for (size_t i = 0; i < count; i++) {
        const struct run_summary *run = runs[i];
        enum standing standing = run_standing(run);
        group.judged += standing != STANDING_UNJUDGED;
        group.passed += standing == STANDING_PASSED;
        if (standing == STANDING_PASSED && isfinite(run->logged.speedup)) {
            speedups[group.timed++] = run->logged.speedup;
            fast += run->logged.speedup > p;
        }
        add_seconds(&group.wall_s, run->wall_s);
        add_seconds(&group.model_s, run->model_s);
        add_seconds(&group.tools_s, run->tools_s);
        add_count(&group.tokens_in, run->tokens_in);
        add_count(&group.tokens_out, run->tokens_out);
        group.disagree += run->disagrees;
        group.faults[run->fault]++;
    }
    group.pass_rate = group.judged ? (double)group.passed / (double)group.judged : NAN;
    group.fast_p =
        group.judged && (group.timed || !group.passed) ? fast / (double)group.judged : NAN;
    group.median_speedup = median_of(speedups, (size_t)group.timed);
    free(speedups);
    return group;
}

const char *run_field_name(const struct run_field *field, const struct run_summary *run,
                           struct arena *arena)
{
    if (field->text)
        return field->text(run);
    return isnan(field->number(run)) ? NULL : arena_printf(arena, "%.15g", field->number(run));
}

void stats_compute(struct stats *stats, const struct run_selection *runs,
                   const struct run_field *by, double p)
{
    stats->total = group_of(runs->items, runs->len, p);
    if (!by)
        return;
    struct run_selection sorted = {0};
    VEC_EACH (run, runs)
        VEC_PUSH(&sorted, *run);
    selection_sort(&sorted, by, false);
    for (size_t start = 0, end = 0; start < sorted.len; start = end) {
        while (end < sorted.len &&
               run_field_compare(by, false, sorted.items[start], sorted.items[end]) == 0)
            end++;
        struct group_stats group = group_of(sorted.items + start, end - start, p);
        group.name = run_field_name(by, sorted.items[start], &stats->arena);
        ARENA_PUSH(&stats->arena, &stats->groups, group);
    }
    VEC_RELEASE(&sorted);
}

void stats_release(struct stats *stats)
{
    arena_release(&stats->arena);
    *stats = (struct stats){0};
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
    return by_value(&((const struct time_share *)right)->seconds,
                    &((const struct time_share *)left)->seconds);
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
