/* What surrounds a view: the trail above it, and the message and the hints below. */
#include <string.h>

#include "tui/browser.h"
#include "tui/views/labels.h"

enum { MESSAGE_ROWS = 3, SHORTEST_TRAIL = 24 };

static void add_crumb(struct line *trail, struct view *view, bool is_last)
{
    size_t start = trail->text.len;
    if (view->ops->title)
        view->ops->title(view, trail);
    else
        line_puts(trail, ROLE_PLAIN, view->ops->name);
    for (size_t i = start; i < trail->text.len; i++)
        if (!is_last || trail->roles.data[i] == ROLE_PLAIN)
            trail->roles.data[i] = is_last ? ROLE_STRONG : ROLE_FAINT;
}

/* Leaves out the oldest views until the rest fits. */
static void draw_trail(struct browser *browser, struct area row)
{
    struct line trail = {0};
    size_t count = browser->stack.len;
    for (size_t first = 0; first < count; first++) {
        line_clear(&trail);
        line_puts(&trail, ROLE_FAINT, first ? " … › " : " ");
        for (size_t i = first; i < count; i++) {
            if (i > first)
                line_puts(&trail, ROLE_FAINT, " › ");
            add_crumb(&trail, browser->stack.items[i], i + 1 == count);
        }
        if (line_width(&trail) <= row.width)
            break;
    }
    area_put(row, &trail);
    line_release(&trail);
}

static void draw_top(struct browser *browser, struct area row)
{
    struct area rest = row;
    struct line status = {0};
    struct view *view = view_innermost(browser_top(browser));
    if (browser->follower)
        line_puts(&status, ROLE_GOOD, "● following ");
    if (browser->follower && browser->warnings.len)
        line_printf(&status, ROLE_WARNING, "(W: %zu) ", browser->warnings.len);
    if (code_is_laid_out())
        line_puts(&status, ROLE_WARNING, "laid out ");
    if (browser->mark.run)
        line_printf(&status, ROLE_VERSION, "◆ marked ");
    if (browser->replays.unfinished.len) {
        say_spinner(&status);
        line_printf(&status, ROLE_ACCENT, " replaying %zu ", browser->replays.unfinished.len);
    }
    if (view->ops->status) {
        line_puts(&status, ROLE_PLAIN, " ");
        view->ops->status(view, &status);
    }
    line_puts(&status, ROLE_PLAIN, " ");
    area_put(area_take_right(&rest, MIN(line_width(&status), row.width - SHORTEST_TRAIL)), &status);
    draw_trail(browser, rest);
    area_ground(row, GROUND_BAR);
    line_release(&status);
}

static void add_first_key(struct line *line, enum request request)
{
    const char *keys = bindings[request].keys;
    line_add(line, ROLE_KEY, (struct str){keys, strcspn(keys, " ")});
}

/* Neighbours with one hint share it, as in "]/[ change". Returns how many requests it took. */
static size_t add_hint(struct line *line, const enum request *requests, size_t count)
{
    const char *hint = bindings[requests[0]].hint;
    bool paired = count > 1 && str_is(str_of(bindings[requests[1]].hint), hint);
    line_puts(line, ROLE_PLAIN, " ");
    add_first_key(line, requests[0]);
    if (paired) {
        line_puts(line, ROLE_FAINT, "/");
        add_first_key(line, requests[1]);
    }
    line_printf(line, ROLE_FAINT, " %s ", hint);
    return 1 + paired;
}

static void draw_hints(struct browser *browser, struct area row)
{
    struct line hint = {0};
    add_hint(&hint, &(enum request){REQUEST_HELP}, 1);
    line_puts(&hint, ROLE_KEY, " q");
    line_puts(&hint, ROLE_FAINT, browser->stack.len > 1 ? " back " : " quit ");
    area_put(area_take_right(&row, line_width(&hint)), &hint);

    request_list requests = view_requests(browser_top(browser));
    VEC_PUSH(&requests, REQUEST_FIND);
    for (size_t i = 0; i < requests.len;) {
        line_clear(&hint);
        i += bindings[requests.items[i]].hint
                 ? add_hint(&hint, requests.items + i, requests.len - i)
                 : 1;
        if (line_width(&hint) <= row.width)
            area_take_left(&row, area_put(row, &hint));
    }
    VEC_RELEASE(&requests);
    line_release(&hint);
}

/* The message covers the view's last rows, so that nothing moves when it comes and goes. */
static void draw_message(struct browser *browser, struct area body)
{
    struct canvas sheet = {0};
    struct area text = canvas_reset_growing(&sheet, body.width);
    area_take_left(&text, 1);
    int rows = area_wrap(text, &browser->message, 0);
    struct area place = area_take_bottom(&body, MIN(rows, MESSAGE_ROWS));
    for (int y = 0; y < place.height; y++)
        area_copy_row(area_row(place, y), &sheet, y);
    area_ground(place, GROUND_BAR);
    canvas_release(&sheet);
}

static void bring_up_to_date(struct browser *browser)
{
    for (struct view *view = browser_top(browser); view; view = view->inner) {
        if (view->seen != browser->changes && view->ops->refresh)
            view->ops->refresh(view);
        view->seen = browser->changes;
    }
}

void browser_draw(struct browser *browser, int width, int height)
{
    bring_up_to_date(browser);
    struct area body = canvas_reset(&browser->screen, width, height);
    struct area top = area_take_top(&body, 1), bottom = area_take_bottom(&body, 1);
    browser->screen.term = &browser->term;
    browser_top(browser)->ops->draw(browser_top(browser), body);
    browser->screen.term = NULL;

    struct error error;
    if (!store_check(browser->store, &error))
        browser_say(browser, ROLE_BAD, "%s", error.message);
    if (browser->message.text.len)
        draw_message(browser, body);
    draw_top(browser, top);
    if (browser->prompt.listener)
        prompt_draw(&browser->prompt, bottom);
    else
        draw_hints(browser, bottom);
    area_ground(bottom, GROUND_BAR);
}
