/* warpback stats: pass rates, speedups, costs and faults, and where the time went. */
#include "core/query/stats.h"
#include "cli/output/listing.h"
#include "cli/selection.h"
#include "core/base/units.h"
#include "core/model/totals.h"

static const struct flag flags[] = {
    {"by", 0, "FIELD", "a row for each model, problem, level or other field"},
    {"fast", 'p', "P", "the speedup that fast_p must exceed (default 1)"},
    {"time", 0, NULL, "where the time went: the model and each tool"},
    {0},
};

static const struct heading time_headings[] = {
    {.title = "SPENT ON", .least = 12},
    {.title = "TIME", .is_number = true},
    {.title = "SHARE", .is_number = true},
    {.title = "COUNT", .is_number = true},
    {.title = "EACH", .is_number = true},
    {.title = "IN FAILURES", .is_number = true},
    {0},
};

static void add_percent(struct listing *listing, double share)
{
    listing_cell(listing, STYLE_PLAIN,
                 isnan(share) ? NULL : arena_printf(&listing->arena, "%.0f%%", 100 * share));
}

static const char *faults_of(struct listing *listing, const struct group_stats *group)
{
    const char *list = "";
    for (int fault = FAULT_MODEL; fault < FAULT_COUNT; fault++)
        if (group->faults[fault])
            list = arena_printf(&listing->arena, "%s%s%s %s", list, *list ? ", " : "",
                                format_count(group->faults[fault]).text, fault_names[fault]);
    return list;
}

static void add_group_row(struct listing *listing, const struct group_stats *group,
                          enum style style)
{
    int64_t tokens = group->tokens_in;
    add_count(&tokens, group->tokens_out);
    listing_cell(listing, style, group->name);
    listing_cell(listing, STYLE_PLAIN, format_count(group->runs).text);
    listing_cell(listing, STYLE_PLAIN,
                 !group->judged
                     ? NULL
                     : arena_printf(&listing->arena, "%s/%s", format_count(group->passed).text,
                                    format_count(group->judged).text));
    add_percent(listing, group->pass_rate);
    add_percent(listing, group->fast_p);
    listing_cell(listing, STYLE_PLAIN, format_speedup(group->median_speedup).text);
    listing_cell(listing, STYLE_PLAIN, format_duration(group->wall_s).text);
    listing_cell(listing, STYLE_PLAIN, format_short_count(tokens).text);
    listing_cell(listing, STYLE_PLAIN, faults_of(listing, group));
}

static json_t *group_record(const struct group_stats *group, const struct run_field *by, double p)
{
    json_t *record = json_object();
    if (by && by->number && group->name)
        json_object_set_new(record, "group", json_loads(group->name, JSON_DECODE_ANY, NULL));
    else
        json_put_string(record, "group", group->name);
    json_put_count(record, "runs", group->runs);
    json_put_count(record, "judged", group->judged);
    json_put_count(record, "passed", group->passed);
    json_put_count(record, "disagree", group->disagree);
    json_put_count(record, "timed", group->timed);
    json_put_number(record, "pass_rate", group->pass_rate);
    json_put_number(record, "p", p);
    json_put_number(record, "fast_p", group->fast_p);
    json_put_number(record, "median_speedup", group->median_speedup);
    json_put_number(record, "wall_s", group->wall_s);
    json_put_number(record, "model_s", group->model_s);
    json_put_number(record, "tools_s", group->tools_s);
    json_put_count(record, "tokens_in", group->tokens_in);
    json_put_count(record, "tokens_out", group->tokens_out);
    json_put_count(record, "faults_model", group->faults[FAULT_MODEL]);
    json_put_count(record, "faults_machine", group->faults[FAULT_MACHINE]);
    json_put_count(record, "faults_harness", group->faults[FAULT_HARNESS]);
    json_put_count(record, "faults_undecided", group->faults[FAULT_UNDECIDED]);
    return record;
}

static void print_table(struct listing *listing, struct stats *stats, const struct run_field *by,
                        double p)
{
    char *title = xstrdup(by ? by->name : "group");
    for (char *c = title; *c; c++)
        *c -= 'a' - 'A';
    const struct heading headings[] = {
        {.title = title, .least = 16},
        {.title = "RUNS", .is_number = true},
        {.title = "PASSED", .is_number = true, .spare = 1},
        {.title = "RATE", .is_number = true},
        {.title = arena_printf(&listing->arena, "FAST_%g", p), .is_number = true},
        {.title = "MEDIAN", .is_number = true},
        {.title = "WALL", .is_number = true},
        {.title = "TOKENS", .is_number = true, .spare = 2},
        {.title = "FAULTS", .least = 10},
        {0},
    };
    listing->headings = headings;
    VEC_EACH (group, &stats->groups)
        add_group_row(listing, group, STYLE_NAME);
    stats->total.name = "all";
    if (stats->groups.len != 1)
        add_group_row(listing, &stats->total, STYLE_HEADING);
    listing_finish(listing);
    listing->headings = NULL;
    free(title);
}

static void print_groups(struct listing *listing, const struct run_selection *runs,
                         const struct run_field *by, double p)
{
    struct stats stats = {0};
    stats_compute(&stats, runs, by, p);
    if (listing->format == LISTING_TABLE) {
        print_table(listing, &stats, by, p);
    } else if (!by) {
        listing_record(listing, group_record(&stats.total, by, p));
    } else {
        VEC_EACH (group, &stats.groups)
            listing_record(listing, group_record(group, by, p));
    }
    if (stats.total.timed && stats.total.timed < stats.total.passed)
        complain("passed with no logged speedup, so not counted as fast: %s of %s",
                 format_count(stats.total.passed - stats.total.timed).text,
                 format_count(stats.total.passed).text);
    if (stats.total.disagree)
        complain("labels at odds with the evidence: %s; 'warpback ls disagrees=yes' lists them",
                 format_count(stats.total.disagree).text);
    stats_release(&stats);
}

static void list_share(struct listing *listing, const struct time_share *share, double total_s)
{
    static const char *const kinds[] = {
        [SPENT_ON_MODEL] = "model", [SPENT_ON_TOOL] = "tool", [SPENT_ON_OTHER] = "other"};
    double failed_s = share->spender == SPENT_ON_TOOL ? share->failed_s : NAN;
    if (listing->format == LISTING_TABLE) {
        listing_cell(listing, share->spender == SPENT_ON_TOOL ? STYLE_NAME : STYLE_HEADING,
                     share->name);
        listing_cell(listing, STYLE_PLAIN, format_duration(share->seconds).text);
        add_percent(listing, share->seconds / total_s);
        listing_cell(listing, STYLE_PLAIN, format_count(share->count).text);
        listing_cell(
            listing, STYLE_PLAIN,
            format_duration(share->count > 0 ? share->seconds / (double)share->count : NAN).text);
        listing_cell(listing, STYLE_PLAIN, format_duration(failed_s).text);
        return;
    }
    json_t *record = json_object();
    json_put_string(record, "kind", kinds[share->spender]);
    json_put_string(record, "name", share->name);
    json_put_number(record, "seconds", share->seconds);
    json_put_number(record, "share", share->seconds / total_s);
    json_put_count(record, "count", share->count);
    json_put_number(record, "failed_s", failed_s);
    listing_record(listing, record);
}

static void print_time(struct listing *listing, struct store *store,
                       const struct run_selection *runs)
{
    struct time_shares shares = {0};
    stats_time(store, runs, &shares);
    if (!shares.len)
        complain("the logs of these runs hold no times");
    VEC_EACH (share, &shares)
        list_share(listing, share, shares.total_s);
    time_shares_release(&shares);
}

static enum exit_status print_stats(struct invocation *invocation)
{
    const char *field = flag_value(invocation, "by");
    const struct run_field *by = NULL;
    bool of_time = flag_given(invocation, "time");
    double p = 1;
    struct error error;
    struct listing listing;
    struct chosen_runs chosen;
    if (field && of_time)
        return complain("--time takes a FILTER, such as model:NAME, in place of --by");
    if (field && !(by = run_field_named(str_of(field), &error)))
        return complain("%s", error.message);
    if (!flag_number(invocation, "fast", 0, 1e6, &p) ||
        !listing_init(&listing, invocation, time_headings))
        return EXIT_TROUBLE;
    enum exit_status status = choose_runs(invocation, 0, &chosen);
    if (chosen.runs.len && of_time)
        print_time(&listing, invocation->store, &chosen.runs);
    else if (chosen.runs.len)
        print_groups(&listing, &chosen.runs, by, p);
    listing_finish(&listing);
    chosen_runs_release(&chosen);
    return status;
}

const struct command stats_command = {
    .name = "stats",
    .arguments = "[FILTER...]",
    .summary = "sum up runs: pass rate, fast_p, speedup, time, tokens, faults",
    .details =
        "The figures are the logs' own. Rates count the runs that were judged; one that never\n"
        "answered has failed. fast_p is the share that passed with a speedup above "
        "P.\n\n" FILTER_HELP,
    .examples = "warpback stats --by model\n"
                "warpback stats --by model problem:softmax\n"
                "warpback stats --by level -p 2 --csv > levels.csv\n"
                "warpback stats --time sweep:nightly",
    .flags = {flags, listing_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = print_stats,
};
