#include "core/search/plan.h"

#include "core/store/sql.h"

enum {
    FEWEST_RUNS_TO_SWEEP = 200,
    TEXTS_PER_CANDIDATE = 16, /* finding a text's runs costs about this many texts of a sweep */
    CANDIDATES_TO_JUDGE_BY = 64,
};

static int by_key(const void *left, const void *right)
{
    int64_t a = (*(struct planned_run *const *)left)->key,
            b = (*(struct planned_run *const *)right)->key;
    return (a > b) - (a < b);
}

void plan_init(struct search_plan *plan, const int64_t *keys, size_t count)
{
    *plan = (struct search_plan){.runs = xcalloc(count + 1, sizeof *plan->runs),
                                 .by_key = xcalloc(count + 1, sizeof *plan->by_key),
                                 .count = count};
    for (size_t i = 0; i < count; i++) {
        plan->runs[i].key = keys[i];
        plan->by_key[i] = &plan->runs[i];
    }
}

void plan_consider_sweep(struct search_plan *plan, struct store *store,
                         const struct pattern *pattern)
{
    if (plan->count < FEWEST_RUNS_TO_SWEEP ||
        2 * (int64_t)plan->count <
            sql_single(store, sql_prepare(store, "SELECT count(*) FROM runs", "")))
        return;
    plan->last_text = sql_single(store, sql_prepare(store, "SELECT max(id) FROM texts", ""));
    if (plan->last_text > 0)
        plan->sweep = sweep_start(store_path(store), pattern, plan->last_text);
    if (plan->sweep)
        plan->stage = PLAN_SWEEPING;
    qsort(plan->by_key, plan->count, sizeof *plan->by_key, by_key);
}

void plan_release(struct search_plan *plan)
{
    sweep_stop(plan->sweep);
    free(plan->runs);
    free(plan->by_key);
    VEC_RELEASE(&plan->queue);
}

bool plan_next_run(struct search_plan *plan, size_t *index)
{
    if (plan->dequeued < plan->queue.len) {
        *index = plan->queue.items[plan->dequeued++];
        return true;
    }
    while (plan->stage == PLAN_IN_ORDER && plan->next < plan->count) {
        *index = plan->next++;
        if (!plan->runs[*index].is_taken)
            return true;
    }
    return false;
}

static void queue_users(struct search_plan *plan, struct store *store, int64_t text)
{
    sqlite3_stmt *row = sql_prepare(store, "SELECT run FROM text_uses WHERE text = ?", "i", text);
    while (sql_step(store, row)) {
        const struct planned_run *wanted = &(struct planned_run){.key = sql_count(row, 0)};
        struct planned_run **found =
            bsearch(&wanted, plan->by_key, plan->count, sizeof *found, by_key);
        if (found && !(*found)->is_taken) {
            (*found)->is_taken = true;
            VEC_PUSH(&plan->queue, (size_t)(*found - plan->runs));
        }
    }
}

bool plan_rules_out(const struct search_plan *plan, int64_t text)
{
    return plan->sweep && text < plan->known && !sweep_may_match(plan->sweep, text);
}

bool plan_follow_sweep(struct search_plan *plan, struct store *store)
{
    if (plan->swept > plan->last_text) {
        plan->stage = PLAN_SWEPT;
        return true;
    }
    if (plan->swept == plan->known)
        plan->known = MIN(sweep_wait(plan->sweep, plan->known), plan->last_text + 1);
    if (plan->swept == plan->known)
        return false;
    while (plan_rules_out(plan, plan->swept))
        plan->swept++;
    if (plan->swept == plan->known)
        return true;
    queue_users(plan, store, plan->swept++);
    if (++plan->candidates > CANDIDATES_TO_JUDGE_BY + plan->swept / TEXTS_PER_CANDIDATE) {
        sweep_stop(plan->sweep);
        plan->sweep = NULL;
        plan->stage = PLAN_IN_ORDER;
    }
    return true;
}

size_t plan_progress(const struct search_plan *plan)
{
    if (plan->stage != PLAN_SWEEPING)
        return plan->stage == PLAN_SWEPT ? plan->count : plan->next;
    return (size_t)((double)plan->count * (double)plan->swept /
                    (double)MAX(plan->last_text, plan->swept + 1));
}
