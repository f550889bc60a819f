/* Two runs side by side: how each ended, its figures, and its turns. */
#include <inttypes.h>

#include "core/base/units.h"
#include "core/query/address.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"

enum fact { MODEL, PROBLEM, LOGGED, STORY, BEST, FINAL, EFFORT, TOKENS, TIME, FACTS };
enum { FIRST_TURN = FACTS + 1, LABEL_WIDTH = 9 };

static const char *const labels[FACTS] = {"model", "problem", "logged", "happened", "best",
                                          "final", "effort",  "tokens", "time"};

struct pair {
    struct pane pane;
    struct open_run *runs[2];
    int side; /* the one that keys act on */
};

struct compare_view {
    struct view view;
    struct pair pair;
};

static void say_result(struct line *out, struct open_run *run, int64_t kernel)
{
    if (run_kernel(run->run, kernel))
        say_version_results(out, version_of(run, kernel));
    else
        line_puts(out, ROLE_FAINT, NULL);
}

static void say_fact(struct line *out, struct open_run *open, enum fact fact)
{
    const struct run_summary *run = &open->run->summary;
    if (fact == MODEL) {
        line_puts(out, ROLE_ACCENT, run->model);
        line_printf(out, ROLE_FAINT, "  %.6s", run->id);
    } else if (fact == PROBLEM) {
        line_puts(out, ROLE_PLAIN, run_title(run));
    } else if (fact == LOGGED) {
        say_outcome(out, run);
    } else if (fact == STORY) {
        say_explanation(out, open);
    } else if (fact == BEST || fact == FINAL) {
        say_result(out, open, fact == BEST ? run->best_kernel : run->final_kernel);
    } else if (fact == EFFORT) {
        line_printf(out, ROLE_PLAIN, "%" PRId64 " turn%s, %" PRId64 " version%s", run->turns,
                    plural(run->turns), run->kernels, plural(run->kernels));
    } else if (fact == TOKENS) {
        say_tokens(out, run->tokens_in, run->tokens_out);
    } else {
        say_times(out, run->wall_s, run->model_s, run->tools_s);
    }
}

static void say_turn(struct line *out, const struct open_run *run, size_t turn)
{
    const struct call *call = telling_call(run->run->turns.items[turn]);
    say_turn_states(out, run, turn);
    line_pad(out, 4);
    if (call) {
        line_puts(out, ROLE_PLAIN, " ");
        say_call_result(out, call);
        line_printf(out, ROLE_FAINT, "  %s", call->tool ? call->tool : "");
    }
}

static void say_item(struct line *out, const struct pair *pair, size_t item, int side)
{
    const struct run *run = pair->runs[side]->run;
    line_clear(out);
    if (item < FACTS)
        say_fact(out, pair->runs[side], item);
    else if (item >= FIRST_TURN && item - FIRST_TURN < run->turns.len)
        say_turn(out, pair->runs[side], item - FIRST_TURN);
    if (item == MODEL && side == pair->side)
        line_ground(out, 0, out->text.len, GROUND_SELECTED);
}

static size_t count_items(struct pane *pane)
{
    struct open_run *const *runs = ((struct pair *)pane)->runs;
    return FIRST_TURN + MAX(runs[0]->run->turns.len, runs[1]->run->turns.len);
}

static void layout_item(struct pane *pane, size_t item, struct area sheet)
{
    const struct pair *pair = (struct pair *)pane;
    if (item == FACTS) {
        area_fill(area_row(sheet, 0), L'─', ROLE_RULE);
        return;
    }
    struct area label = area_take_left(&sheet, LABEL_WIDTH);
    if (item < FACTS) {
        area_printf(label, ROLE_FAINT, "%s", labels[item]);
    } else {
        const struct run *run = pair->runs[item - FIRST_TURN >= pair->runs[0]->run->turns.len]->run;
        area_printf(label, ROLE_FAINT, "t%" PRId64, run->turns.items[item - FIRST_TURN]->number);
    }
    struct area left = area_take_left(&sheet, (sheet.width - 2) / 2);
    struct area rule = area_take_left(&sheet, 2);
    struct line line = {0};
    for (int side = 0; side < 2; side++) {
        say_item(&line, pair, item, side);
        if (item < FACTS)
            area_wrap(side ? sheet : left, &line, 0);
        else
            area_put(side ? sheet : left, &line);
    }
    rule = area_take_top(&rule, sheet.canvas->height);
    area_fill(area_take_left(&rule, 1), L'│', ROLE_RULE);
    line_release(&line);
}

static size_t find_item(struct pane *pane, const struct find_term *term, size_t from, int step)
{
    size_t count = count_items(pane), found = NO_ITEM;
    struct line line = {0};
    for (size_t item = from - (step < 0 && from == count); item < count && found == NO_ITEM;
         item += (size_t)step) {
        for (int side = 0; side < 2; side++) {
            say_item(&line, (struct pair *)pane, item, side);
            found = find_term_is_in(term, buf_str(&line.text)) ? item : found;
        }
    }
    line_release(&line);
    return found;
}

static const struct pane_ops pair_ops = {
    .count = count_items,
    .layout = layout_item,
    .find = find_item,
};

static struct pair *pair_of(struct view *view)
{
    return &((struct compare_view *)view)->pair;
}

static struct pane *pane(struct view *view)
{
    return &pair_of(view)->pane;
}

static void draw(struct view *view, struct area area)
{
    pane_draw(pane(view), area, true);
}

/* The version under the cursor: a turn's on its row, the best on its row, else the final one. */
static struct version version_on(const struct pair *pair, int side)
{
    struct open_run *open = pair->runs[side];
    size_t item = pair->pane.cursor.item;
    if (item >= FIRST_TURN)
        return version_of(open, item - FIRST_TURN < open->run->turns.len
                                    ? last_version_in(open->run->turns.items[item - FIRST_TURN])
                                    : UNKNOWN);
    const struct kernel *final = run_final_kernel(open->run);
    return version_of(open, item == BEST ? open->run->summary.best_kernel
                            : final      ? final->number
                                         : UNKNOWN);
}

static struct version version(struct view *view)
{
    return version_on(pair_of(view), pair_of(view)->side);
}

static void open_side(struct browser *browser, const struct pair *pair)
{
    struct open_run *run = pair->runs[pair->side];
    size_t item = pair->pane.cursor.item;
    browser_push(browser, run_view_new(browser, run));
    if (item >= FIRST_TURN && item - FIRST_TURN < run->run->turns.len)
        run_view_show(browser_top(browser), TAB_TURNS, item - FIRST_TURN);
}

static bool handle(struct view *view, enum request request)
{
    struct pair *pair = pair_of(view);
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT) {
        pair->side = request == REQUEST_RIGHT;
    } else if (request == REQUEST_OPEN) {
        open_side(view->browser, pair);
    } else if (request == REQUEST_DIFF_SIDES) {
        struct version left = version_on(pair, 0), right = version_on(pair, 1);
        if (!left.run || !right.run)
            return browser_say(view->browser, ROLE_WARNING, "this row has no kernel on both sides");
        browser_push(view->browser, diff_view_new(view->browser, left, right));
    } else {
        return false;
    }
    return true;
}

static bool point(struct view *view, int x, int y, bool clicked)
{
    (void)y;
    struct pair *pair = pair_of(view);
    int before = pair->side;
    if (clicked)
        pair->side = 2 * x > pair->pane.area.width + LABEL_WIDTH;
    return pair->side != before;
}

static void refresh(struct view *view)
{
    for (int side = 0; side < 2; side++)
        open_run_refresh(pair_of(view)->runs[side]);
}

static void release(struct view *view)
{
    pane_release(pane(view));
    for (int side = 0; side < 2; side++)
        open_run_drop(pair_of(view)->runs[side]);
}

static const struct view_ops compare_ops = {
    .name = "Compare",
    .requests =
        (const enum request[]){REQUEST_DIFF_SIDES, REQUEST_LEFT, REQUEST_RIGHT, REQUEST_OPEN,
                               REQUEST_SOURCE, REQUEST_REPLAY, REQUEST_MARK, REQUEST_NONE},
    .draw = draw,
    .pane = pane,
    .point = point,
    .handle = handle,
    .version = version,
    .refresh = refresh,
    .release = release,
};

struct view *compare_view_new(struct browser *browser, int64_t left, int64_t right)
{
    struct compare_view *compare = view_new(browser, &compare_ops, sizeof *compare);
    compare->pair = (struct pair){
        .pane.ops = &pair_ops,
        .runs = {browser_open_run(browser, left), browser_open_run(browser, right)},
    };
    if (compare->pair.runs[0] && compare->pair.runs[1])
        return &compare->view;
    view_free(&compare->view);
    return NULL;
}

const struct run_summary *rival_of(const struct run_selection *runs, const struct run_summary *run)
{
    const struct run_summary *rival = NULL;
    VEC_EACH (other, runs) {
        if ((*other)->key == run->key || !run->problem ||
            !str_is(str_of((*other)->problem), run->problem))
            continue;
        if (!str_equal(str_of((*other)->model), str_of(run->model)))
            return *other;
        rival = *other;
    }
    return rival;
}
