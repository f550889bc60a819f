/* Logged against replayed speedups, in characters. */
#include "cli/report/report.h"

enum { ROWS = 17, COLUMNS = 3 * (ROWS - 1) + 1, MARGIN = 10 };

struct plot_cell {
    size_t points;
    bool is_disputed;
};

static int cell_of(struct audit_axis axis, double speedup, int cells)
{
    return (int)lround(audit_axis_position(axis, speedup) * (cells - 1));
}

static void print_spot(struct output *out, struct plot_cell spot, bool on_diagonal)
{
    const char *mark = spot.points > 9 ? "@" : spot.points > 1 ? "O" : "o";
    if (spot.points)
        output_str(out, spot.is_disputed ? STYLE_WARNING : STYLE_GOOD, str_of(mark));
    else
        output_str(out, STYLE_FAINT, str_of(on_diagonal ? "." : " "));
}

static void print_row(struct output *out, struct audit_axis axis, const struct plot_cell *spots,
                      int row)
{
    int diagonal = row * (COLUMNS - 1) / (ROWS - 1), last = diagonal;
    double tick = row == 0                        ? axis.low
                  : row == ROWS - 1               ? axis.high
                  : row == cell_of(axis, 1, ROWS) ? 1
                                                  : NAN;
    if (isnan(tick))
        output_printf(out, STYLE_FAINT, "%*s", MARGIN, "|");
    else
        output_printf(out, STYLE_FAINT, "%*s +", MARGIN - 2, audit_axis_label(tick).text);
    for (int column = diagonal; column < COLUMNS; column++)
        if (spots[column].points)
            last = column;
    for (int column = 0; column <= last; column++)
        print_spot(out, spots[column], column == diagonal);
    output_newline(out);
}

static void print_axis(struct output *out, struct audit_axis axis)
{
    int one = cell_of(axis, 1, COLUMNS);
    output_pad(out, MARGIN);
    for (int column = 0; column < COLUMNS; column++)
        output_str(out, STYLE_FAINT,
                   str_of(!column || column == one || column == COLUMNS - 1 ? "+" : "-"));
    output_newline(out);
    output_printf(out, STYLE_FAINT, "%*s%*s%*s%s  logged", MARGIN + 1,
                  audit_axis_label(axis.low).text, one + 1, "1x", COLUMNS - one - 3, "",
                  audit_axis_label(axis.high).text);
    output_newline(out);
}

void report_print_plot(struct output *out, const struct audit *audit)
{
    struct audit_axis axis = audit_axis(audit);
    struct plot_cell spots[ROWS][COLUMNS] = {0};
    VEC_EACH (entry, &audit->entries) {
        if (!audit_entry_is_plotted(entry))
            continue;
        struct plot_cell *spot = &spots[cell_of(axis, entry->speedup, ROWS)]
                                       [cell_of(axis, entry->logged_speedup, COLUMNS)];
        spot->points++;
        spot->is_disputed |= agreement_is_dispute(entry->agreement);
    }
    output_str(
        out, STYLE_FAINT,
        str_of("replayed    o one, O several, @ ten or more; under the dots: less than logged"));
    output_newline(out);
    for (int row = ROWS - 1; row >= 0; row--)
        print_row(out, axis, spots[row], row);
    print_axis(out, axis);
}
