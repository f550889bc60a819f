#include "cli/report/report.h"

#include <ctype.h>
#include <string.h>

#include "core/base/units.h"
#include "core/base/words.h"

enum { MOST_COLUMNS = VERDICT_COUNT + 4 };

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

static const char *percent(struct listing *listing, double share)
{
    return isnan(share) ? "-" : arena_printf(&listing->arena, "%.0f%%", 100 * share);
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
            percent(listing, (double)audit->agreements[each] / (double)audit->entries.len));
        listing_cell(listing, STYLE_FAINT, agreement_meanings[each]);
    }
}

static struct heading *new_headings(struct listing *listing)
{
    struct heading *headings = arena_alloc(&listing->arena, MOST_COLUMNS * sizeof *headings);
    listing->headings = headings;
    return headings;
}

static const char *in_capitals(struct listing *listing, const char *word)
{
    size_t len = strlen(word);
    char *copy = arena_alloc(&listing->arena, len + 1);
    for (size_t i = 0; i < len; i++)
        copy[i] = (char)toupper((unsigned char)word[i]);
    return copy;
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
    struct heading *heading = new_headings(listing);
    *heading++ = (struct heading){.title = "LOGGED"};
    for (int here = 0; here < VERDICT_COUNT; here++) {
        for (int logged = 0; logged < VERDICT_COUNT; logged++) {
            rows[logged] += audit->verdicts[logged][here];
            columns[here] += audit->verdicts[logged][here];
        }
        if (columns[here])
            *heading++ = (struct heading){.title = in_capitals(listing, verdict_names[here]),
                                          .is_number = true};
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

static void add_change(struct listing *listing, const char *before, const char *after)
{
    listing_cell(listing, STYLE_PLAIN, arena_printf(&listing->arena, "%s -> %s", before, after));
}

static void add_group(struct listing *listing, const struct audit_group *group, const char *name,
                      enum style style)
{
    const struct audit_rates *before = &group->before, *after = &group->after;
    listing_cell(listing, style, name);
    listing_cell(listing, STYLE_PLAIN,
                 arena_printf(&listing->arena, "%s/%s", format_count(group->compared).text,
                              format_count(group->kernels).text));
    add_change(listing, percent(listing, before->pass_rate), percent(listing, after->pass_rate));
    add_change(listing, percent(listing, before->fast_p), percent(listing, after->fast_p));
    add_change(listing, format_speedup(before->median_speedup).text,
               format_speedup(after->median_speedup).text);
}

static void fill_rates(struct listing *listing, const struct audit *audit)
{
    struct heading *headings = new_headings(listing);
    headings[0] =
        (struct heading){.title = in_capitals(listing, audit->options.by->name), .least = 12};
    headings[1] = (struct heading){.title = "JUDGED", .is_number = true};
    headings[2] = (struct heading){.title = "PASS RATE", .is_number = true};
    headings[3] = (struct heading){
        .title = arena_printf(&listing->arena, "FAST_%g", audit->options.p), .is_number = true};
    headings[4] = (struct heading){.title = "MEDIAN SPEEDUP", .is_number = true, .spare = 1};
    if (!audit->total.compared)
        return;
    VEC_EACH (group, &audit->groups)
        add_group(listing, group, group->name, STYLE_NAME);
    if (audit->groups.len > 1)
        add_group(listing, &audit->total, "all", STYLE_HEADING);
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
