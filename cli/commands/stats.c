/* warpback stats: pass rates, speedups, costs and failures, and where the time went. */
#include "cli/selection.h"
#include "cli/stats/tables.h"

static const struct flag flags[] = {
    {"curve", 0, NULL, "fast_p against p, with a column for each group"},
    {"failures", 0, NULL, "runs that failed, by cause and model, or by --by"},
    {"time", 0, NULL, "where the time went: the model and each tool"},
    {0},
};

static void warn_of_gaps(const struct group_stats *total, const struct run_selection *runs)
{
    int64_t untimed = total->rates.passed - (int64_t)total->rates.speedups.len;
    bool lacks_baseline = false;
    VEC_EACH (run, runs)
        lacks_baseline |= run_has_kernelbench_number(*run) && (*run)->logged.time_us > 0 &&
                          isnan((*run)->logged.speedup);
    if (rates_are_partial(&total->rates) || lacks_baseline)
        complain("passed with no logged speedup, so not counted as fast: %s of %s%s",
                 format_count(untimed).text, format_count(total->rates.passed).text,
                 lacks_baseline
                     ? "; 'warpback import --baseline FILE' gives KernelBench's runs theirs"
                     : "");
    if (total->disagree)
        complain("labels at odds with the evidence: %s; 'warpback ls disagrees=yes' lists them",
                 format_count(total->disagree).text);
}

static void list_study(const struct invocation *invocation, struct listing *listing,
                       struct study *study, const struct run_selection *runs)
{
    bool of_failures = flag_given(invocation, "failures");
    if (of_failures && !study->by.len)
        study->by = grouping_of("model");
    stats_compute(&study->stats, runs, &study->by);
    (of_failures                       ? list_failures
     : flag_given(invocation, "curve") ? list_curve
                                       : list_rates)(listing, study);
    listing_finish(listing);
    if (!of_failures)
        warn_of_gaps(&study->stats.total, runs);
}

static bool read_flags(const struct invocation *invocation, struct study *study)
{
    bool of_time = flag_given(invocation, "time"), of_curve = flag_given(invocation, "curve");
    if (!flags_exclude(invocation, NAMES("curve", "failures", "time")))
        return false;
    if (of_time && flag_given(invocation, "by"))
        return !complain("--time takes a FILTER, such as model:NAME, in place of --by");
    study->thresholds = of_curve ? curve_thresholds : default_thresholds;
    return read_group_flags(invocation, &study->stats.arena, &study->by, &study->thresholds);
}

static enum exit_status print_stats(struct invocation *invocation)
{
    struct study study = {0};
    struct listing listing = {0};
    struct chosen_runs chosen = {0};
    enum exit_status status =
        read_flags(invocation, &study) && listing_init(&listing, invocation, NULL)
            ? choose_runs(invocation, 0, &chosen)
            : EXIT_TROUBLE;
    leave_out_kept(&chosen.runs);
    if (chosen.runs.len && flag_given(invocation, "time"))
        list_time_spent(&listing, invocation->store, &chosen.runs);
    else if (chosen.runs.len)
        list_study(invocation, &listing, &study, &chosen.runs);
    listing_finish(&listing);
    stats_release(&study.stats);
    chosen_runs_release(&chosen);
    return status;
}

const struct command stats_command = {
    .name = "stats",
    .arguments = "[FILTER...]",
    .summary = "sum up runs: pass rate, fast_p, speedup, failures, time, tokens",
    .details =
        "The figures are the logs' own. Rates count the runs that were judged; one that never\n"
        "answered has failed. fast_p is the share that passed with a speedup above P. A\n"
        "KernelBench run folder has speedups after 'warpback import --baseline'.\n\n" FILTER_HELP,
    .examples = "warpback stats --by model\n"
                "warpback stats --by model,level -p 1,1.5,2 --latex > table.tex\n"
                "warpback stats --curve --by model\n"
                "warpback stats --failures level=2 --markdown\n"
                "warpback stats --time sweep:nightly",
    .flags = {group_flags, flags, listing_flags, markup_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = print_stats,
};
