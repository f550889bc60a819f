/* The audit as a page. All text goes through add_text, and none into an attribute. */
#include "cli/report/report.h"

#include <string.h>

#include "core/base/display.h"

enum { PLOT_SIZE = 460, PLOT_LEFT = 70, PLOT_TOP = 12, PLOT_MARGIN = 48, MOST_TICKS = 8 };

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>warpback audit</title>\n<style>\n"
    ":root { color-scheme: light dark; --good: #1a7f4b; --bad: #c62828; --warning: #a86400;"
    " --faint: #6b7280; --rule: #dde1e6 }\n"
    "@media (prefers-color-scheme: dark) { :root { --good: #58c98b; --bad: #ff7b72;"
    " --warning: #e8b04a; --faint: #9aa3ad; --rule: #363b42 } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto;"
    " padding: 0 1rem }\n"
    "h1 { margin-bottom: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .4rem }\n"
    "section { overflow-x: auto } table { border-collapse: collapse }\n"
    "th, td { text-align: left; vertical-align: top; padding: .25rem 1.2rem .25rem 0;"
    " border-bottom: 1px solid var(--rule); white-space: nowrap }\n"
    "th { font-size: .75rem; color: var(--faint) }\n"
    ".wraps { white-space: normal; overflow-wrap: anywhere; min-width: 12rem }\n"
    ".number { text-align: right; font-variant-numeric: tabular-nums }\n"
    ".name { font-family: ui-monospace, monospace; font-size: .9em } .heading { font-weight: 600 "
    "}\n"
    ".good { color: var(--good) } .bad { color: var(--bad) } .warning { color: var(--warning) }\n"
    ".faint { color: var(--faint) }\n"
    "svg { max-width: 100%; height: auto } svg text { fill: var(--faint); font-size: 12px }\n"
    "line { stroke: var(--rule) } line.even { stroke: var(--faint); stroke-dasharray: 4 4 }\n"
    "circle { fill: currentColor; opacity: .65 } circle:hover { opacity: 1; r: 7px }\n"
    "</style>\n</head>\n<body>\n<h1>warpback audit</h1>\n";

static void add_text(struct buf *out, const char *text)
{
    struct buf shown = {0};
    display_line(&shown, str_of(text), SIZE_MAX);
    for (const char *c = buf_cstr(&shown); *c; c++) {
        if (strchr("<>&\"'", *c))
            buf_printf(out, "&#%d;", *c);
        else
            buf_putc(out, *c);
    }
    buf_release(&shown);
}

static void add_cell(struct buf *out, const char *tag, const struct heading *heading,
                     struct listing_cell cell)
{
    static const char *const classes[STYLE_COUNT] = {
        [STYLE_HEADING] = "heading", [STYLE_FAINT] = "faint", [STYLE_NAME] = "name",
        [STYLE_GOOD] = "good",       [STYLE_BAD] = "bad",     [STYLE_WARNING] = "warning"};
    buf_printf(out, "<%s class=\"%s%s\">", tag,
               heading->is_number ? "number "
               : heading->least   ? "wraps "
                                  : "",
               classes[cell.style] ? classes[cell.style] : "");
    add_text(out, cell.text);
    buf_printf(out, "</%s>", tag);
}

static void add_table(struct buf *out, const struct audit *audit, enum report_table table)
{
    struct listing listing = {0};
    report_fill(&listing, audit, table);
    const struct heading *heading = listing.headings;
    if (listing.cells.len) {
        buf_puts(out, "<section>\n<h2>");
        add_text(out, report_titles[table]);
        buf_puts(out, "</h2>\n<table>\n<tr>");
        for (; heading->title; heading++)
            add_cell(out, "th", heading, (struct listing_cell){heading->title, STYLE_PLAIN});
        VEC_EACH (cell, &listing.cells) {
            if (!heading->title) {
                heading = listing.headings;
                buf_puts(out, "</tr>\n<tr>");
            }
            add_cell(out, "td", heading++, *cell);
        }
        buf_puts(out, "</tr>\n</table>\n");
        VEC_EACH (footnote, &listing.footnotes) {
            buf_puts(out, "<p class=\"faint\">");
            add_text(out, *footnote);
            buf_puts(out, "</p>\n");
        }
        buf_puts(out, "</section>\n");
    }
    VEC_RELEASE(&listing.cells);
    arena_release(&listing.arena);
}

static double x_of(struct audit_axis axis, double speedup)
{
    return PLOT_LEFT + PLOT_SIZE * audit_axis_position(axis, speedup);
}

static double y_of(struct audit_axis axis, double speedup)
{
    return PLOT_TOP + PLOT_SIZE * (1 - audit_axis_position(axis, speedup));
}

static void add_line(struct buf *out, struct audit_axis axis, const char *style, double x1,
                     double y1, double x2, double y2)
{
    buf_printf(out, "<line class=\"%s\" x1=\"%.0f\" y1=\"%.0f\" x2=\"%.0f\" y2=\"%.0f\"/>\n", style,
               x_of(axis, x1), y_of(axis, y1), x_of(axis, x2), y_of(axis, y2));
}

static void add_grid(struct buf *out, struct audit_axis axis)
{
    int first = ilogb(axis.low), last = ilogb(axis.high), step = (last - first) / MOST_TICKS + 1;
    for (int power = first / step * step; power <= last; power += step) {
        double tick = exp2(power);
        add_line(out, axis, "", tick, axis.low, tick, axis.high);
        add_line(out, axis, "", axis.low, tick, axis.high, tick);
        buf_printf(out,
                   "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>"
                   "<text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">%s</text>\n",
                   x_of(axis, tick), PLOT_TOP + PLOT_SIZE + 18, audit_axis_label(tick).text,
                   PLOT_LEFT - 8, y_of(axis, tick) + 4, audit_axis_label(tick).text);
    }
    add_line(out, axis, "even", axis.low, axis.low, axis.high, axis.high);
    buf_printf(out,
               "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">logged speedup</text>\n"
               "<text transform=\"translate(12 %d) rotate(-90)\" text-anchor=\"middle\">"
               "replayed speedup</text>\n",
               PLOT_LEFT + PLOT_SIZE / 2, PLOT_TOP + PLOT_SIZE + 40, PLOT_TOP + PLOT_SIZE / 2);
}

static void add_point(struct buf *out, struct audit_axis axis, const struct audit_entry *entry)
{
    buf_printf(out, "<circle class=\"%s\" cx=\"%.0f\" cy=\"%.0f\" r=\"4\"><title>",
               entry->verdict != VERDICT_CORRECT        ? "bad"
               : agreement_is_dispute(entry->agreement) ? "warning"
                                                        : "good",
               x_of(axis, entry->logged_speedup), y_of(axis, entry->speedup));
    add_text(out, entry->address);
    buf_putc(out, ' ');
    add_text(out, run_title(entry->run));
    buf_printf(out, ": logged %s, replayed %s</title></circle>\n",
               format_speedup(entry->logged_speedup).text, format_speedup(entry->speedup).text);
}

static void add_plot(struct buf *out, const struct audit *audit)
{
    struct audit_axis axis = audit_axis(audit);
    int width = PLOT_LEFT + PLOT_SIZE + PLOT_MARGIN, height = PLOT_TOP + PLOT_SIZE + PLOT_MARGIN;
    if (!axis.points)
        return;
    buf_printf(out,
               "<section>\n<h2>Speedups</h2>\n<p class=\"faint\">A point under the dashed line has "
               "less speedup than was logged. Hover over one for its name. "
               "<span class=\"good\">&#9679; agrees</span> "
               "<span class=\"warning\">&#9679; in dispute</span> "
               "<span class=\"bad\">&#9679; fails</span></p>\n"
               "<svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" "
               "aria-label=\"Logged against replayed speedups\">\n",
               width, height, width, height);
    add_grid(out, axis);
    VEC_EACH (entry, &audit->entries)
        if (audit_entry_is_plotted(entry))
            add_point(out, axis, entry);
    buf_puts(out, "</svg>\n</section>\n");
}

void report_html(struct buf *out, const struct audit *audit, const char *filter)
{
    struct buf words = {0};
    report_headline(&words, audit);
    if (*filter)
        buf_printf(&words, " Filter: %s", filter);
    buf_printf(out, "%s<p>", page_start);
    add_text(out, buf_cstr(&words));
    buf_puts(out, "</p>\n<p class=\"faint\">");
    buf_clear(&words);
    report_conditions(&words, audit);
    add_text(out, buf_cstr(&words));
    buf_puts(out, "</p>\n");
    for (enum report_table table = 0; table < TABLE_COUNT; table++) {
        if (table == TABLE_KERNELS)
            add_plot(out, audit);
        add_table(out, audit, table);
    }
    buf_puts(out, "<p class=\"faint\">warpback " WARPBACK_VERSION "</p>\n</body>\n</html>\n");
    buf_release(&words);
}
