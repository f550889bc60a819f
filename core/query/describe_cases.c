#include "core/query/describe_cases.h"

#include "core/base/units.h"

enum { BAR_CELLS = 10, EIGHTHS = 8 };

/* The three figures of a row: a race sets the rival where the reference otherwise stands. */
struct figures {
    double own_us, other_us, speedup;
};

static struct figures figures_of(const struct case_result *row)
{
    if (row->race)
        return (struct figures){row->race->time_us, row->race->rival_time_us, 1 / row->race->ratio};
    return (struct figures){row->time_us, row->ref_time_us, row->ref_time_us / row->time_us};
}

static void add_bar(struct buf *line, double share)
{
    static const char *const parts[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int eighths = share > 0 ? (int)ceil(fmin(share, 1) * BAR_CELLS * EIGHTHS) : 0;
    for (int cell = 0; cell < BAR_CELLS; cell++)
        buf_puts(line, parts[MAX(MIN(eighths - cell * EIGHTHS, EIGHTHS), 0)]);
}

struct table {
    struct description *description;
    int verdict_width;
    double longest_us; /* 0 if no case has a time */
    bool has_other;
};

static void add_row(struct table *table, const char *label, struct buf *line, enum tone tone)
{
    struct arena *arena = &table->description->arena;
    ARENA_PUSH(arena, &table->description->rows,
               (struct description_row){arena_strdup(arena, label), NULL,
                                        arena_strdup(arena, buf_cstr(line)), tone});
    buf_release(line);
}

static void add_heading(struct table *table, bool is_race)
{
    struct buf line = {0};
    buf_printf(&line, "%-*s", table->verdict_width, "VERDICT");
    if (table->longest_us)
        buf_printf(&line, " %8s %*s", "TIME", BAR_CELLS, "");
    if (table->has_other)
        buf_printf(&line, " %9s %7s", is_race ? "RIVAL" : "REFERENCE", "SPEEDUP");
    buf_puts(&line, "  NAME");
    add_row(table, "", &line, TONE_FAINT);
}

static enum tone tone_of_case(const struct case_result *row)
{
    if (row->verdict != VERDICT_CORRECT)
        return tone_of(row->verdict);
    if (!row->race || !row->race->winner)
        return TONE_PLAIN;
    return row->race->ratio < 1 ? TONE_GOOD : TONE_WARNING;
}

static void add_case(struct table *table, const struct case_result *row)
{
    struct figures figures = figures_of(row);
    struct buf line = {0}, label = {0};
    buf_printf(&line, "%-*.*s", table->verdict_width, STR_ARG(str_of(verdict_names[row->verdict])));
    if (table->longest_us) {
        buf_printf(&line, " %8s ", format_time(figures.own_us).text);
        add_bar(&line, figures.own_us / table->longest_us);
    }
    if (table->has_other)
        buf_printf(&line, " %9s %7s", format_time(figures.other_us).text,
                   row->race && !row->race->winner ? "tie" : format_speedup(figures.speedup).text);
    buf_printf(&line, "  %.*s", STR_ARG(str_of(row->name)));
    buf_printf(&label, "case %lld", (long long)row->number);
    add_row(table, buf_cstr(&label), &line, tone_of_case(row));
    buf_release(&label);
}

void describe_cases(struct description *description, const struct replay_result *result)
{
    struct table table = {description, .verdict_width = (int)sizeof "VERDICT" - 1};
    VEC_EACH (row, &result->cases) {
        struct figures figures = figures_of(row);
        table.verdict_width =
            MAX(table.verdict_width, (int)str_of(verdict_names[row->verdict]).len);
        table.longest_us = fmax(table.longest_us, figures.own_us);
        table.has_other |= isfinite(figures.other_us);
    }
    add_heading(&table, result->race);
    VEC_EACH (row, &result->cases)
        add_case(&table, row);
}
