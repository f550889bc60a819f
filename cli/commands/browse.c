#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/help/suggest.h"
#include "cli/replay/resolve.h"
#include "core/store/kept.h"
#include "core/system/files.h"
#include "import/references.h"
#include "tui/browser.h"
#include "tui/views/views.h"

enum { SCREENFUL = 256 }; /* runs */

static bool read_theme(const struct invocation *invocation, enum theme *theme)
{
    static const char *const names[THEME_COUNT] = {"auto", "dark", "light", "none"};
    const char *name = flag_value(invocation, "theme");
    name = name ? name : getenv("WARPBACK_THEME");
    for (*theme = THEME_AUTO; *theme < THEME_COUNT; ++*theme)
        if (!name || !*name || strcmp(name, names[*theme]) == 0)
            return true;
    complain("unknown theme '%s'; use auto, dark, light or none", name);
    return false;
}

static bool read_options(const struct invocation *invocation, struct replay_settings *settings,
                         struct browser_options *options)
{
    if (!replay_settings_read(settings, invocation))
        return false;
    if (settings->task.layout && !invocation->args.len)
        return !complain("--ref needs a file or a run to open; --tasks serves all runs");
    *options = (struct browser_options){
        .mouse = !flag_given(invocation, "no-mouse"),
        .python = flag_value(invocation, "python"),
        .replay = settings->options,
        .tasks = settings->tasks ? settings->tasks->folder : NULL,
    };
    return read_theme(invocation, &options->theme);
}

static bool shows_progress;

static void show_progress(void *context, const struct import_progress *progress)
{
    (void)context;
    fprintf(stderr, "\rimporting %zu/%zu\033[K", progress->files_done, progress->files);
    shows_progress = true;
}

static void erase_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}

/* The message also goes to stderr, where it can be read after the browser has closed. */
static void report(void *browser, const char *message)
{
    erase_progress();
    complain("%s", message);
    browser_warn(browser, message);
}

static void list_runs(struct browser *browser, bool only_opened, size_t at_first)
{
    browser_read_catalog(browser, at_first);
    browser_push(browser,
                 runs_view_new(browser, (struct run_set){.only_opened = only_opened}, NULL));
}

static enum exit_status follow_paths(struct browser *browser, const struct invocation *invocation)
{
    if (!invocation->args.len)
        return complain("--follow needs a folder or a file");
    VEC_EACH (path, &invocation->args)
        if (!folder_exists(*path) && !file_exists(*path))
            return complain("cannot follow '%s': there is no such folder or file", *path);
    browser->follower = follower_start(browser, invocation->args.items, invocation->args.len);
    list_runs(browser, true, SIZE_MAX);
    return EXIT_OK;
}

/* So that the runs show their task, and keep it, as after a replay. */
static void attach_tasks(struct browser *browser, const struct invocation *invocation,
                         const int64_t *keys, size_t count)
{
    const struct browser_options *options = &browser->options;
    struct attach_outcome outcome = {0};
    struct error error;
    bool ok = !options->tasks || reference_attach_checkout(browser->store, keys, count,
                                                           options->tasks, &outcome, &error);
    for (size_t i = 0; ok && options->replay.reference.data && i < count; i++) {
        struct run *run = store_load_run(browser->store, keys[i]);
        ok = !run || replay_supply_reference(invocation, &options->replay, run, &error);
        run_free(run);
    }
    if (!ok || outcome.missing)
        report(browser, error.message);
    key_set_add(&browser->opened, keys, count);
}

static enum exit_status open_paths(struct browser *browser, const struct invocation *invocation,
                                   const struct replay_settings *settings)
{
    struct import_options options = {.report = report,
                                     .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                                     .context = browser,
                                     .has_reference = settings->task.layout != TASK_NONE,
                                     .python = browser->options.python};
    struct import_summary summary = {0};
    import_with_tasks(invocation, settings, &options, &summary);
    erase_progress();
    attach_tasks(browser, invocation, summary.run_keys.items, summary.run_keys.len);
    key_set_add(&browser->opened, summary.noted_keys.items, summary.noted_keys.len);
    bool failed = summary.refused || !browser->opened.len;
    if (browser->opened.len)
        list_runs(browser, true, SIZE_MAX);
    else if (!summary.refused && !summary.failed && !summary.notes)
        complain("found no logs in '%s'", invocation->args.items[0]);
    if (summary.noted_keys.len && !summary.run_keys.len)
        browser_push(browser, notes_view_new(browser, (struct run_set){.only_opened = true}));
    import_summary_release(&summary);
    return summary.failed ? EXIT_TROUBLE : failed ? EXIT_NO : EXIT_OK;
}

static void show_target(struct view *view, const struct open_run *open, const struct target *target)
{
    const struct timeline *timeline = &open->timeline;
    if (target->kind == TARGET_KERNEL)
        run_view_show_version(view, target->kernel->number);
    else if (target->kind == TARGET_GAP)
        run_view_show(view, TAB_KERNELS,
                      (size_t)(timeline->gaps.items[target->gap - 1] - timeline->items));
    else if (target->kind == TARGET_REFERENCE)
        run_view_show(view, TAB_TASK, 0);
    else if (target->kind == TARGET_TURN)
        run_view_show_place(view, target->turn->number, UNKNOWN);
}

static enum exit_status open_address(struct browser *browser, const struct invocation *invocation)
{
    const char *address = invocation->args.items[0];
    struct target target;
    struct error error;
    if (!address_resolve(browser->store, address, &target, &error)) {
        if (strstr(error.message, "no run matches"))
            return complain("'%s' is no file, run or command%s", address,
                            suggest_command(address).text);
        return complain("%s", error.message);
    }
    if (browser->options.tasks || browser->options.replay.reference.data) {
        attach_tasks(browser, invocation, &target.run->summary.key, 1);
        target_release(&target);
        if (!address_resolve(browser->store, address, &target, &error))
            return complain("%s", error.message);
    }
    struct open_run *run = open_run_new(browser->store, target.run);
    list_runs(browser, false, SIZE_MAX);
    runs_view_select(browser_top(browser), run->run->summary.key);
    browser_push(browser, run_view_new(browser, run));
    show_target(browser_top(browser), run, &target);
    open_run_drop(run);
    return EXIT_OK;
}

static bool is_path(const char *word)
{
    return strcmp(word, "-") == 0 || strchr(word, '/') || access(word, F_OK) == 0;
}

static bool is_kept_file(const struct invocation *invocation, const char *path)
{
    return !flag_given(invocation, "ref") && store_kept_run_of(invocation->store, path) != UNKNOWN;
}

static enum exit_status open_arguments(struct browser *browser, const struct invocation *invocation,
                                       const struct replay_settings *settings)
{
    if (flag_given(invocation, "follow"))
        return follow_paths(browser, invocation);
    const char *first = invocation->args.len ? invocation->args.items[0] : "-";
    if (invocation->args.len == 1 && (!is_path(first) || is_kept_file(invocation, first)))
        return open_address(browser, invocation);
    if (!is_path(first) && nearest_command(first))
        return complain("'%s' is no file or command%s", first, suggest_command(first).text);
    if (invocation->args.len)
        return open_paths(browser, invocation, settings);
    list_runs(browser, false, SCREENFUL);
    return EXIT_OK;
}

static enum exit_status browse(struct invocation *invocation, struct replay_settings *settings)
{
    struct browser_options options;
    if (!read_options(invocation, settings, &options) || !invocation_store(invocation))
        return EXIT_TROUBLE;
    struct browser browser;
    struct error error;
    browser_init(&browser, invocation->store, &options);
    enum exit_status status = open_arguments(&browser, invocation, settings);
    if (browser.stack.len && !browser_run(&browser, &error))
        status = complain("%s", error.message);
    browser_release(&browser);
    terminal_pass_on_signal();
    return status;
}

static enum exit_status run_browse(struct invocation *invocation)
{
    struct replay_settings settings;
    enum exit_status status = browse(invocation, &settings);
    replay_settings_release(&settings);
    return status;
}

static const struct flag flags[] = {
    {"follow", 0, NULL, "keep importing the paths, to watch a sweep as it is written"},
    {"theme", 0, "NAME", "auto, dark, light or none (default: $WARPBACK_THEME, else auto)"},
    {"no-mouse", 0, NULL, "leave the mouse to the terminal"},
    {"device", 0, "N|cpu", "where replays run"},
    {"python", 0, "EXE", "the Python with PyTorch that replays use"},
    {"timeout", 0, "S", "the time limit of a replay, in seconds"},
    {"no-sandbox", 0, NULL, "replay without the sandbox; only for code that you trust"},
    {0},
};

const struct command browse_command = {
    .name = "browse",
    .arguments = "[PATH... | ADDRESS]",
    .summary = "browse runs; paths are imported first",
    .details = "In the browser, ? lists the keys and q goes back.",
    .examples = "warpback\nwarpback runs/last-night/\nwarpback --follow runs/tonight/\nwarpback "
                "softmax:k3\n"
                "warpback submission.py --ref problems/pmpp_v2/histogram_py",
    .flags = {flags, task_flags},
    .max_args = ANY_NUMBER,
    .run = run_browse,
};
