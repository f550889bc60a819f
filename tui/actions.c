#include "tui/actions.h"

#include "core/base/display.h"
#include "core/base/units.h"
#include "tui/browser.h"
#include "tui/state/edit.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"

static void view_source(struct browser *browser, struct version version)
{
    browser_push(browser, source_view_new(browser, version));
}

static void open_diff(struct browser *browser, struct version version)
{
    bool use_mark = browser->mark.run && !version_equal(browser->mark, version);
    struct version left = use_mark ? browser->mark : version_before(version);
    if (left.run)
        browser_push(browser, diff_view_new(browser, left, version));
    else
        browser_say(browser, ROLE_WARNING, "nothing comes before it: mark another version with m");
    if (use_mark)
        version_keep(&browser->mark, (struct version){0});
}

static void toggle_mark(struct browser *browser, struct version version)
{
    bool was_marked = version_equal(browser->mark, version);
    version_keep(&browser->mark, was_marked ? (struct version){0} : version);
    say_version(&browser->message, version);
    line_puts(&browser->message, ROLE_PLAIN,
              was_marked ? " is no longer marked"
                         : " is marked: press d on another version, in any run");
}

static bool is_replayable(struct browser *browser, struct version version)
{
    if (version.kernel == REFERENCE)
        browser_say(browser, ROLE_WARNING, "the reference is no kernel: each replay times it");
    return version.kernel != REFERENCE;
}

static void replay(struct browser *browser, struct version version)
{
    if (is_replayable(browser, version))
        browser_push(browser, replay_view_new(browser, (struct replay_order){.version = version}));
}

static void view_machine_code(struct browser *browser, struct version version)
{
    if (is_replayable(browser, version))
        browser_push(browser, inspect_view_new(browser, version, FOR_MACHINE_CODE));
}

static void view_counters(struct browser *browser, struct version version)
{
    if (is_replayable(browser, version))
        browser_push(browser, inspect_view_new(browser, version, FOR_COUNTERS));
}

/* Pressing the key again cancels the replays that are left. */
static void replay_all(struct browser *browser, struct version version)
{
    struct open_run *run = version.run;
    size_t count = run->run->kernels.len;
    if (replay_cancel_batch(&browser->replays, run)) {
        browser_say(browser, ROLE_PLAIN, "cancelled the replays of this run");
        return;
    }
    for (size_t kernel = 1; kernel <= count; kernel++) {
        struct replay_order order = {.version = version_of(run, (int64_t)kernel)};
        struct replay *ordered = replay_order(browser, order);
        ordered->is_of_batch = true;
        replay_drop(ordered);
    }
    if (!browser_top(browser)->inner)
        browser_push(browser, run_view_new(browser, run));
    run_view_show(browser_top(browser), TAB_KERNELS, NO_ITEM);
    browser_say(browser, ROLE_PLAIN, "replaying %zu version%s; R again cancels", count,
                plural((int64_t)count));
}

static void edit(struct browser *browser, struct version version)
{
    if (!is_replayable(browser, version))
        return;
    struct error error;
    struct replay_order order = {.version = version, .edited = edit_copy(version, &error)};
    if (order.edited.run)
        browser_push(browser, replay_view_new(browser, order));
    else
        browser_say(browser, ROLE_WARNING, "%s", error.message);
    open_run_drop(order.edited.run);
}

bool action_on_version(struct view *view, enum request request)
{
    static void (*const actions[REQUEST_COUNT])(struct browser *, struct version) = {
        [REQUEST_SOURCE] = view_source,
        [REQUEST_DIFF] = open_diff,
        [REQUEST_MARK] = toggle_mark,
        [REQUEST_REPLAY] = replay,
        [REQUEST_REPLAY_ALL] = replay_all,
        [REQUEST_EDIT] = edit,
        [REQUEST_MACHINE_CODE] = view_machine_code,
        [REQUEST_COUNTERS] = view_counters,
    };
    if (!actions[request] || !view->ops->version)
        return false;
    struct version version = view->ops->version(view);
    if (version.run && !version.run->run->summary.key && request != REQUEST_SOURCE)
        browser_say(view->browser, ROLE_WARNING, "this is an edited copy: go back to its replay");
    else if (version.run)
        actions[request](view->browser, version);
    else if (!view->browser->message.text.len) /* else the view has said why */
        browser_say(view->browser, ROLE_WARNING, "there is no kernel under the cursor");
    return true;
}

struct note_place note_place_of(struct version version)
{
    return version.run && version.kernel != REFERENCE
               ? (struct note_place){&version.run->run->summary, UNKNOWN, version.kernel, NULL}
               : (struct note_place){0};
}

bool action_on_note(struct view *view, enum request request)
{
    if ((request != REQUEST_WRITE_NOTE && request != REQUEST_TAG) || !view->ops->note_place)
        return false;
    struct note_place place = view->ops->note_place(view);
    if (!place.run || !place.run->key)
        return browser_say(view->browser, ROLE_WARNING,
                           "a note goes on a stored run, a turn or a version");
    note_edit_ask(view, place, request == REQUEST_TAG ? NOTE_TAGS : NOTE_TEXT);
    return true;
}

bool action_copy(struct browser *browser, struct str text)
{
    if (!text.len)
        return browser_say(browser, ROLE_WARNING, "there is nothing to copy here");
    /* Pasted into a shell, a raw escape could end the paste and run what follows. */
    struct buf harmless = {0};
    display_text(&harmless, text);
    terminal_copy(buf_str(&harmless));
    buf_release(&harmless);
    return browser_say(browser, ROLE_PLAIN, "sent %s to the clipboard",
                       format_bytes((int64_t)text.len).text);
}
