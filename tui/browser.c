#include "tui/browser.h"

#include "core/store/watch.h"
#include "tui/actions.h"
#include "tui/views/views.h"

void browser_init(struct browser *browser, struct store *store,
                  const struct browser_options *options)
{
    *browser = (struct browser){.store = store, .options = *options};
}

void browser_read_catalog(struct browser *browser, size_t limit)
{
    browser->store_version = store_version(browser->store);
    browser->catalog = catalog_read(browser->store, limit);
}

void browser_release(struct browser *browser)
{
    while (browser->stack.len)
        browser_pop(browser);
    VEC_RELEASE(&browser->stack);
    follower_stop(browser->follower);
    note_edits_finish(browser);
    replay_queue_release(&browser->replays);
    catalog_drop(browser->catalog);
    VEC_RELEASE(&browser->opened);
    VEC_EACH (warning, &browser->warnings)
        free(*warning);
    VEC_RELEASE(&browser->warnings);
    version_keep(&browser->mark, (struct version){0});
    canvas_release(&browser->screen);
    buf_release(&browser->prompt.text);
    line_release(&browser->message);
}

void browser_push(struct browser *browser, struct view *view)
{
    if (view)
        VEC_PUSH(&browser->stack, view);
}

void browser_pop(struct browser *browser)
{
    view_free(browser->stack.items[--browser->stack.len]);
}

struct view *browser_top(const struct browser *browser)
{
    return browser->stack.items[browser->stack.len - 1];
}

bool browser_say(struct browser *browser, enum role role, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    line_clear(&browser->message);
    line_add(&browser->message, role, buf_str(&text));
    buf_release(&text);
    return true;
}

void browser_warn(struct browser *browser, const char *message)
{
    VEC_PUSH(&browser->warnings, xstrdup(message));
    if (browser->warnings.len == 1)
        browser_say(browser, ROLE_WARNING, "%s", message);
    else
        browser_say(browser, ROLE_WARNING, "%zu warnings from the import: W shows them",
                    browser->warnings.len);
}

void browser_ask(struct view *view, const char *label, const char *text, prompt_fn *listener)
{
    struct prompt *prompt = &view->browser->prompt;
    *prompt = (struct prompt){.listener = listener, .view = view, .label = label};
    prompt_set_text(prompt, text);
}

struct open_run *browser_open_run(struct browser *browser, int64_t key)
{
    struct run *run = store_load_run(browser->store, key);
    struct error error;
    if (!store_check(browser->store, &error))
        browser_say(browser, ROLE_BAD, "%s", error.message);
    return open_run_new(browser->store, run);
}

void browser_report_find(struct browser *browser, bool found, bool wrapped)
{
    line_clear(&browser->message);
    if (!found)
        browser_say(browser, ROLE_WARNING, "no match for '%s' here; F searches every run",
                    browser->term.text);
    else if (wrapped)
        browser_say(browser, ROLE_FAINT, "wrapped around");
}

void browser_lay_out(struct browser *browser, bool lays_out)
{
    browser->changes += lays_out != code_is_laid_out();
    code_set_laid_out(lays_out);
}

static void find(struct view *view, int step)
{
    struct browser *browser = view->browser;
    if (!browser->term.len) {
        browser_say(browser, ROLE_FAINT, "nothing to find yet: type / first");
    } else if (view->ops->find) {
        view->ops->find(view, step);
    } else {
        struct pane *pane = view->ops->pane(view);
        bool ahead = pane_find(pane, &browser->term, step, false);
        browser_report_find(browser, ahead || pane_find(pane, &browser->term, step, true), !ahead);
    }
}

static void on_find_prompt(struct view *view, struct str text, enum prompt_step step)
{
    view->browser->term = find_term_of(step == PROMPT_CANCELLED ? str_of("") : text);
    if (step == PROMPT_ACCEPTED && text.len)
        find(view_innermost(view), 1);
}

static void copy(struct browser *browser, struct pane *pane)
{
    struct buf text = {0};
    if (pane->ops->copy)
        pane->ops->copy(pane, &text);
    action_copy(browser, buf_str(&text));
    buf_release(&text);
}

static void handle_setting(struct browser *browser, enum request request)
{
    static const char *const themes[THEME_COUNT] = {NULL, "dark", "light", "no colour"};
    if (request == REQUEST_MOUSE)
        browser_say(browser, ROLE_PLAIN, "mouse %s", terminal_toggle_mouse() ? "on" : "off");
    else if (request == REQUEST_THEME)
        browser_say(browser, ROLE_PLAIN, "theme: %s", themes[terminal_next_theme()]);
    else if (request == REQUEST_LAYOUT)
        browser_lay_out(browser, !code_is_laid_out());
    else if (request == REQUEST_REDRAW)
        terminal_redraw();
    else if (request == REQUEST_SUSPEND)
        terminal_suspend();
}

static void handle_common(struct browser *browser, struct view *view, enum request request)
{
    switch (request) {
    case REQUEST_FIND:
        browser_ask(browser_top(browser), "/", "", on_find_prompt);
        break;
    case REQUEST_FIND_NEXT:
    case REQUEST_FIND_PREVIOUS:
        find(view, request == REQUEST_FIND_NEXT ? 1 : -1);
        break;
    case REQUEST_SEARCH:
        search_view_ask(browser);
        break;
    case REQUEST_COPY:
        copy(browser, view->ops->pane(view));
        break;
    case REQUEST_WARNINGS:
        browser_push(browser, warnings_view_new(browser));
        break;
    case REQUEST_HELP:
        browser_push(browser, help_view_new(browser_top(browser)));
        break;
    case REQUEST_ESCAPE:
    case REQUEST_BACK:
        if (request == REQUEST_BACK || browser->stack.len > 1)
            browser_pop(browser);
        else
            browser->term.len = 0;
        break;
    case REQUEST_QUIT:
        while (browser->stack.len)
            browser_pop(browser);
        break;
    default:
        handle_setting(browser, request);
    }
}

static bool view_handles(struct view *view, enum request request)
{
    return view->ops->handle && view->ops->handle(view, request);
}

static void dispatch(struct browser *browser, enum request request)
{
    struct view *top = browser_top(browser), *view = view_innermost(top);
    if (view_handles(view, request) || (view != top && view_handles(top, request)) ||
        pane_handle(view->ops->pane(view), request) || action_on_version(view, request) ||
        action_on_note(view, request))
        return;
    handle_common(browser, view, request);
}

/* The view's own meaning of the key comes first. */
static enum request request_for(struct view *view, const char *key)
{
    request_list requests = view_requests(view);
    for (const enum request *common = common_requests; *common; common++)
        VEC_PUSH(&requests, *common);
    enum request found = REQUEST_NONE;
    VEC_EACH (request, &requests)
        if (!found && request_has_key(*request, key))
            found = *request;
    VEC_RELEASE(&requests);
    return found;
}

static bool points(struct view *view, const struct event *event)
{
    return view->ops->point &&
           view->ops->point(view, event->x, event->y, event->kind == EVENT_CLICK);
}

static void handle_mouse(struct browser *browser, const struct event *event)
{
    bool clicked = event->kind == EVENT_CLICK;
    struct view *top = browser_top(browser);
    if (top->inner && points(top, event))
        return;
    struct view *view = view_innermost(top);
    if (points(view, event))
        return;
    struct pane *pane = view->ops->pane(view);
    if (!clicked)
        pane_scroll(pane, event->rows);
    else if (area_contains(pane->area, event->x, event->y) && pane_click(pane, event->y))
        dispatch(browser, request_for(top, "Enter"));
}

void browser_handle(struct browser *browser, const struct event *event)
{
    if (event->kind == EVENT_NONE || event->kind == EVENT_RESIZE)
        return;
    browser->keys++;
    line_clear(&browser->message);
    bool is_key = event->kind == EVENT_KEY;
    if (event->kind == EVENT_QUIT)
        handle_common(browser, NULL, REQUEST_QUIT);
    else if (!browser->prompt.listener && !is_key)
        handle_mouse(browser, event);
    else if (!browser->prompt.listener || request_has_key(REQUEST_SUSPEND, event->key))
        dispatch(browser, request_for(browser_top(browser), event->key));
    else if (is_key)
        prompt_key(&browser->prompt, event);
}
