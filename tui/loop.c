/* Waits for keys, and meanwhile keeps up with the database, the replays and background work. */
#include <malloc.h>

#include "core/store/watch.h"
#include "tui/browser.h"
#include "tui/state/background.h"
#include "tui/state/slice.h"

enum { IDLE_MS = 200, REPLAYING_MS = 100, EXPECTING_MS = 10 };
#define WATCH_EVERY_S 0.4

struct watch {
    double next_s;
    bool catalog_is_stale;
    struct background *reading; /* a newer catalog */
    unsigned late_count;
    size_t depth; /* of the stack */
};

static void read_catalog(struct store *store, void *work)
{
    struct catalog *catalog = catalog_read(store, SIZE_MAX);
    struct error error;
    if (store_check(store, &error))
        *(struct catalog **)work = catalog;
    else
        catalog_drop(catalog);
}

static void release_catalog(void *work)
{
    catalog_drop(*(struct catalog **)work);
}

static const struct background_ops catalog_ops = {read_catalog, release_catalog};

static void take_catalog(struct browser *browser, struct watch *watch)
{
    struct catalog **read = background_result(watch->reading);
    if (!read)
        return;
    if (*read) {
        catalog_drop(browser->catalog);
        browser->catalog = catalog_share(*read);
        browser->changes++;
    }
    background_drop(watch->reading);
    watch->reading = NULL;
}

static void start_reading(struct browser *browser, struct watch *watch)
{
    if (!watch->catalog_is_stale || watch->reading)
        return;
    watch->catalog_is_stale = false;
    watch->reading =
        background_start(browser->store, &catalog_ops, xcalloc(1, sizeof(struct catalog *)));
}

static void keep_up(struct browser *browser, struct watch *watch)
{
    if (seconds_now() >= watch->next_s) {
        watch->next_s = seconds_now() + WATCH_EVERY_S;
        watch->catalog_is_stale |=
            browser->follower && follower_deliver(browser->follower, browser);
        watch->catalog_is_stale |= store_has_changed(browser->store, &browser->store_version);
    }
    take_catalog(browser, watch);
    if (browser->stack.len < watch->depth)
        malloc_trim(0); /* a closed search or run leaves tens of megabytes */
    watch->depth = browser->stack.len;
    unsigned late_count = background_late_count();
    browser->changes += watch->late_count != late_count;
    watch->late_count = late_count;
}

static void show(struct browser *browser)
{
    int width, height;
    terminal_size(&width, &height);
    browser_draw(browser, width, height);
    terminal_show(&browser->screen);
}

/* At first only the top of the catalog is read, which is enough for the up and down keys. */
static bool needs_whole_catalog(const struct browser *browser, const struct event *event)
{
    return browser->catalog->is_partial && event->kind == EVENT_KEY &&
           !request_has_key(REQUEST_DOWN, event->key) && !request_has_key(REQUEST_UP, event->key);
}

static void finish_catalog(struct browser *browser, struct watch *watch)
{
    if (watch->reading)
        background_wait(watch->reading);
    take_catalog(browser, watch);
    show(browser);
}

static bool work(struct browser *browser)
{
    struct view *view = view_innermost(browser_top(browser));
    return view->ops->work && view->ops->work(view);
}

bool browser_run(struct browser *browser, struct error *error)
{
    if (!terminal_start(browser->options.theme, browser->options.mouse, error))
        return false;
    mallopt(M_ARENA_MAX, 2); /* else each short-lived thread leaves its own heap behind */
    struct watch watch = {.catalog_is_stale = browser->catalog->is_partial};
    for (bool stale = true; browser->stack.len;) {
        unsigned changes = browser->changes;
        watch.depth = MAX(watch.depth, browser->stack.len);
        if (note_edits_advance(browser))
            watch.catalog_is_stale = true;
        if (!stale)
            keep_up(browser, &watch);
        bool replaying = replay_queue_advance(browser);
        if (stale || replaying || changes != browser->changes)
            show(browser);
        stale = work(browser);
        start_reading(browser, &watch);
        bool expecting =
            watch.reading || background_is_busy() || watch.late_count != background_late_count();
        int wait_ms = expecting ? EXPECTING_MS : replaying ? REPLAYING_MS : IDLE_MS;
        struct event event = terminal_next_event(stale ? 0 : wait_ms);
        if (needs_whole_catalog(browser, &event))
            finish_catalog(browser, &watch);
        browser_handle(browser, &event);
        stale |= event.kind != EVENT_NONE;
    }
    terminal_stop();
    background_drop(watch.reading);
    return true;
}
