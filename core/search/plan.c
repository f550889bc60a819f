#include "core/search/plan.h"

#include "core/store/sql.h"

enum {
    FEWEST_RUNS_TO_SCAN = 200,
    TEXTS_PER_CANDIDATE = 16, /* finding a text's runs costs about this many texts of a scan */
    CANDIDATES_TO_JUDGE_BY = 64,
};

static int by_key(const void *left, const void *right)
{
    int64_t a = (*(struct planned_run *const *)left)->summary->key,
            b = (*(struct planned_run *const *)right)->summary->key;
    return (a > b) - (a < b);
}

void plan_init(struct search_plan *plan, const struct run_selection *runs)
{
    size_t count = runs->len;
    *plan = (struct search_plan){.runs = xcalloc(count + 1, sizeof *plan->runs),
                                 .by_key = xcalloc(count + 1, sizeof *plan->by_key),
                                 .count = count};
    for (size_t i = 0; i < count; i++) {
        plan->runs[i].summary = runs->items[i];
        plan->by_key[i] = &plan->runs[i];
    }
}

void plan_consider_scan(struct search_plan *plan, struct store *store,
                        const struct pattern *pattern)
{
    if (plan->count < FEWEST_RUNS_TO_SCAN ||
        2 * (int64_t)plan->count <
            sql_single(store, sql_prepare(store, "SELECT count(*) FROM runs", "")))
        return;
    plan->last_text = sql_single(store, sql_prepare(store, "SELECT max(id) FROM texts", ""));
    if (plan->last_text > 0)
        plan->scan = scan_start(store_path(store), pattern, plan->last_text);
    if (plan->scan)
        plan->stage = PLAN_SCANNING;
    qsort(plan->by_key, plan->count, sizeof *plan->by_key, by_key);
}

void plan_release(struct search_plan *plan)
{
    scan_stop(plan->scan);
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

static void queue_run(struct search_plan *plan, struct planned_run *run)
{
    if (!run->is_taken)
        VEC_PUSH(&plan->queue, (size_t)(run - plan->runs));
    run->is_taken = true;
}

static void queue_users(struct search_plan *plan, struct store *store, int64_t text)
{
    sqlite3_stmt *row = sql_prepare(store, "SELECT run FROM text_uses WHERE text = ?", "i", text);
    while (sql_step(store, row)) {
        const struct planned_run *wanted =
            &(struct planned_run){.summary = &(struct run_summary){.key = sql_count(row, 0)}};
        struct planned_run **found =
            bsearch(&wanted, plan->by_key, plan->count, sizeof *found, by_key);
        if (found)
            queue_run(plan, *found);
    }
}

bool plan_rules_out(const struct search_plan *plan, int64_t text)
{
    return plan->scan && text < plan->scanned_to &&
           scan_finding(plan->scan, text) == TEXT_CANNOT_MATCH;
}

bool plan_follow_scan(struct search_plan *plan, struct store *store)
{
    if (plan->next_text > plan->last_text) {
        for (size_t i = 0; i < plan->count; i++) /* notes are not among the texts */
            if (plan->runs[i].summary->notes.len)
                queue_run(plan, &plan->runs[i]);
        plan->stage = PLAN_SCANNED;
        return true;
    }
    if (plan->next_text == plan->scanned_to)
        plan->scanned_to = MIN(scan_wait(plan->scan, plan->scanned_to), plan->last_text + 1);
    if (plan->next_text == plan->scanned_to)
        return false;
    while (plan->next_text < plan->scanned_to &&
           scan_finding(plan->scan, plan->next_text) != TEXT_MAY_MATCH)
        plan->next_text++;
    if (plan->next_text == plan->scanned_to)
        return true;
    queue_users(plan, store, plan->next_text++);
    if (++plan->candidates > CANDIDATES_TO_JUDGE_BY + plan->next_text / TEXTS_PER_CANDIDATE) {
        scan_stop(plan->scan);
        plan->scan = NULL;
        plan->stage = PLAN_IN_ORDER;
    }
    return true;
}

size_t plan_progress(const struct search_plan *plan)
{
    if (plan->stage != PLAN_SCANNING)
        return plan->stage == PLAN_SCANNED ? plan->count : plan->next;
    return (size_t)((double)plan->count * (double)plan->next_text /
                    (double)MAX(plan->last_text, plan->next_text + 1));
}
