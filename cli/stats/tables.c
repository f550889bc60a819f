#include "cli/stats/tables.h"

#include <string.h>

#include "core/base/display.h"
#include "core/model/totals.h"

struct group_span {
    const struct group_stats *items;
    size_t len;
};

/* The total stands in where there are no fields. */
static struct group_span groups_of(const struct study *study)
{
    return study->by.len ? (struct group_span){study->stats.groups.items, study->stats.groups.len}
                         : (struct group_span){&study->stats.total, 1};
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

static void add_rates_row(struct listing *listing, const struct study *study,
                          const struct group_stats *group)
{
    const struct rates *rates = &group->rates;
    int64_t tokens = group->tokens_in;
    add_count(&tokens, group->tokens_out);
    add_group_cells(listing, &study->by, group == &study->stats.total ? NULL : &group->group);
    listing_cell(listing, STYLE_PLAIN, format_count((int64_t)group->group.runs.len).text);
    listing_cell(listing, STYLE_PLAIN,
                 !rates->judged ? NULL
                                : label_of("%s/%s", format_count(rates->passed).text,
                                           format_count(rates->judged).text)
                                      .text);
    add_rate_cell(listing, pass_rate_label(rates).text);
    listing_cell(listing, STYLE_PLAIN,
                 rates_are_partial(&study->stats.total.rates)
                     ? format_count((int64_t)rates->speedups.len).text
                     : NULL);
    VEC_EACH (p, &study->thresholds)
        add_rate_cell(listing, fast_p_label(rates, *p).text);
    add_rate_cell(listing, median_speedup_label(rates).text);
    listing_cell(listing, STYLE_PLAIN, format_duration(group->wall_s).text);
    listing_cell(listing, STYLE_PLAIN, format_short_count(tokens).text);
    listing_cell(listing, STYLE_PLAIN, listing->markup ? NULL : faults_of(listing, group));
}

static void add_rates_headings(struct listing *listing, const struct study *study)
{
    add_group_headings(listing, &study->by);
    listing_heading(listing, (struct heading){"RUNS", .is_number = true});
    listing_heading(listing, (struct heading){"PASSED", .is_number = true, .spare = 1});
    listing_heading(listing, (struct heading){"RATE", .is_number = true});
    listing_heading(listing, (struct heading){"TIMED", .is_number = true, .is_optional = true});
    VEC_EACH (p, &study->thresholds)
        listing_heading(listing, (struct heading){arena_printf(&listing->arena, "FAST_%g", *p),
                                                  .is_number = true});
    listing_heading(listing, (struct heading){"MEDIAN", .is_number = true});
    listing_heading(listing,
                    (struct heading){"WALL", .is_number = true, .spare = 2, .is_optional = true});
    listing_heading(listing,
                    (struct heading){"TOKENS", .is_number = true, .spare = 3, .is_optional = true});
    listing_heading(listing, (struct heading){"FAULTS", .least = 10, .is_optional = true});
}

static json_t *rates_record(struct listing *listing, const struct study *study,
                            const struct group_stats *group, double p)
{
    const struct rates *rates = &group->rates;
    json_t *record = group_record(&study->by, &group->group);
    json_put_count(record, "runs", (int64_t)group->group.runs.len);
    json_put_count(record, "judged", rates->judged);
    json_put_count(record, "passed", rates->passed);
    json_put_count(record, "disagree", group->disagree);
    json_put_count(record, "timed", (int64_t)rates->speedups.len);
    json_put_number(record, "pass_rate", pass_rate(rates));
    json_put_number(record, "p", p);
    json_put_number(record, "fast_p", fast_p(rates, p));
    json_put_number(record, "median_speedup", median_speedup(rates));
    json_put_number(record, "wall_s", group->wall_s);
    json_put_number(record, "model_s", group->model_s);
    json_put_number(record, "tools_s", group->tools_s);
    json_put_count(record, "tokens_in", group->tokens_in);
    json_put_count(record, "tokens_out", group->tokens_out);
    json_put_count(record, "faults_model", group->faults[FAULT_MODEL]);
    json_put_count(record, "faults_machine", group->faults[FAULT_MACHINE]);
    json_put_count(record, "faults_harness", group->faults[FAULT_HARNESS]);
    json_put_count(record, "faults_undecided", group->faults[FAULT_UNDECIDED]);
    json_put_string(record, "caveat", rates_caveat(rates, &listing->arena));
    return record;
}

void list_rates(struct listing *listing, const struct study *study)
{
    struct group_span groups = groups_of(study);
    if (listing->format != LISTING_TABLE) {
        VEC_EACH (group, &groups)
            VEC_EACH (p, &study->thresholds)
                listing_record(listing, rates_record(listing, study, group, *p));
        return;
    }
    add_rates_headings(listing, study);
    VEC_EACH (group, &groups)
        add_rates_row(listing, study, group);
    if (groups.len > 1)
        add_rates_row(listing, study, &study->stats.total);
}

static void add_column_for(struct listing *listing, const struct study *study,
                           const struct group_stats *group, bool is_number)
{
    listing_heading(listing, (struct heading){group_title(listing, &study->by, &group->group),
                                              .is_number = is_number, .least = 8, .is_name = true});
}

/* On a terminal each share has a bar, so that a column is its group's curve, lying on its side. */
static void add_curve_cell(struct listing *listing, const struct rates *rates, double p,
                           double highest)
{
    enum { BAR_CELLS = 16, LABEL_CELLS = 6 };
    struct label label = fast_p_label(rates, p);
    struct buf cell = {0};
    if (!listing->markup)
        buf_printf(&cell, "%*s", LABEL_CELLS - (int)display_width(str_of(label.text)), "");
    buf_puts(&cell, label.text);
    int halves = !listing->markup && fast_p(rates, p) > 0
                     ? (int)ceil(fast_p(rates, p) / highest * 2 * BAR_CELLS)
                     : 0;
    for (int i = 0; i < halves; i += 2)
        buf_printf(&cell, "%s%s", i ? "" : " ", halves - i > 1 ? "█" : "▌");
    add_rate_cell(listing, cell.data);
    buf_release(&cell);
}

void list_curve(struct listing *listing, const struct study *study)
{
    struct group_span groups = groups_of(study);
    double highest = 0;
    if (listing->format != LISTING_TABLE) {
        list_rates(listing, study);
        return;
    }
    listing_heading(listing, (struct heading){"p", .is_number = true, .is_name = true});
    VEC_EACH (group, &groups) {
        add_column_for(listing, study, group, listing->markup);
        highest = fmax(highest, fast_p(&group->rates, 0));
    }
    VEC_EACH (p, &study->thresholds) {
        listing_cell(listing, STYLE_NAME, label_of("%g", *p).text);
        VEC_EACH (group, &groups)
            add_curve_cell(listing, &group->rates, *p, highest);
    }
}

static void list_failure_records(struct listing *listing, const struct study *study,
                                 const struct group_stats *group)
{
    struct cause_counts counts = count_causes(&group->group.runs, &listing->arena);
    VEC_EACH (count, &counts) {
        json_t *record = group_record(&study->by, &group->group);
        json_put_string(record, "cause", count->cause);
        json_put_string(record, "fault", fault_names[count->fault]);
        json_put_count(record, "runs", count->runs);
        json_put_count(record, "judged", group->rates.judged);
        json_put_number(record, "share", (double)count->runs / (double)group->rates.judged);
        listing_record(listing, record);
    }
}

static int64_t runs_with(const struct cause_counts *counts, const struct cause_count *cause)
{
    VEC_EACH (count, counts)
        if (count->fault == cause->fault && strcmp(count->cause, cause->cause) == 0)
            return count->runs;
    return 0;
}

static void add_failure_totals(struct listing *listing, struct group_span columns, bool of_judged)
{
    listing_cell(listing, of_judged ? STYLE_PLAIN : STYLE_HEADING,
                 of_judged ? "of runs judged" : "failed");
    listing_cell(listing, STYLE_PLAIN, "");
    VEC_EACH (group, &columns)
        listing_cell(
            listing, STYLE_PLAIN,
            format_count(group->rates.judged - (of_judged ? 0 : group->rates.passed)).text);
}

void list_failures(struct listing *listing, const struct study *study)
{
    struct group_span groups = groups_of(study);
    struct cause_counts all = count_causes(&study->stats.total.group.runs, &listing->arena);
    if (!all.len)
        complain("none of these runs failed");
    if (listing->format != LISTING_TABLE || !all.len) {
        VEC_EACH (group, &groups)
            list_failure_records(listing, study, group);
        return;
    }
    struct cause_counts *counts = arena_alloc(&listing->arena, groups.len * sizeof *counts);
    listing_heading(listing, (struct heading){"CAUSE", .least = 16});
    listing_heading(listing, (struct heading){"FAULT", .least = 9});
    for (size_t i = 0; i < groups.len; i++) {
        add_column_for(listing, study, &groups.items[i], true);
        counts[i] = count_causes(&groups.items[i].group.runs, &listing->arena);
    }
    VEC_EACH (cause, &all) {
        listing_cell(listing, STYLE_NAME, cause->cause);
        listing_cell(listing, STYLE_PLAIN, fault_names[cause->fault]);
        for (size_t i = 0; i < groups.len; i++) {
            int64_t runs = runs_with(&counts[i], cause);
            listing_cell(listing, runs ? STYLE_PLAIN : STYLE_FAINT, format_count(runs).text);
        }
    }
    add_failure_totals(listing, groups, false);
    add_failure_totals(listing, groups, true);
}
