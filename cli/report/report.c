#include "cli/report/report.h"

#include "cli/stats/groups.h"
#include "core/base/units.h"
#include "core/base/words.h"

const char *const report_titles[TABLE_COUNT] = {
    [TABLE_AGREEMENTS] = "The logs' claims",
    [TABLE_VERDICTS] = "Logged verdicts (rows) against replayed ones",
    [TABLE_CAUSES] = "Causes",
    [TABLE_RATES] = "As logged -> as replayed, over the kernels that both judged",
    [TABLE_KERNELS] = "Kernels in dispute, warned of, or not correct",
};

static enum style agreement_style(enum agreement agreement)
{
    return agreement == AGREEMENT_REFUTED     ? STYLE_BAD
           : agreement_is_dispute(agreement)  ? STYLE_WARNING
           : agreement == AGREEMENT_CONFIRMED ? STYLE_GOOD
                                              : STYLE_PLAIN;
}

static void add_agreement(struct listing *listing, enum agreement agreement)
{
    listing_cell(listing, agreement_style(agreement), agreement_names[agreement]);
}

static void fill_agreements(struct listing *listing, const struct audit *audit)
{
    static const struct heading headings[] = {{.title = "AGREEMENT"},
                                              {.title = "KERNELS", .is_number = true},
                                              {.title = "SHARE", .is_number = true},
                                              {.title = "MEANING", .least = 10},
                                              {0}};
    listing->headings = headings;
    for (enum agreement each = 0; each < AGREEMENT_COUNT; each++) {
        if (!audit->agreements[each])
            continue;
        add_agreement(listing, each);
        listing_cell(listing, STYLE_PLAIN, format_count(audit->agreements[each]).text);
        listing_cell(
            listing, STYLE_PLAIN,
            format_share((double)audit->agreements[each] / (double)audit->entries.len).text);
        listing_cell(listing, STYLE_FAINT, agreement_meanings[each]);
    }
}

static enum style cell_style(enum verdict logged, enum verdict replayed)
{
    if (logged == VERDICT_CORRECT && verdict_is_failure(replayed))
        return STYLE_BAD;
    if (replayed != VERDICT_CORRECT)
        return STYLE_PLAIN;
    return verdict_is_failure(logged) ? STYLE_WARNING : STYLE_GOOD;
}

static void fill_verdicts(struct listing *listing, const struct audit *audit)
{
    int64_t rows[VERDICT_COUNT] = {0}, columns[VERDICT_COUNT] = {0};
    listing_heading(listing, (struct heading){.title = "LOGGED"});
    for (int here = 0; here < VERDICT_COUNT; here++) {
        for (int logged = 0; logged < VERDICT_COUNT; logged++) {
            rows[logged] += audit->verdicts[logged][here];
            columns[here] += audit->verdicts[logged][here];
        }
        if (columns[here])
            listing_heading(listing, (struct heading){listing_title(listing, verdict_names[here]),
                                                      .is_number = true});
    }
    for (enum verdict logged = 0; logged < VERDICT_COUNT; logged++) {
        if (!rows[logged])
            continue;
        listing_cell(listing, STYLE_PLAIN, verdict_names[logged]);
        for (enum verdict here = 0; here < VERDICT_COUNT; here++) {
            int64_t count = audit->verdicts[logged][here];
            if (columns[here])
                listing_cell(listing, count ? cell_style(logged, here) : STYLE_FAINT,
                             format_count(count).text);
        }
    }
}

static void fill_causes(struct listing *listing, const struct audit *audit)
{
    static const struct heading headings[] = {{.title = "AGREEMENT"},
                                              {.title = "KERNELS", .is_number = true},
                                              {.title = "CAUSE", .least = 16},
                                              {.title = "FOR EXAMPLE", .spare = 1},
                                              {0}};
    listing->headings = headings;
    VEC_EACH (cause, &audit->causes) {
        add_agreement(listing, cause->agreement);
        listing_cell(listing, STYLE_PLAIN, format_count((int64_t)cause->count).text);
        listing_cell(listing, STYLE_PLAIN, cause->cause);
        listing_cell(listing, STYLE_NAME, audit->entries.items[cause->first].address);
    }
}

static void add_change(struct listing *listing, struct label before, struct label after)
{
    add_rate_cell(listing, label_of("%s -> %s", before.text, after.text).text);
}

static void add_group(struct listing *listing, const struct audit *audit,
                      const struct audit_group *group)
{
    const struct rates *before = &group->before, *after = &group->after;
    add_group_cells(listing, &audit->options.by, group == &audit->total ? NULL : &group->group);
    listing_cell(
        listing, STYLE_PLAIN,
        label_of("%s/%s", format_count(after->judged).text, format_count(group->kernels).text)
            .text);
    add_change(listing, pass_rate_label(before), pass_rate_label(after));
    VEC_EACH (p, &audit->options.thresholds)
        add_change(listing, fast_p_label(before, *p), fast_p_label(after, *p));
    add_change(listing, median_speedup_label(before), median_speedup_label(after));
}

static void fill_rates(struct listing *listing, const struct audit *audit)
{
    add_group_headings(listing, &audit->options.by);
    listing_heading(listing, (struct heading){"JUDGED", .is_number = true});
    listing_heading(listing, (struct heading){"PASS RATE", .is_number = true});
    VEC_EACH (p, &audit->options.thresholds)
        listing_heading(listing, (struct heading){arena_printf(&listing->arena, "FAST_%g", *p),
                                                  .is_number = true});
    listing_heading(listing, (struct heading){"MEDIAN SPEEDUP", .is_number = true, .spare = 1});
    if (!audit->total.after.judged)
        return;
    VEC_EACH (group, &audit->groups)
        add_group(listing, audit, group);
    if (audit->groups.len > 1)
        add_group(listing, audit, &audit->total);
}

static void fill_kernels(struct listing *listing, const struct audit *audit)
{
    static const struct heading headings[] = {{.title = "ADDRESS"},
                                              {.title = "PROBLEM", .least = 14},
                                              {.title = "AGREEMENT"},
                                              {.title = "REPLAYED", .spare = 2},
                                              {.title = "TIME", .is_number = true, .spare = 3},
                                              {.title = "CAUSE", .least = 24},
                                              {.title = "DETAIL", .least = 24, .spare = 1},
                                              {0}};
    listing->headings = headings;
    VEC_EACH (cause, &audit->causes) {
        for (size_t i = 0; i < cause->count; i++) {
            const struct audit_entry *entry = &audit->entries.items[cause->first + i];
            listing_cell(listing, STYLE_NAME, entry->address);
            listing_cell(listing, STYLE_PLAIN, run_title(entry->run));
            add_agreement(listing, entry->agreement);
            listing_cell(listing, verdict_style(entry->verdict), verdict_names[entry->verdict]);
            listing_cell(listing, STYLE_PLAIN, format_time(entry->time_us).text);
            listing_cell(listing, STYLE_PLAIN, entry->cause);
            listing_cell(listing, STYLE_FAINT, entry->detail);
        }
    }
}

void report_fill(struct listing *listing, const struct audit *audit, enum report_table table)
{
    static void (*const fillers[TABLE_COUNT])(struct listing *, const struct audit *) = {
        [TABLE_AGREEMENTS] = fill_agreements, [TABLE_VERDICTS] = fill_verdicts,
        [TABLE_CAUSES] = fill_causes,         [TABLE_RATES] = fill_rates,
        [TABLE_KERNELS] = fill_kernels,
    };
    fillers[table](listing, audit);
}

void report_headline(struct buf *out, const struct audit *audit)
{
    const int64_t *counts = audit->agreements;
    int64_t total = (int64_t)audit->entries.len,
            held = counts[AGREEMENT_CONFIRMED] + counts[AGREEMENT_OVERSTATED],
            tested = held + counts[AGREEMENT_REFUTED];
    buf_printf(out, "Replayed: %s of %s %s.",
               format_count(total - counts[AGREEMENT_NOT_REPLAYED]).text, format_count(total).text,
               audit->options.every_version ? "kernel versions" : "final kernels");
    if (tested)
        buf_printf(out, " Logged passes that hold: %s of %s.", format_count(held).text,
                   format_count(tested).text);
    if (counts[AGREEMENT_EXCUSED])
        buf_printf(out, " Failures that are not the kernel's: %s.",
                   format_count(counts[AGREEMENT_EXCUSED]).text);
}

static void note_name(struct words *names, const char *name)
{
    if (name && !words_contain(names, name))
        words_add(names, name);
}

static void add_names(struct buf *out, const char *lead, struct words *names)
{
    for (size_t i = 0; i < names->len; i++)
        buf_printf(out, "%s%s", i ? ", " : lead, names->items[i]);
    words_release(names);
}

void report_conditions(struct buf *out, const struct audit *audit)
{
    struct words devices = {0}, profiles = {0};
    VEC_EACH (entry, &audit->entries) {
        if (entry->agreement >= AGREEMENT_UNJUDGED)
            continue;
        note_name(&devices, entry->gpu ? entry->gpu : "the CPU");
        note_name(&profiles, entry->profile);
    }
    add_names(out, "Run on ", &devices);
    add_names(out, "; rules: ", &profiles);
}
