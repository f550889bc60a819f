/* Search across the database. Hits come in between keys, and each opens at its place. */
#include <inttypes.h>

#include "core/base/units.h"
#include "core/search/search.h"
#include "tui/browser.h"
#include "tui/state/preview.h"
#include "tui/state/slice.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/list.h"

enum {
    BYTES_BEFORE = 60,
    BYTES_AFTER = 200,
    PREVIEW_ROWS = 4,
    HITS_AHEAD = 20000, /* the search pauses this far past the cursor, to bound its memory */
};

struct found {
    struct hit hit;      /* its line is cut to the part around the match */
    size_t match_offset; /* in the whole line */
};

struct search_view {
    struct view view;
    struct list list;
    struct catalog *catalog;
    struct find_term term;
    int scope; /* SCOPE_COUNT for all */
    bool once_per_run;
    bool with_comments;    /* where only code is searched */
    struct search *search; /* NULL once it has ended */
    struct arena arena;
    VEC(struct found) found;
    size_t runs_found;
    struct preview next; /* the run that Enter would open */
};

enum { PROBLEM, MODEL, WHERE, TEXT };

static const struct list_column columns[] = {
    [PROBLEM] = {"PROBLEM", 18, 36, 0, false},
    [MODEL] = {"MODEL", 10, 24, 1, false},
    [WHERE] = {"WHERE", 14, 20, 0, false},
    [TEXT] = {"LINE", 30, 260, 0, false},
    {0},
};

static const struct run_summary *run_of(const struct search_view *view, const struct hit *hit)
{
    return &view->catalog->runs.items[hit->run];
}

/* From a little before the match, at the start of a character. */
static struct str excerpt(const struct hit *hit, size_t before)
{
    size_t match = (size_t)(hit->match.data - hit->line.data), start = match - MIN(match, before);
    size_t end = MIN(match + hit->match.len + BYTES_AFTER, hit->line.len);
    while (start < match &&
           ((hit->line.data[start] & 0xc0) == 0x80 || hit->line.data[start] == ' '))
        start++;
    while (end < hit->line.len && end > match && (hit->line.data[end] & 0xc0) == 0x80)
        end--;
    return str_slice(hit->line, start, end);
}

static void hit_cell(void *owner, size_t row, int column, struct line *out)
{
    enum { LEAST_BEFORE = 8 };
    const struct search_view *view = owner;
    const struct hit *hit = &view->found.items[row].hit;
    bool repeats = row && view->found.items[row - 1].hit.run == hit->run;
    if (column == PROBLEM) {
        line_puts(out, repeats ? ROLE_RULE : ROLE_PLAIN, run_title(run_of(view, hit)));
    } else if (column == MODEL) {
        line_puts(out, repeats ? ROLE_RULE : ROLE_ACCENT, run_of(view, hit)->model);
    } else if (column == TEXT) {
        struct str part = excerpt(hit, (size_t)MAX(view->list.widths[TEXT] / 3, LEAST_BEFORE));
        line_puts(out, ROLE_FAINT, part.data > hit->line.data ? "…" : "");
        line_add(out, ROLE_PLAIN, part);
    } else {
        if (hit_is_on_version(hit))
            line_printf(out, ROLE_VERSION, "k%" PRId64 " ", hit->position);
        else if (hit->turn_number != UNKNOWN)
            line_printf(out, ROLE_FAINT, "t%" PRId64 " ", hit->turn_number);
        line_add(out, ROLE_FAINT, hit->file.len ? hit->file : str_of(hit->what));
    }
}

static void stop(struct search_view *view)
{
    if (view->search)
        search_close(view->search);
    view->search = NULL;
}

static void start(struct search_view *view)
{
    struct browser *browser = view->view.browser;
    stop(view);
    arena_release(&view->arena);
    view->found.len = view->runs_found = view->list.count = view->list.pane.cursor.item = 0;
    struct run_selection runs = {0};
    filter_select(&(struct filter){0}, &view->catalog->runs, &runs);
    struct query query = {.text = view->term.text,
                          .ignore_case = !view->term.exact_case,
                          .once_per_run = view->once_per_run,
                          .ignore_comments = view->scope == SCOPE_CODE && !view->with_comments,
                          .scopes = view->scope == SCOPE_COUNT ? 0 : 1u << view->scope};
    struct error error;
    view->search = search_open(browser->store, &query, &runs, &error);
    if (!view->search)
        browser_say(browser, ROLE_BAD, "%s", error.message);
    VEC_RELEASE(&runs);
}

static void keep(struct search_view *view, struct hit hit)
{
    size_t match_offset = (size_t)(hit.match.data - hit.line.data);
    struct str part = excerpt(&hit, BYTES_BEFORE);
    hit.line = arena_copy(&view->arena, part);
    hit.match.data = hit.line.data + (hit.match.data - part.data);
    hit.file = arena_copy(&view->arena, hit.file);
    hit.what = arena_strdup(&view->arena, hit.what);
    view->runs_found +=
        !view->found.len || view->found.items[view->found.len - 1].hit.run != hit.run;
    VEC_PUSH(&view->found, (struct found){hit, match_offset});
    view->list.count = view->found.len;
}

static bool is_resting(const struct search_view *view)
{
    return view->found.len >= view->list.pane.cursor.item + HITS_AHEAD;
}

static bool work(struct view *base)
{
    struct search_view *view = (struct search_view *)base;
    if (!view->search || is_resting(view))
        return false;
    struct hit hit;
    enum search_step step = SEARCH_HIT;
    for (struct slice slice = slice_start();
         step == SEARCH_HIT && !is_resting(view) && !slice_is_over(slice);)
        if ((step = search_next(view->search, &hit)) == SEARCH_HIT)
            keep(view, hit);
    if (step == SEARCH_DONE)
        stop(view);
    return true;
}

static void open_hit(struct search_view *view, const struct found *found)
{
    struct browser *browser = view->view.browser;
    const struct hit *hit = &found->hit;
    struct open_run *run = preview_open(&view->next, browser, run_of(view, hit));
    if (!run)
        return;
    browser->term = view->term;
    browser_push(browser, run_view_new(browser, run));
    if (hit->place == PLACE_NOTE) {
        run_view_show_place(browser_top(browser), hit->turn_number, hit->position);
        return;
    }
    browser_lay_out(browser, false); /* the hit's line is one of the text as it was written */
    enum tab tab = hit->place == PLACE_KERNEL ? TAB_KERNELS
                   : hit->turn == UNKNOWN     ? TAB_TASK
                                              : TAB_TURNS;
    struct document *document = tab == TAB_KERNELS
                                    ? run_view_show_version(browser_top(browser), hit->position)
                                    : run_view_show(browser_top(browser), tab, (size_t)hit->turn);
    struct origin wanted = {hit->place, tab == TAB_TURNS ? hit->position : UNKNOWN,
                            hit->place == PLACE_ARGUMENT ? hit->argument : UNKNOWN};
    document_go_to_match(document, wanted, hit->line_number, found->match_offset);
}

static void draw_scopes(const struct search_view *view, struct area row)
{
    struct line line = {0};
    line_puts(&line, ROLE_FAINT, " in ");
    for (int i = 0; i <= SCOPE_COUNT; i++) {
        int scope = (i + SCOPE_COUNT) % (SCOPE_COUNT + 1);
        size_t start = line.text.len;
        line_printf(&line, scope == view->scope ? ROLE_STRONG : ROLE_FAINT, " %s ",
                    scope == SCOPE_COUNT ? "everything" : scope_names[scope]);
        if (scope == view->scope)
            line_ground(&line, start, line.text.len, GROUND_SELECTED);
    }
    if (view->scope == SCOPE_CODE)
        line_puts(&line, ROLE_FAINT, view->with_comments ? " with comments" : " without comments");
    area_put(row, &line);
    line_release(&line);
}

static void draw_preview(const struct search_view *view, struct area area)
{
    const struct hit *hit = &view->found.items[list_current(&view->list)].hit;
    const struct run_summary *run = run_of(view, hit);
    area_fill(area_take_top(&area, 1), L'─', ROLE_RULE);
    area_take_left(&area, PANE_LEFT_MARGIN);
    area_printf(area_take_top(&area, 1), ROLE_FAINT, "%s  %s  %.*s%sline %zu", run_title(run),
                run->model ? run->model : run->id, STR_ARG(hit->file), hit->file.len ? ", " : "",
                hit->line_in_file);
    struct line line = {0};
    line_add(&line, ROLE_PLAIN, hit->line);
    area_wrap(area, &line, 0);
    line_release(&line);
}

static void draw(struct view *base, struct area area)
{
    struct search_view *view = (struct search_view *)base;
    area.canvas->term = NULL;
    draw_scopes(view, area_take_top(&area, area.height > 3));
    area.canvas->term = &view->term;
    if (view->found.len && area.height > 4 * PREVIEW_ROWS)
        draw_preview(view, area_take_bottom(&area, PREVIEW_ROWS));
    if (view->found.len) {
        list_draw(&view->list, area, true);
        preview_if_loaded(&view->next, base->browser,
                          run_of(view, &view->found.items[list_current(&view->list)].hit));
    } else if (!view->search) {
        area_printf(area_row(area, 1), ROLE_FAINT, " Nothing found.");
    }
}

static void title(struct view *base, struct line *crumb)
{
    line_puts(crumb, ROLE_PLAIN, "Search ");
    line_puts(crumb, ROLE_KEY, ((struct search_view *)base)->term.text);
}

static void status(struct view *base, struct line *out)
{
    const struct search_view *view = (struct search_view *)base;
    int64_t hits = (int64_t)view->found.len, runs = (int64_t)view->runs_found;
    if (view->search)
        line_printf(out, ROLE_ACCENT, "%zu%% searched  ",
                    100 * search_progress(view->search) / MAX(view->catalog->runs.len, 1));
    if (!view->once_per_run)
        line_printf(out, ROLE_FAINT, "%s line%s in ", format_count(hits).text, plural(hits));
    line_printf(out, ROLE_PLAIN, "%s run%s", format_count(runs).text, plural(runs));
}

static bool handle(struct view *base, enum request request)
{
    struct search_view *view = (struct search_view *)base;
    if (request == REQUEST_OPEN && view->found.len) {
        open_hit(view, &view->found.items[list_current(&view->list)]);
        return true;
    }
    if (request == REQUEST_SEARCH_IN)
        view->scope = (view->scope + 1) % (SCOPE_COUNT + 1);
    else if (request == REQUEST_WITH_COMMENTS)
        view->with_comments = !view->with_comments;
    else if (request == REQUEST_PER_RUN)
        view->once_per_run = !view->once_per_run;
    else
        return false;
    start(view);
    return true;
}

static bool offers(struct view *view, enum request request)
{
    return request != REQUEST_WITH_COMMENTS || ((struct search_view *)view)->scope == SCOPE_CODE;
}

static struct pane *pane(struct view *view)
{
    return &((struct search_view *)view)->list.pane;
}

static void release(struct view *base)
{
    struct search_view *view = (struct search_view *)base;
    stop(view);
    preview_release(&view->next);
    list_release(&view->list);
    arena_release(&view->arena);
    VEC_RELEASE(&view->found);
    catalog_drop(view->catalog);
}

static const struct view_ops search_ops = {
    .name = "Search",
    .requests = (const enum request[]){REQUEST_OPEN, REQUEST_SEARCH_IN, REQUEST_PER_RUN,
                                       REQUEST_WITH_COMMENTS, REQUEST_SEARCH, REQUEST_NONE},
    .offers = offers,
    .title = title,
    .status = status,
    .draw = draw,
    .pane = pane,
    .handle = handle,
    .work = work,
    .release = release,
};

static void on_prompt(struct view *asker, struct str text, enum prompt_step step)
{
    if (step != PROMPT_ACCEPTED || !text.len)
        return;
    struct browser *browser = asker->browser;
    struct search_view *view = view_new(browser, &search_ops, sizeof *view);
    list_init(&view->list, columns, hit_cell, view);
    view->catalog = catalog_share(browser->catalog);
    view->term = find_term_of(text);
    view->scope = SCOPE_COUNT;
    if (asker->ops == &search_ops) {
        view->scope = ((struct search_view *)asker)->scope;
        view->once_per_run = ((struct search_view *)asker)->once_per_run;
        browser_pop(browser);
    }
    start(view);
    browser_push(browser, &view->view);
}

void search_view_ask(struct browser *browser)
{
    browser_ask(browser_top(browser), "search every run for", "", on_prompt);
}
