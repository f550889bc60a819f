#include "tui/state/preview.h"

#include "core/store/watch.h"
#include "tui/browser.h"
#include "tui/views/labels.h"

enum { SHORT_RUN = 400 }; /* turns and calls; they load in about a millisecond */

struct preview_load {
    int64_t key, version;
    struct run *run;
};

static void load(struct store *store, void *argument)
{
    struct preview_load *work = argument;
    work->version = store_run_version(store, work->key);
    work->run = store_load_run(store, work->key);
}

static void release_work(void *work)
{
    run_free(((struct preview_load *)work)->run);
}

static void keep(struct preview *preview, struct open_run *run, int64_t version)
{
    open_run_drop(preview->run);
    preview->run = run;
    preview->run_version = version;
}

/* Takes in what has finished loading. True if the preview then holds this run. */
static bool holds(struct preview *preview, struct store *store, int64_t key)
{
    struct preview_load *work = background_result(preview->loading);
    if (work && work->run && work->key == key) {
        keep(preview, open_run_new(store, work->run), work->version);
        work->run = NULL;
    }
    if (work) {
        background_drop(preview->loading);
        preview->loading = NULL;
    }
    return preview->run && preview->run->run->summary.key == key &&
           preview->run_version == store_run_version(store, key);
}

struct open_run *preview_open(struct preview *preview, struct browser *browser,
                              const struct run_summary *run)
{
    if (preview->loading)
        background_wait(preview->loading);
    if (holds(preview, browser->store, run->key)) {
        open_run_refresh(preview->run);
    } else {
        int64_t version = store_run_version(browser->store, run->key);
        keep(preview, browser_open_run(browser, run->key), version);
    }
    return preview->run;
}

struct open_run *preview_if_loaded(struct preview *preview, struct browser *browser,
                                   const struct run_summary *run)
{
    static const struct background_ops ops = {load, release_work};
    if (holds(preview, browser->store, run->key))
        return preview->run;
    if (preview->loading || store_run_version(browser->store, run->key) == UNKNOWN)
        return NULL;
    if (run->turns + run->calls <= SHORT_RUN)
        return preview_open(preview, browser, run);
    struct preview_load *work = xmalloc(sizeof *work);
    *work = (struct preview_load){.key = run->key};
    preview->loading = background_start(browser->store, &ops, work);
    return holds(preview, browser->store, run->key) ? preview->run : NULL;
}

void preview_draw(struct preview *preview, struct browser *browser, const struct run_summary *run,
                  struct area area)
{
    area_fill(area_take_top(&area, 1), L'─', ROLE_RULE);
    area_take_left(&area, 1);
    struct line line = {0};
    line_puts(&line, ROLE_STRONG, run_title(run));
    if (run->model)
        line_printf(&line, ROLE_ACCENT, "  %s", run->model);
    const char *facts[] = {run->id, run->gpu, run->started_at, run->format};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i])
            line_printf(&line, ROLE_FAINT, "  %s", facts[i]);
    area_put(area_take_top(&area, 1), &line);

    struct open_run *loaded = preview_if_loaded(preview, browser, run);
    line_clear(&line);
    say_note(&line, notes_on_run(&run->notes));
    if (line.text.len)
        area_put(area_take_top(&area, 1), &line);
    line_clear(&line);
    if (loaded)
        say_explanation(&line, loaded);
    area_take_top(&area, area_wrap(area, &line, 0));
    area_printf(area, ROLE_FAINT, "%s", run->source ? run->source : "");
    line_release(&line);
}

void preview_release(struct preview *preview)
{
    open_run_drop(preview->run);
    background_drop(preview->loading);
}
