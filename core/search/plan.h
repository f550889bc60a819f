/*
 * Which run a search looks at next. Reading all texts in their stored order is far cheaper than
 * fetching them run by run. So a wide search scans them, and visits only the runs that use a text
 * that may match. If such texts prove common, it goes through the remaining runs in order.
 */
#ifndef CORE_SEARCH_PLAN_H
#define CORE_SEARCH_PLAN_H

#include "core/query/filter.h"
#include "core/search/scan.h"

enum plan_stage { PLAN_IN_ORDER, PLAN_SCANNING, PLAN_SCANNED };

struct planned_run {
    const struct run_summary *summary;
    bool is_taken; /* visited, or queued */
};

struct search_plan {
    enum plan_stage stage;
    struct planned_run *runs;
    struct planned_run **by_key;
    size_t count, next;
    VEC(size_t) queue;
    size_t dequeued;
    struct text_scan *scan;
    int64_t next_text, last_text; /* ids; the runs of the texts before `next_text` are queued */
    int64_t scanned_to;           /* the first id that the scan has not judged yet */
    int64_t candidates;
};

void plan_init(struct search_plan *plan, const struct run_selection *runs);
/* Starts a scan if the runs are many, and most of the database. */
void plan_consider_scan(struct search_plan *plan, struct store *store,
                        const struct pattern *pattern);
void plan_release(struct search_plan *plan);

/* False if no run is waiting: the search is done, unless the stage is PLAN_SCANNING. */
bool plan_next_run(struct search_plan *plan, size_t *index);
/* Queues the runs of the next text that may match. False if the scan has not come that far. */
bool plan_follow_scan(struct search_plan *plan, struct store *store);
bool plan_rules_out(const struct search_plan *plan, int64_t text);
size_t plan_progress(const struct search_plan *plan);

#endif
