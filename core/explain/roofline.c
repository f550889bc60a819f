#include "core/explain/roofline.h"

#include "core/explain/figures.h"

enum { COLUMNS = 60, ROWS = 8, AXIS_COLUMN = 7, LEGEND_COLUMN = 14, MOST_DECADES = 12 };

static const char *const marks[MOST_ROOFLINE_POINTS] = {"●", "◆", "○"};

/* In powers of ten. */
struct spot {
    double intensity, gflops; /* NAN if it cannot be drawn */
    double top, bandwidth;    /* its roofs */
};

struct span_of_decades {
    double low, high;
};

struct plot {
    struct span_of_decades x, y;
    struct sheet_span cells[ROWS][COLUMNS];
};

static struct spot spot_of(const struct counters *counters)
{
    if (!counters)
        return (struct spot){NAN, NAN, NAN, NAN};
    double flops = counters->values[COUNTER_FLOPS];
    struct spot spot = {log10(flops / counters->values[COUNTER_DRAM_BYTES]),
                        log10(flops / counters->values[COUNTER_TIME] / 1e3),
                        log10(counters->peak_gflops), log10(counters->peak_gbs)};
    bool fits = fabs(spot.intensity) < MOST_DECADES && fabs(spot.gflops) < MOST_DECADES &&
                fabs(spot.top) < MOST_DECADES && fabs(spot.bandwidth) < MOST_DECADES;
    return fits ? spot : spot_of(NULL);
}

static double roof_at(const struct spot *spot, double intensity)
{
    return fmin(spot->top, spot->bandwidth + intensity);
}

static int cell_of(double value, struct span_of_decades span, int cells)
{
    return (int)lround((value - span.low) / (span.high - span.low) * (cells - 1));
}

static void fit(struct plot *plot, const struct spot *spots)
{
    plot->x = plot->y = (struct span_of_decades){NAN, NAN};
    for (const struct spot *spot = spots; spot < spots + MOST_ROOFLINE_POINTS; spot++) {
        double ridge = spot->top - spot->bandwidth;
        plot->x.low = fmin(plot->x.low, floor(fmin(spot->intensity - 0.2, ridge - 1)));
        plot->x.high = fmax(plot->x.high, ceil(fmax(spot->intensity + 0.2, ridge + 0.5)));
        plot->y.low = fmin(plot->y.low, floor(fmin(spot->gflops, spot->top - 1)));
        plot->y.high = fmax(plot->y.high, fmax(spot->top, spot->gflops));
    }
}

static void draw_roof(struct plot *plot, const struct spot *spot)
{
    for (int column = 0; column < COLUMNS; column++) {
        double intensity = plot->x.low + (plot->x.high - plot->x.low) * column / (COLUMNS - 1);
        double roof = roof_at(spot, intensity);
        int row = cell_of(roof, plot->y, ROWS);
        if (row >= 0 && row < ROWS)
            plot->cells[row][column] =
                (struct sheet_span){roof < spot->top ? "·" : "─", .tone = TONE_NAME};
    }
}

/* One whose cell is taken stands next to it. */
static void draw_point(struct plot *plot, const struct spot *spot, struct sheet_span mark)
{
    struct sheet_span *row = plot->cells[cell_of(spot->gflops, plot->y, ROWS)];
    int column = cell_of(spot->intensity, plot->x, COLUMNS);
    while (row[column].text && row[column].tone != TONE_NAME && column + 1 < COLUMNS)
        column++;
    row[column] = mark;
}

static struct label format_rate_of_work(double gflops)
{
    if (gflops >= 999.5e3)
        return label_of("%.3g P", gflops / 1e6);
    return gflops < 999.5 ? label_of("%.3g G", gflops) : label_of("%.3g T", gflops / 1e3);
}

static void add_plot(struct sheet *sheet, const struct plot *plot)
{
    for (int row = ROWS; row-- > 0;) {
        bool is_labelled = !row || row == ROWS - 1;
        sheet_line(sheet);
        sheet_add_right(
            sheet, AXIS_COLUMN, TONE_FAINT,
            is_labelled ? format_rate_of_work(pow(10, row ? plot->y.high : plot->y.low)).text : "");
        sheet_add(sheet, TONE_FAINT, " │");
        int blanks = 0;
        for (const struct sheet_span *cell = plot->cells[row]; cell < plot->cells[row] + COLUMNS;
             cell++) {
            if (cell->text)
                sheet_add(sheet, cell->tone, "%*s%s", blanks, "", cell->text);
            blanks = cell->text ? 0 : blanks + 1;
        }
    }
    sheet_line(sheet);
    int step = 1 + (int)(plot->x.high - plot->x.low) / 8;
    for (int decade = (int)plot->x.low; decade <= (int)plot->x.high; decade += step)
        sheet_add_right(sheet, AXIS_COLUMN + 3 + cell_of(decade, plot->x, COLUMNS), TONE_FAINT,
                        arena_printf(&sheet->arena, "%g", pow(10, decade)));
}

static void add_legend(struct sheet *sheet, const struct roofline_point *point, const char *mark,
                       const struct spot *spot)
{
    sheet_line(sheet);
    sheet_add(sheet, point->tone, "%s %s", isnan(spot->gflops) ? " " : mark, point->name);
    sheet_tab(sheet, LEGEND_COLUMN);
    if (isnan(spot->gflops)) {
        sheet_add(sheet, TONE_FAINT, "not drawn: it %s",
                  point->counters->values[COUNTER_FLOPS] == 0 ? "does no floating-point arithmetic"
                                                              : "lacks a counter for that");
        return;
    }
    double roof = roof_at(spot, spot->intensity);
    sheet_add(sheet, TONE_PLAIN, "%sFLOP/s at %.3g FLOP/B: %s of the %s roof",
              format_rate_of_work(pow(10, spot->gflops)).text, pow(10, spot->intensity),
              format_counter(COUNTER_COMPUTE, 100 * pow(10, spot->gflops - roof)).text,
              roof < spot->top ? "DRAM" : "compute");
}

void sheet_add_roofline(struct sheet *sheet,
                        const struct roofline_point points[MOST_ROOFLINE_POINTS])
{
    struct spot spots[MOST_ROOFLINE_POINTS];
    struct plot plot = {0};
    bool has_counters = false;
    for (int i = 0; i < MOST_ROOFLINE_POINTS; i++) {
        spots[i] = spot_of(points[i].counters);
        has_counters |= points[i].counters != NULL;
    }
    if (!has_counters)
        return;
    sheet_heading(sheet, "roofline");
    fit(&plot, spots);
    if (!isnan(plot.y.low)) {
        sheet_add(sheet, TONE_FAINT, "  FLOP/s against FLOPs for each byte of DRAM traffic");
        for (int i = 0; i < MOST_ROOFLINE_POINTS; i++)
            if (!isnan(spots[i].gflops))
                draw_roof(&plot, &spots[i]);
        for (int i = 0; i < MOST_ROOFLINE_POINTS; i++)
            if (!isnan(spots[i].gflops))
                draw_point(&plot, &spots[i], (struct sheet_span){marks[i], .tone = points[i].tone});
        add_plot(sheet, &plot);
    }
    for (int i = 0; i < MOST_ROOFLINE_POINTS; i++)
        if (points[i].counters)
            add_legend(sheet, &points[i], marks[i], &spots[i]);
}
