/* warpback compare: two sets of runs, paired by problem. */
#include "cli/selection.h"
#include "cli/stats/groups.h"
#include "core/model/ending.h"
#include "core/query/describe.h"
#include "core/tally/pairing.h"

enum { DEFAULT_MARGIN_PERCENT = 2 };

static const struct flag flags[] = {
    {"each", 0, NULL, "a row for each problem, in place of the summary"},
    {"margin", 0, "PERCENT", "speeds that are this close tie (default 2)"},
    {0},
};

static const char *const outcome_names[PAIR_OUTCOME_COUNT] = {"win", "loss", "tie", "only_a",
                                                              "only_b"};
static const char *const ground_names[PAIR_GROUND_COUNT] = {[BY_PASSING] = "passing",
                                                            [BY_SPEED] = "speed",
                                                            [BY_BOTH_FAILING] = "both_fail",
                                                            [BY_EQUAL_SPEED] = "equal_speed",
                                                            [BY_LACK_OF_TIMES] = "no_times"};

static const char *problem_of(const struct pair *pair)
{
    const struct run_summary *a = pair->best[SIDE_A], *b = pair->best[SIDE_B];
    return (a && !(b && str_starts_with(str_of(a->problem), "level_")) ? a : b)->problem;
}

static json_t *pair_record(const struct pair *pair)
{
    static const char *const sides[] = {"a", "b"};
    json_t *record = json_object();
    json_put_string(record, "problem", problem_of(pair));
    json_put_count(record, "level", pair->best[!pair->best[SIDE_A]]->level);
    json_put_string(record, "outcome", outcome_names[pair->outcome]);
    json_put_string(record, "by", pair->outcome <= PAIR_TIE ? ground_names[pair->ground] : NULL);
    json_put_number(record, "ratio", pair->ratio);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        const struct run_summary *run = pair->best[side];
        json_put_string(record, label_of("id_%s", sides[side]).text, run ? run->id : NULL);
        json_object_set_new(record, label_of("passed_%s", sides[side]).text,
                            run ? json_boolean(run_standing(run) == STANDING_PASSED) : json_null());
        json_put_count(record, label_of("samples_%s", sides[side]).text, pair->samples[side]);
    }
    return record;
}

static void add_side_cells(struct listing *listing, const struct run_summary *run)
{
    struct buf result = {0};
    if (run && !run_cause(run))
        describe_logged(&result, &run->logged);
    listing_cell(listing, STYLE_NAME, run ? run->id : NULL);
    listing_cell(listing, run && run_cause(run) ? STYLE_BAD : STYLE_PLAIN,
                 result.len ? result.data
                 : run      ? run_cause(run)
                            : NULL);
    buf_release(&result);
}

static void list_pairs(struct listing *listing, const struct pairing *pairing)
{
    static const struct heading headings[] = {{"PROBLEM", .least = 16},
                                              {"FOR A", .is_name = true},
                                              {"BY", .spare = 1},
                                              {"RATIO", .is_number = true},
                                              {"RUN A", .spare = 2, .is_name = true},
                                              {"A", .least = 16},
                                              {"RUN B", .spare = 2, .is_name = true},
                                              {"B", .least = 16},
                                              {0}};
    static const enum style styles[PAIR_OUTCOME_COUNT] = {
        [PAIR_WIN] = STYLE_GOOD, [PAIR_LOSS] = STYLE_BAD};
    listing->headings = headings;
    VEC_EACH (pair, &pairing->pairs) {
        if (listing->format != LISTING_TABLE) {
            listing_record(listing, pair_record(pair));
            continue;
        }
        listing_cell(listing, STYLE_PLAIN, problem_of(pair));
        listing_cell(listing, styles[pair->outcome], outcome_names[pair->outcome]);
        listing_cell(listing, STYLE_PLAIN,
                     pair->outcome <= PAIR_TIE ? ground_names[pair->ground] : NULL);
        listing_cell(listing, STYLE_PLAIN, format_speedup(pair->ratio).text);
        add_side_cells(listing, pair->best[SIDE_A]);
        add_side_cells(listing, pair->best[SIDE_B]);
    }
}

static void put_estimate(json_t *record, const char *name, struct estimate estimate)
{
    json_put_number(record, name, estimate.value);
    json_put_number(record, label_of("%s_low", name).text, estimate.low);
    json_put_number(record, label_of("%s_high", name).text, estimate.high);
}

static json_t *summary_record(const struct pairing *pairing)
{
    static const char *const keys[PAIR_OUTCOME_COUNT] = {"wins", "losses", "ties", "only_a",
                                                         "only_b"};
    json_t *record = json_object();
    json_put_count(record, "problems", pairing->problems);
    for (int outcome = 0; outcome < PAIR_OUTCOME_COUNT; outcome++)
        json_put_count(record, keys[outcome], pairing->outcomes[outcome]);
    json_put_count(record, "wins_by_speed", pairing->counts[PAIR_WIN][BY_SPEED]);
    json_put_count(record, "losses_by_speed", pairing->counts[PAIR_LOSS][BY_SPEED]);
    json_put_count(record, "ties_without_times", pairing->counts[PAIR_TIE][BY_LACK_OF_TIMES]);
    json_put_count(record, "passed_a", pairing->passed[SIDE_A]);
    json_put_count(record, "passed_b", pairing->passed[SIDE_B]);
    json_put_count(record, "timed", pairing->timed);
    put_estimate(record, "difference", pairing->lead);
    put_estimate(record, "pass_difference", pairing->pass_lead);
    put_estimate(record, "ratio", pairing->ratio);
    return record;
}

static void add_counts(struct listing *listing, const char *what, int64_t a, int64_t b)
{
    listing_cell(listing, STYLE_PLAIN, what);
    listing_cell(listing, STYLE_PLAIN, format_count(a).text);
    listing_cell(listing, STYLE_PLAIN, format_count(b).text);
}

static void add_difference(struct listing *listing, struct estimate share)
{
    listing_cell(listing, STYLE_PLAIN, label_of("%+.0f%%", 100 * share.value).text);
    listing_cell(listing, STYLE_PLAIN,
                 label_of("%+.0f%% to %+.0f%%", 100 * share.low, 100 * share.high).text);
}

static void add_speed_row(struct listing *listing, const struct pairing *pairing)
{
    struct estimate ratio = pairing->ratio;
    add_counts(listing,
               arena_printf(&listing->arena, "faster, of %s that both pass",
                            format_count(pairing->timed).text),
               pairing->counts[PAIR_WIN][BY_SPEED], pairing->counts[PAIR_LOSS][BY_SPEED]);
    listing_cell(listing, STYLE_PLAIN,
                 label_of("%s as fast", format_speedup(ratio.value).text).text);
    listing_cell(listing, STYLE_PLAIN,
                 isnan(ratio.low) ? "too few"
                                  : label_of("%s to %s", format_speedup(ratio.low).text,
                                             format_speedup(ratio.high).text)
                                        .text);
}

static void list_summary(struct listing *listing, const struct invocation *invocation,
                         const struct pairing *pairing)
{
    static const struct heading headings[] = {{"", .least = 16},
                                              {"A", .is_number = true},
                                              {"B", .is_number = true},
                                              {"A against B", .is_number = true, .is_name = true},
                                              {"95% interval", .is_number = true, .is_name = true},
                                              {0}};
    const int64_t *outcomes = pairing->outcomes;
    struct arena *arena = &listing->arena;
    listing->headings = headings;
    add_counts(listing,
               arena_printf(arena, "wins, of %s in common", format_count(pairing->problems).text),
               outcomes[PAIR_WIN], outcomes[PAIR_LOSS]);
    add_difference(listing, pairing->lead);
    add_counts(listing, "passes", pairing->passed[SIDE_A], pairing->passed[SIDE_B]);
    add_difference(listing, pairing->pass_lead);
    if (pairing->timed)
        add_speed_row(listing, pairing);
    listing_footnote(listing,
                     arena_printf(arena, "A is %s, and B is %s.", invocation->args.items[SIDE_A],
                                  invocation->args.items[SIDE_B]));
    listing_footnote(
        listing,
        arena_printf(arena,
                     "A: %d wins, %d losses, %d ties. Problems that only A has: %d; only B: %d.",
                     (int)outcomes[PAIR_WIN], (int)outcomes[PAIR_LOSS], (int)outcomes[PAIR_TIE],
                     (int)outcomes[PAIR_ONLY_A], (int)outcomes[PAIR_ONLY_B]));
    listing_footnote(listing, pairing->problems < FEW_RUNS ? "These are fewer than 10 problems."
                              : pairing->lead.low > 0 ? "A wins more often than chance explains."
                              : pairing->lead.high < 0
                                  ? "B wins more often than chance explains."
                                  : "Chance may explain the difference in wins.");
}

static void warn_of_doubts(const struct pairing *pairing)
{
    if (pairing->counts[PAIR_TIE][BY_LACK_OF_TIMES])
        complain("ties where both pass, but a time is missing or the GPUs or timers differ: %d",
                 (int)pairing->counts[PAIR_TIE][BY_LACK_OF_TIMES]);
    if (pairing->samples[SIDE_A] > pairing->problems ||
        pairing->samples[SIDE_B] > pairing->problems)
        complain(
            "each side's best run on a problem counts; on those in common A has %d runs, and B %d",
            (int)pairing->samples[SIDE_A], (int)pairing->samples[SIDE_B]);
    if (pairing->excused)
        complain("lost by the fault of the machine or the harness: %d; 'fault!=machine,harness' "
                 "leaves those out",
                 (int)pairing->excused);
    if (pairing->unnamed)
        complain("left out: %d runs that name no problem", (int)pairing->unnamed);
}

static enum exit_status choose_side(const struct invocation *invocation, const struct run_list *all,
                                    int side, struct run_selection *runs)
{
    struct filter filter = {0};
    struct error error;
    const char *words = invocation->args.items[side];
    enum exit_status status =
        filter_add_line(&filter, words, &error) ? EXIT_OK : complain("%s", error.message);
    if (status == EXIT_OK && !read_filter(invocation, 2, &filter))
        status = EXIT_TROUBLE;
    filter_select(&filter, all, runs);
    if (status == EXIT_OK && !runs->len) {
        complain("no run matches '%s'%s", words, all->len ? "" : "; " NO_RUNS_ADVICE);
        status = EXIT_NO;
    }
    filter_release(&filter);
    return status;
}

/* Both are in order of import. */
static void warn_of_overlap(const struct run_selection sides[2])
{
    size_t shared = 0;
    for (size_t a = 0, b = 0; a < sides[SIDE_A].len && b < sides[SIDE_B].len;) {
        int64_t left = sides[SIDE_A].items[a]->key, right = sides[SIDE_B].items[b]->key;
        shared += left == right;
        a += left <= right;
        b += right <= left;
    }
    if (shared)
        complain("runs that match both filters, and so meet themselves: %zu", shared);
}

static enum exit_status compare_sides(const struct invocation *invocation, struct listing *listing,
                                      struct run_selection sides[2], double margin)
{
    struct pairing pairing = {0};
    leave_out_kept(&sides[SIDE_A]);
    leave_out_kept(&sides[SIDE_B]);
    pairing_compute(&pairing, sides, margin);
    if (flag_given(invocation, "each"))
        list_pairs(listing, &pairing);
    else if (listing->format != LISTING_TABLE)
        listing_record(listing, summary_record(&pairing));
    else if (pairing.problems)
        list_summary(listing, invocation, &pairing);
    listing_finish(listing);
    warn_of_overlap(sides);
    warn_of_doubts(&pairing);
    enum exit_status status = pairing.problems ? EXIT_OK : EXIT_NO;
    if (!pairing.problems)
        complain("no problem was judged on both sides: A has %d, and B %d",
                 (int)pairing.outcomes[PAIR_ONLY_A], (int)pairing.outcomes[PAIR_ONLY_B]);
    pairing_release(&pairing);
    return status;
}

static enum exit_status compare(struct invocation *invocation)
{
    double margin = DEFAULT_MARGIN_PERCENT;
    struct listing listing;
    struct run_list all = {0};
    struct run_selection sides[2] = {{0}};
    if (!flag_number(invocation, "margin", 0, 1000, &margin) ||
        !listing_init(&listing, invocation, NULL) || !invocation_store(invocation))
        return EXIT_TROUBLE;
    enum exit_status status = store_list_runs(invocation->store, &all) ? EXIT_OK : EXIT_TROUBLE;
    for (int side = SIDE_A; side <= SIDE_B && status == EXIT_OK; side++)
        status = choose_side(invocation, &all, side, &sides[side]);
    if (status == EXIT_OK)
        status = compare_sides(invocation, &listing, sides, margin / 100);
    VEC_RELEASE(&sides[SIDE_A]);
    VEC_RELEASE(&sides[SIDE_B]);
    run_list_release(&all);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "FILTER_A FILTER_B [FILTER...]",
    .summary = "pair two sets of runs by problem: wins, losses and ties, with intervals",
    .details = "A problem goes to the side that passes, or if both do, to the faster. Of several "
               "runs on one\n"
               "problem, a side's best counts. Quote a filter of several words; further words "
               "apply to both.\n"
               "The status is 1 if they have no problem in common.\n\n" FILTER_HELP,
    .examples = "warpback compare sweep=baseline sweep=with-profiler\n"
                "warpback compare model:gpt model:claude level=2 --each\n"
                "warpback compare 'model:gpt sweep=a' 'model:gpt sweep=b' --latex",
    .flags = {flags, listing_flags, markup_flags, colour_flags},
    .min_args = 2,
    .max_args = ANY_NUMBER,
    .run = compare,
};
