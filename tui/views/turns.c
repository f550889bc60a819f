/* The Turns tab: a row for each turn, and the turn in full. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "core/base/units.h"
#include "core/model/faults.h"
#include "core/query/arguments.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/split.h"

struct turns_tab {
    struct split split;
    struct open_run *const *run;
    struct arena arena;
    struct str *gists; /* for each turn, once it has been in sight */
};

enum { NUMBER, TOOL, KERNEL, RESULT, TIME, GIST };

static const struct list_column columns[] = {
    [NUMBER] = {"T", 6, 6, 0, true},
    [TOOL] = {"TOOL", 15, 24, 1, false},
    [KERNEL] = {"KERN", 5, 9, 2, false},
    [RESULT] = {"RESULT", 20, 34, 0, false},
    [TIME] = {"TIME", 6, 6, 3, true},
    [GIST] = {"ABOUT", 18, 120, 4, false},
    {0},
};

static struct turn *turn_at(const struct turns_tab *tab, size_t row)
{
    return (*tab->run)->run->turns.items[row];
}

static struct str first_words(struct str text)
{
    enum { LONGEST = 240 };
    struct str line = {0};
    while (!line.len && str_next_line(&text, &line)) {
        line = str_trim(line);
        while (line.len && strchr("#* ", line.data[0]))
            line = str_from(line, 1);
        while (line.len && line.data[line.len - 1] == '*')
            line.len--;
    }
    return line.len ? str_slice(line, 0, LONGEST) : str_of("");
}

static struct str without_folders(struct str words)
{
    bool is_path = str_starts_with(words, "/") && !str_contains(words, " ");
    for (size_t slash; is_path && (slash = str_find(words, "/")) < words.len - 1;)
        words = str_from(words, slash + 1);
    return words;
}

/* Every patch starts alike, so it is known by its file. */
static struct str subject_of(const struct argument *argument)
{
    size_t at =
        argument->kind == ARGUMENT_PATCH ? str_find(argument->value, " File: ") : STR_NOT_FOUND;
    return at == STR_NOT_FOUND ? argument->value
                               : str_from(argument->value, at + strlen(" File: "));
}

/* How the reply or the reasoning starts, else what the first call was given. */
static struct str find_gist(struct turns_tab *tab, struct turn *turn)
{
    struct open_run *run = *tab->run;
    static const enum block_kind kinds[] = {BLOCK_TEXT, BLOCK_REASONING};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        VEC_EACH (block, &turn->blocks)
            if ((*block)->kind == kinds[i])
                return first_words(open_run_text(run, &(*block)->text));
    struct arguments arguments = {0};
    if (turn->calls.len)
        arguments_read(&arguments, run->store, run->run, turn, 0);
    struct str gist = str_of("");
    VEC_EACH (argument, &arguments)
        if (!gist.len && !argument->kernel && argument->value.len > sizeof "false")
            gist = arena_copy(&tab->arena, without_folders(first_words(subject_of(argument))));
    arguments_release(&arguments);
    return gist;
}

static void turn_cell(void *owner, size_t row, int column, struct line *out)
{
    struct turns_tab *tab = owner;
    struct turn *turn = turn_at(tab, row);
    const struct call *call = telling_call(turn);
    const struct note *note = notes_on_turn(&(*tab->run)->run->summary.notes, turn->number);
    if (column == NUMBER) {
        line_puts(out, ROLE_KEY, note ? "✎ " : "");
        line_printf(out, ROLE_FAINT, "%" PRId64, turn->number);
    } else if (column == TOOL) {
        line_puts(out, call ? ROLE_PLAIN : ROLE_FAINT, call ? call->tool : "reply");
        if (turn->calls.len > 1)
            line_printf(out, ROLE_FAINT, " +%zu", turn->calls.len - 1);
    } else if (column == KERNEL) {
        say_turn_states(out, *tab->run, row);
    } else if (column == RESULT && call) {
        say_call_result(out, call);
        struct measurement_span printed = timeline_printed_in(&(*tab->run)->timeline, row);
        if (printed.len && isnan(call->logged.time_us))
            line_printf(out, printed.items->caveat ? ROLE_FAINT : ROLE_STRONG, " %s",
                        format_figure(printed.items->value, printed.items->unit).text);
    } else if (column == TIME) {
        line_puts(out, ROLE_FAINT,
                  format_duration(isnan(turn->wall_s) ? turn->model_s : turn->wall_s).text);
    } else if (column == GIST && note) {
        say_note(out, note);
    } else if (column == GIST) {
        if (!tab->gists[row].data)
            tab->gists[row] = find_gist(tab, turn);
        line_add(out, ROLE_FAINT, tab->gists[row]);
    }
}

static void fill(struct split *split, size_t row, struct document *document)
{
    describe_turn(document, *((struct turns_tab *)split)->run, row);
}

/* The longest part of the term that reads the same inside a JSON string. */
static struct find_term unescaped_part(const struct find_term *term)
{
    struct str best = {0};
    for (size_t start = 0, end = 0; start < term->len; start = ++end) {
        while (end < term->len && isprint((unsigned char)term->text[end]) &&
               !strchr("\"\\/<>&", term->text[end]))
            end++;
        if (end - start > best.len)
            best = (struct str){term->text + start, end - start};
    }
    return find_term_of(best);
}

static bool may_hold(struct split *split, size_t row, const struct find_term *term)
{
    struct open_run *run = *((struct turns_tab *)split)->run;
    const struct turn *turn = run->run->turns.items[row];
    struct find_term part = unescaped_part(term);
    bool holds = notes_on_turn(&run->run->summary.notes, turn->number) || code_is_laid_out();
    VEC_EACH (block, &turn->blocks)
        holds = holds || open_run_text_holds(run, (*block)->text, term);
    VEC_EACH (call, &turn->calls)
        holds = holds || !part.len || find_term_is_in(term, str_of((*call)->tool)) ||
                find_term_is_in(term, str_of((*call)->cause)) ||
                open_run_text_holds(run, (*call)->result, &part) ||
                open_run_text_holds(run, (*call)->arguments, &part);
    VEC_EACH (use, &turn->uses) {
        const struct kernel *kernel = run_kernel(run->run, (*use)->kernel);
        holds = holds || find_term_is_in(term, str_of((*use)->edit)) ||
                (kernel && open_run_text_holds(run, kernel->source.text, term));
    }
    return holds;
}

/* What happened, below a list that leaves room for it. */
static void draw_story(struct split *split, struct area *list_area)
{
    enum { STORY_ROWS = 4, TALL = 30 };
    if (list_area->height < TALL && (size_t)list_area->height <= split->list.count + STORY_ROWS)
        return;
    struct line line = {0};
    say_explanation(&line, *((struct turns_tab *)split)->run);
    struct area story = area_take_bottom(list_area, STORY_ROWS + (list_area->height >= TALL));
    area_fill(area_take_top(&story, 1), L'─', ROLE_RULE);
    area_take_left(&story, PANE_LEFT_MARGIN);
    area_wrap(story, &line, 0);
    line_release(&line);
}

static void refresh(struct view *view)
{
    struct turns_tab *tab = (struct turns_tab *)view;
    struct list *list = &tab->split.list;
    size_t count = (*tab->run)->run->turns.len;
    if (list->count > 1 && list_current(list) == list->count - 1 && !tab->split.in_details)
        list->pane.cursor.item = count - 1; /* at the end, follow a growing log */
    list->count = count;
    arena_release(&tab->arena);
    tab->gists = arena_alloc(&tab->arena, count * sizeof *tab->gists);
    split_refill(&tab->split);
}

static void status(struct view *view, struct line *out)
{
    const struct turns_tab *tab = (struct turns_tab *)view;
    const struct list *list = &tab->split.list;
    if (list->count)
        line_printf(out, ROLE_FAINT, "turn %" PRId64 " of %" PRId64,
                    turn_at(tab, list_current(list))->number,
                    turn_at(tab, list->count - 1)->number);
}

static void draw(struct view *view, struct area area)
{
    if (((struct split *)view)->list.count)
        split_draw(view, area);
    else
        area_printf(area, ROLE_FAINT, " This run has no turns: the log holds only its result.");
}

static struct version version(struct view *view)
{
    struct turns_tab *tab = (struct turns_tab *)view;
    if (!tab->split.list.count)
        return (struct version){0};
    int64_t kernel = UNKNOWN;
    if (tab->split.in_details)
        kernel = document_current(split_details(&tab->split))->kernel;
    const struct turn *turn = turn_at(tab, list_current(&tab->split.list));
    return version_of(*tab->run, kernel == UNKNOWN ? last_version_in(turn) : kernel);
}

static struct note_place note_place(struct view *view)
{
    const struct turns_tab *tab = (struct turns_tab *)view;
    const struct list *list = &tab->split.list;
    return (struct note_place){&(*tab->run)->run->summary,
                               list->count ? turn_at(tab, list_current(list))->number : UNKNOWN,
                               UNKNOWN, NULL};
}

static bool go_to_failure(struct turns_tab *tab, int step)
{
    struct split *split = &tab->split;
    size_t count = split->list.count, row = list_current(&split->list);
    for (size_t tried = 0; count && tried <= count; tried++, row = (row + count + step) % count) {
        const struct call *call = telling_call(turn_at(tab, row));
        if (!call || !call_is_failure(call) || (!tried && (split->in_details || step < 0)))
            continue;
        split_select(split, row);
        split->in_details = true;
        document_go_to_decisive(split_details(split));
        return true;
    }
    return browser_say(split->view.browser, ROLE_PLAIN, "no call failed in this run");
}

static bool show_code(struct split *split)
{
    struct document *document = split_details(split);
    VEC_EACH (section, &document->sections) {
        if ((*section)->format == ((*section)->kernel == UNKNOWN ? FORMAT_PATCH : FORMAT_CODE)) {
            document_go_to(document, *section, STR_NOT_FOUND);
            return split->in_details = true;
        }
    }
    return browser_say(split->view.browser, ROLE_PLAIN, "this turn holds no kernel");
}

static bool offers(struct view *view, enum request request)
{
    if (request == REQUEST_NEXT_GAIN)
        return timeline_is_history(&(*((struct turns_tab *)view)->run)->timeline);
    return split_offers(view, request == REQUEST_SHOW_CODE ? REQUEST_OPEN : request);
}

static bool handle(struct view *view, enum request request)
{
    if (request == REQUEST_SHOW_CODE)
        return show_code((struct split *)view);
    if (request == REQUEST_NEXT_FAILURE || request == REQUEST_PREVIOUS_FAILURE)
        return go_to_failure((struct turns_tab *)view, request == REQUEST_NEXT_FAILURE ? 1 : -1);
    return split_handle(view, request);
}

static void release(struct view *view)
{
    arena_release(&((struct turns_tab *)view)->arena);
    split_release(view);
}

static const struct view_ops turns_ops = {
    .name = "Turns",
    .requests =
        (const enum request[]){REQUEST_OPEN, REQUEST_NEXT_GAIN, REQUEST_SHOW_CODE, REQUEST_FOLD,
                               REQUEST_NEXT_FAILURE, REQUEST_PREVIOUS_FAILURE, VERSION_REQUESTS,
                               NOTE_REQUESTS, INSPECTION_REQUESTS, SPLIT_REQUESTS, REQUEST_NONE},
    .offers = offers,
    .status = status,
    .draw = draw,
    .pane = split_pane,
    .point = split_point,
    .handle = handle,
    .find = split_find,
    .version = version,
    .note_place = note_place,
    .refresh = refresh,
    .work = split_work,
    .release = release,
};

struct view *turns_tab_new(struct browser *browser, struct open_run *const *run)
{
    struct turns_tab *tab = view_new(browser, &turns_ops, sizeof *tab);
    tab->run = run;
    tab->split.fill = fill;
    tab->split.may_hold = may_hold;
    tab->split.footer = draw_story;
    list_init(&tab->split.list, columns, turn_cell, tab);
    refresh(&tab->split.view);
    return &tab->split.view;
}
