/* The list of runs, filtered and sorted, with a preview of the one under the cursor. */
#include <string.h>

#include "core/base/units.h"
#include "core/query/address.h"
#include "core/query/describe.h"
#include "import/additions/examples.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/state/preview.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/list.h"

struct runs_view {
    struct view view;
    struct list list;
    struct run_set set;
    struct preview preview;
    char *name;          /* NULL for the first view */
    char *filter_before; /* while the filter is being typed */
    int64_t marks[2];    /* keys, the newest last; 0 for none */
};

enum { PROBLEM, MODEL, LOGGED, HAPPENED, TURNS, KERNELS, BEST, SPEEDUP, TOKENS, WALL, ID, NOTES };

enum { UNSORTED = -1 }; /* in order of import */

static const struct list_column columns[] = {
    [PROBLEM] = {"PROBLEM", 18, 60, 0, false},
    [MODEL] = {"MODEL", 10, 32, 2, false},
    [LOGGED] = {"LOGGED", 9, 18, 0, false},
    [HAPPENED] = {"WHAT HAPPENED", 22, 60, 1, false},
    [TURNS] = {"TURNS", 6, 6, 5, true},
    [KERNELS] = {"KERN", 5, 5, 6, true},
    [BEST] = {"BEST", 9, 9, 3, true},
    [SPEEDUP] = {"SPEEDUP", 8, 8, 4, true},
    [TOKENS] = {"TOKENS", 6, 6, 8, true},
    [WALL] = {"WALL", 7, 7, 7, true},
    [ID] = {"ID", 6, 6, 9, false},
    [NOTES] = {"NOTES", 10, 60, 2, false},
    {0},
};

/* What each column before the id is sorted by. */
static const char *const sort_fields[ID] = {"problem", "model", "outcome", "happened", "turns",
                                            "kernels", "best",  "speedup", "tokens",   "wall"};

static struct label figure(const struct run_summary *run, int column)
{
    switch (column) {
    case TURNS:
        return format_count(run->turns ? run->turns : UNKNOWN);
    case KERNELS:
        return format_count(run->kernels);
    case BEST:
        return format_logged_time(run->best_us, run->best_rounding_us);
    case SPEEDUP:
        return logged_speedup_label(&run->logged);
    case TOKENS:
        return format_short_count(run_tokens(run));
    default:
        return format_duration(run->wall_s);
    }
}

static void say_notes(struct line *out, const struct run_summary *run)
{
    struct buf notes = {0};
    describe_notes(&notes, run);
    line_add(out, ROLE_KEY, buf_str(&notes));
    buf_release(&notes);
}

static void run_cell(void *owner, size_t row, int column, struct line *out)
{
    const struct runs_view *runs = owner;
    const struct run_summary *run = runs->set.runs.items[row];
    if (column == PROBLEM) {
        if (run->key == runs->marks[0] || run->key == runs->marks[1])
            line_puts(out, ROLE_VERSION, "◆ ");
        if (run->parent_id)
            line_puts(out, ROLE_FAINT, "↳ ");
        line_puts(out, ROLE_PLAIN, run_title(run));
    } else if (column == MODEL) {
        line_puts(out, ROLE_ACCENT, run->model);
    } else if (column == LOGGED) {
        say_outcome(out, run);
    } else if (column == HAPPENED) {
        say_happened(out, run);
    } else if (column == NOTES) {
        say_notes(out, run);
    } else if (column == ID) {
        line_printf(out, ROLE_FAINT, "%.*s", columns[ID].most, run->id);
    } else {
        bool is_faster = column == SPEEDUP && run->logged.speedup > 1;
        line_puts(out, is_faster ? ROLE_GOOD : ROLE_PLAIN, figure(run, column).text);
    }
}

static const struct run_summary *current_run(const struct runs_view *runs)
{
    return runs->list.count ? runs->set.runs.items[list_current(&runs->list)] : NULL;
}

static int64_t current_key(const struct runs_view *runs)
{
    return runs->list.count ? current_run(runs)->key : UNKNOWN;
}

void runs_view_select(struct view *view, int64_t key)
{
    struct runs_view *runs = (struct runs_view *)view;
    size_t row = 0;
    while (row < runs->list.count && runs->set.runs.items[row]->key != key)
        row++;
    runs->list.pane.cursor.item = row < runs->list.count ? row : 0;
}

static bool rises_by_default(int column)
{
    if (column == UNSORTED)
        return true;
    const struct run_field *field = field_named(sort_fields[column]);
    return field->type != FIELD_NUMBER || field->rises;
}

static void arrange(struct runs_view *runs, int64_t cursor_key)
{
    int column = runs->list.sorted_column;
    const struct run_summary **items = runs->set.runs.items;
    if (column != UNSORTED)
        run_set_sort(&runs->set, sort_fields[column],
                     runs->list.descending == rises_by_default(column));
    for (size_t i = 0, end = runs->set.runs.len;
         column == UNSORTED && runs->list.descending && i + 1 < end; i++, end--) {
        const struct run_summary *first = items[i];
        items[i] = items[end - 1], items[end - 1] = first;
    }
    runs->list.count = runs->set.runs.len;
    runs_view_select(&runs->view, cursor_key);
}

static void choose_again(struct runs_view *runs)
{
    int64_t key = current_key(runs);
    run_set_choose(&runs->set, runs->view.browser);
    arrange(runs, key);
}

static void refresh(struct view *view)
{
    struct runs_view *runs = (struct runs_view *)view;
    if (runs->set.catalog != view->browser->catalog)
        choose_again(runs);
}

static void set_filter(struct runs_view *runs, const char *text)
{
    free(runs->set.filter);
    runs->set.filter = text && *text ? xstrdup(text) : NULL;
    choose_again(runs);
}

/* The list follows the typing, and stays as it was while a word is half written. */
static void on_filter_prompt(struct view *view, struct str text, enum prompt_step step)
{
    struct runs_view *runs = (struct runs_view *)view;
    struct filter filter = {0};
    struct error error;
    bool is_valid = filter_add_line(&filter, text.data, &error);
    filter_release(&filter);
    if (step == PROMPT_CANCELLED || is_valid)
        set_filter(runs, step == PROMPT_CANCELLED ? runs->filter_before : text.data);
    if (step == PROMPT_ACCEPTED && !is_valid) {
        browser_ask(view, "filter", text.data, on_filter_prompt);
        browser_say(view->browser, ROLE_BAD, "%s", error.message);
    } else if (step != PROMPT_TYPING) {
        free(runs->filter_before);
        runs->filter_before = NULL;
    }
}

static void draw_filter_help(struct area *area)
{
    int rows = 1;
    for (struct str rest = str_of(filter_help), line; str_next_line(&rest, &line);)
        rows++;
    if (area->height < rows + 4)
        return;
    struct area help = area_take_bottom(area, rows);
    area_fill(area_take_top(&help, 1), L'─', ROLE_RULE);
    for (struct str rest = str_of(filter_help), line; str_next_line(&rest, &line);)
        area_printf(area_take_top(&help, 1), ROLE_FAINT, " %.*s", STR_ARG(line));
}

static bool is_empty_database(const struct runs_view *runs)
{
    return !runs->set.catalog->runs.len && !runs->view.browser->follower;
}

static const char *why_empty(const struct runs_view *runs)
{
    if (is_empty_database(runs))
        return "No runs yet.\n\n"
               "  e                           imports some example logs to look at\n\n"
               "In the shell:\n\n"
               "  warpback PATH...            imports your logs and opens them\n"
               "  warpback replay FILE --ref TASK --watch\n"
               "                              times your own kernel at each save\n"
               "  warpback help               lists the commands";
    if (runs->set.filter)
        return "No run matches the filter. f changes it, and Esc clears it.";
    return runs->view.browser->follower ? "Waiting for the first log…"
                                        : "These runs have been removed.";
}

static void draw(struct view *view, struct area area)
{
    enum { PREVIEW_ROWS = 5 };
    struct runs_view *runs = (struct runs_view *)view;
    if (runs->filter_before)
        draw_filter_help(&area);
    else if (runs->list.count && area.height > 2 * PREVIEW_ROWS + 2)
        preview_draw(&runs->preview, view->browser, current_run(runs),
                     area_take_bottom(&area, PREVIEW_ROWS));
    list_draw(&runs->list, area, true);
    area_take_top(&area, 2);
    for (struct str rest = str_of(runs->list.count ? NULL : why_empty(runs)), line;
         str_next_line(&rest, &line);)
        area_printf(area_take_top(&area, 1), ROLE_PLAIN, " %.*s", STR_ARG(line));
}

static void title(struct view *view, struct line *crumb)
{
    const struct runs_view *runs = (struct runs_view *)view;
    line_puts(crumb, ROLE_PLAIN, runs->name ? runs->name : "Runs");
    if (runs->set.filter)
        line_printf(crumb, ROLE_KEY, " [%s]", runs->set.filter);
}

static void status(struct view *view, struct line *out)
{
    const struct runs_view *runs = (struct runs_view *)view;
    size_t count = runs->list.count, hidden = runs->set.catalog->runs.len - count;
    if (hidden && !runs->name)
        line_printf(out, ROLE_FAINT, "%s hidden  ", format_count((int64_t)hidden).text);
    if (count && !runs->set.catalog->is_partial)
        line_printf(out, ROLE_FAINT, "%s of %s",
                    format_count((int64_t)list_current(&runs->list) + 1).text,
                    format_count((int64_t)count).text);
}

static struct open_run *open_current(struct runs_view *runs)
{
    const struct run_summary *run = current_run(runs);
    return run ? preview_open(&runs->preview, runs->view.browser, run) : NULL;
}

static struct version final_version(struct view *view)
{
    struct open_run *run = open_current((struct runs_view *)view);
    const struct kernel *kernel = run ? run_final_kernel(run->run) : NULL;
    if (run && !kernel && run_main_file(run->run)) {
        struct buf why = {0};
        describe_missing_final(&why, run->run);
        browser_say(view->browser, ROLE_WARNING, "%s", why.data);
        buf_release(&why);
    }
    return kernel ? version_of(run, kernel->number) : (struct version){0};
}

static void toggle_mark(struct runs_view *runs, int64_t key)
{
    int64_t *marks = runs->marks;
    if (key == marks[1])
        marks[1] = marks[0], marks[0] = 0;
    else if (key == marks[0])
        marks[0] = 0;
    else
        marks[0] = marks[1], marks[1] = key;
}

/* Compares two marked runs, else the marked and the current, else two models on one problem. */
static void compare(struct runs_view *runs, const struct run_summary *run)
{
    int64_t left = runs->marks[0], right = runs->marks[1];
    if (!left && right && right != run->key) {
        left = right, right = run->key;
    } else if (!left) {
        const struct run_summary *rival = rival_of(&runs->set.runs, run);
        left = run->key, right = rival ? rival->key : 0;
    }
    if (right)
        browser_push(runs->view.browser, compare_view_new(runs->view.browser, left, right));
    else
        browser_say(runs->view.browser, ROLE_WARNING,
                    "no other listed run has this problem: mark two runs with Space");
}

static void sort_by(struct runs_view *runs, int column, bool descending)
{
    runs->list.sorted_column = column;
    runs->list.descending = descending;
    if (column == UNSORTED)
        run_set_choose(&runs->set, runs->view.browser);
    arrange(runs, UNKNOWN);
    browser_say(runs->view.browser, ROLE_FAINT, "sorted by %s; s takes the next column, i inverts",
                column == UNSORTED ? "order of import" : sort_fields[column]);
}

static bool handle_on_run(struct runs_view *runs, const struct run_summary *run,
                          enum request request)
{
    struct browser *browser = runs->view.browser;
    if (request == REQUEST_OPEN && open_current(runs))
        browser_push(browser, run_view_new(browser, runs->preview.run));
    else if (request == REQUEST_COPY)
        action_copy(browser, str_of(run->id));
    else if (request == REQUEST_MARK_RUN)
        toggle_mark(runs, run->key);
    else if (request == REQUEST_COMPARE)
        compare(runs, run);
    else if (request == REQUEST_MATRIX)
        browser_push(browser, matrix_view_new(browser, run_set_copy(&runs->set), run));
    else if (request == REQUEST_AUDIT)
        browser_push(browser, audit_view_new(browser, run_set_copy(&runs->set)));
    else if (request == REQUEST_NOTES)
        browser_push(browser, notes_view_new(browser, run_set_copy(&runs->set)));
    else if (request == REQUEST_SWEEP)
        browser_push(browser, sweep_view_new(browser, run_set_copy(&runs->set)));
    else
        return false;
    return true;
}

static void warn(void *browser, const char *message)
{
    browser_warn(browser, message);
}

static void open_examples(struct browser *browser)
{
    struct import_summary summary = {0};
    import_examples(browser->store, &(struct import_options){.report = warn, .context = browser},
                    &summary);
    if (!summary.failed)
        browser_say(browser, ROLE_PLAIN,
                    "these are examples; to remove them: warpback ls --ids sweep=" EXAMPLES_SWEEP
                    " | xargs warpback rm");
    import_summary_release(&summary);
    catalog_drop(browser->catalog);
    browser_read_catalog(browser, SIZE_MAX);
    browser->changes++;
}

static bool handle(struct view *view, enum request request)
{
    struct runs_view *runs = (struct runs_view *)view;
    int column = runs->list.sorted_column, next = column + 1 < ID ? column + 1 : UNSORTED;
    if (request == REQUEST_FILTER) {
        runs->filter_before = xstrdup(runs->set.filter ? runs->set.filter : "");
        browser_ask(view, "filter", runs->filter_before, on_filter_prompt);
    } else if (request == REQUEST_ESCAPE && runs->set.filter) {
        set_filter(runs, NULL);
    } else if (request == REQUEST_SORT) {
        sort_by(runs, next, !rises_by_default(next));
    } else if (request == REQUEST_REVERSE) {
        sort_by(runs, column, !runs->list.descending);
    } else if (request == REQUEST_EXAMPLES) {
        open_examples(view->browser);
    } else if (request == REQUEST_SCOPE) {
        runs->set.only_opened = !runs->set.only_opened;
        choose_again(runs);
    } else {
        return runs->list.count && handle_on_run(runs, current_run(runs), request);
    }
    return true;
}

static bool offers(struct view *view, enum request request)
{
    const struct runs_view *runs = (struct runs_view *)view;
    size_t opened = view->browser->opened.len;
    if (is_empty_database(runs) || request == REQUEST_EXAMPLES)
        return is_empty_database(runs) && request == REQUEST_EXAMPLES;
    return request != REQUEST_SCOPE || (!runs->name && (opened || view->browser->follower) &&
                                        opened < runs->set.catalog->runs.len);
}

static struct note_place note_place(struct view *view)
{
    return (struct note_place){current_run((struct runs_view *)view), UNKNOWN, UNKNOWN, NULL};
}

static struct pane *pane(struct view *view)
{
    return &((struct runs_view *)view)->list.pane;
}

static void release(struct view *view)
{
    struct runs_view *runs = (struct runs_view *)view;
    list_release(&runs->list);
    run_set_release(&runs->set);
    preview_release(&runs->preview);
    free(runs->name);
    free(runs->filter_before);
}

static const enum request requests[] = {
    REQUEST_OPEN,     REQUEST_FILTER,  REQUEST_SEARCH,   REQUEST_COMPARE,
    REQUEST_MATRIX,   REQUEST_SWEEP,   REQUEST_SORT,     REQUEST_AUDIT,
    REQUEST_SCOPE,    NOTE_REQUESTS,   REQUEST_NOTES,    REQUEST_EXAMPLES,
    REQUEST_MARK_RUN, REQUEST_REVERSE, VERSION_REQUESTS, REQUEST_NONE,
};

static const struct view_ops runs_ops = {
    .name = "Runs",
    .requests = requests,
    .offers = offers,
    .title = title,
    .status = status,
    .draw = draw,
    .pane = pane,
    .handle = handle,
    .version = final_version,
    .note_place = note_place,
    .refresh = refresh,
    .release = release,
};

struct view *runs_view_new(struct browser *browser, struct run_set set, const char *name)
{
    struct runs_view *runs = view_new(browser, &runs_ops, sizeof *runs);
    list_init(&runs->list, columns, run_cell, runs);
    runs->set = set;
    runs->name = name ? xstrdup(name) : NULL;
    run_set_choose(&runs->set, browser);
    arrange(runs, UNKNOWN);
    return &runs->view;
}
