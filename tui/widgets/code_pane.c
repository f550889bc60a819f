#include "tui/widgets/code_pane.h"

#include "tui/widgets/sheet.h"

static struct line *new_line(struct code_pane *pane)
{
    VEC_PUSH(&pane->summary, (struct line){0});
    return &pane->summary.items[pane->summary.len - 1];
}

static void clear_summary(struct code_pane *pane)
{
    VEC_EACH (line, &pane->summary)
        line_release(line);
    VEC_RELEASE(&pane->summary);
}

/* The diff of two bundles keeps copies of their texts. */
static void show(struct code_pane *pane, struct diff_source left, struct diff_source right)
{
    const struct diff_side *shown = pane->rows.diff.side;
    if (!pane->rows.pane.ops || !str_equal(shown[DIFF_LEFT].text, left.text) ||
        !str_equal(shown[DIFF_RIGHT].text, right.text))
        diff_pane_compare(&pane->rows, left, right, code_diff_options(DIFF_CONTEXT));
}

void code_pane_compare(struct code_pane *pane, const struct inspection sides[2],
                       enum code_form form)
{
    clear_summary(pane);
    pane->has_code = sides[DIFF_LEFT].code && sides[DIFF_RIGHT].code;
    if (!pane->has_code) {
        struct diff_source nothing = {str_of(""), NULL};
        for (int side = DIFF_LEFT; side <= DIFF_RIGHT; side++)
            if (!sides[side].code)
                say_missing_code(new_line(pane), &sides[side]);
        show(pane, nothing, nothing);
        return;
    }
    struct code_diff diff = code_diff_of(sides[DIFF_LEFT].code, sides[DIFF_RIGHT].code, form);
    struct sheet sheet = {0};
    sheet_add_code_changes(&sheet, &diff,
                           (const char *[]){sides[DIFF_LEFT].name, sides[DIFF_RIGHT].name});
    VEC_EACH (line, &sheet.lines)
        say_sheet_line(new_line(pane), line);
    show(pane, code_diff_source(&diff, DIFF_LEFT), code_diff_source(&diff, DIFF_RIGHT));
    arena_release(&sheet.arena);
    arena_release(&diff.arena);
}

void code_pane_draw(struct code_pane *pane, struct area area, bool focused)
{
    int room = pane->has_code ? area.height / 2 : area.height;
    VEC_EACH (line, &pane->summary) {
        struct area rest = {area.canvas, area.x + PANE_LEFT_MARGIN, area.y,
                            MAX(area.width - PANE_MARGINS, 0), room};
        int rows = room > 0 ? area_wrap(rest, line, 2) : 0;
        rows = MIN(rows, room);
        area_take_top(&area, rows);
        room -= rows;
    }
    pane_draw(&pane->rows.pane, area, focused);
}

void code_pane_release(struct code_pane *pane)
{
    clear_summary(pane);
    if (pane->rows.pane.ops)
        diff_pane_release(&pane->rows);
}
