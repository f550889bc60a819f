#include "tui/state/inspection.h"

#include <inttypes.h>

#include "core/explain/code_sheet.h"
#include "core/store/replays.h"
#include "tui/views/labels.h"

static bool is_stored(struct version version)
{
    return version.run && version.run->run->summary.key;
}

static const struct replay_result *own_result(const struct inspection *inspection,
                                              enum purpose purpose)
{
    return inspection->replays[purpose] ? inspection->replays[purpose]->result : NULL;
}

/* Or NULL. There is at most one. */
static struct replay *under_way(const struct inspection *inspection)
{
    for (enum purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        if (inspection->replays[purpose] && !own_result(inspection, purpose))
            return inspection->replays[purpose];
    return NULL;
}

static void forget(struct inspection *inspection)
{
    result_free(inspection->stored);
    arena_release(&inspection->arena);
    inspection->arena = (struct arena){0};
    inspection->stored = NULL;
    inspection->code = NULL;
}

/* Its own replays come first, as they may not be stored yet, or ever. */
void inspection_refresh(struct inspection *inspection)
{
    struct open_run *run = inspection->version.run;
    const struct kernel *kernel = version_kernel(inspection->version);
    const struct replay_result *own = own_result(inspection, FOR_COUNTERS);
    forget(inspection);
    inspection->figures = version_figures_of(inspection->name, &LOGGED_NOTHING, NULL, NULL);
    for (enum purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        if (found_machine_code(own_result(inspection, purpose)))
            inspection->code = own_result(inspection, purpose)->machine_code;
    if (kernel && is_stored(inspection->version)) {
        inspection->figures =
            stored_figures(run->store, run->run, kernel, inspection->name, &inspection->stored);
        if (!inspection->code)
            inspection->code = store_machine_code(run->store, run->run, kernel, &inspection->arena);
    }
    if (kernel && own &&
        (own->counters || (own->launches && !asked_for_counters(inspection->stored))))
        inspection->figures = version_figures_of(inspection->name, &kernel->logged,
                                                 &inspection->figures.of[FROM_LOG], own);
}

void inspection_open(struct inspection *inspection, struct version version, struct version other)
{
    struct inspection opened = {0};
    version_keep(&opened.version, version);
    if (!is_stored(version))
        version_keep(&opened.original, other);
    bool is_apart = is_stored(version) && is_stored(other) &&
                    version.run->run->summary.key != other.run->run->summary.key;
    if (!is_stored(version) || version.kernel == REFERENCE)
        opened.name = xstrdup(is_stored(version) ? "ref" : "edited");
    else
        opened.name = xasprintf("%.*s%sk%" PRId64, is_apart ? 6 : 0, version.run->run->summary.id,
                                is_apart ? ":" : "", version.kernel);
    inspection_release(inspection);
    *inspection = opened;
    inspection_refresh(inspection);
}

/* Counters go on, and are stored. A build that nobody will look at does not. */
static void drop_replay(struct inspection *inspection, enum purpose purpose)
{
    struct replay *replay = inspection->replays[purpose];
    if (replay && !replay->result && purpose == FOR_MACHINE_CODE)
        replay_cancel(replay);
    if (replay)
        replay_drop(replay);
    inspection->replays[purpose] = NULL;
}

void inspection_release(struct inspection *inspection)
{
    for (enum purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        drop_replay(inspection, purpose);
    forget(inspection);
    free(inspection->name);
    open_run_drop(inspection->version.run);
    open_run_drop(inspection->original.run);
    *inspection = (struct inspection){0};
}

bool inspection_is_busy(const struct inspection *inspection)
{
    return under_way(inspection);
}

void inspection_cancel(struct inspection *inspection)
{
    if (under_way(inspection))
        replay_cancel(under_way(inspection));
}

void inspection_order(struct inspection *inspection, struct browser *browser, enum purpose purpose)
{
    struct replay_order order = {.version = inspection->version, .purpose = purpose};
    if (!is_stored(order.version))
        order = (struct replay_order){inspection->original, order.version, .purpose = purpose};
    if (inspection_is_busy(inspection) || !order.version.run || order.version.kernel == REFERENCE)
        return;
    drop_replay(inspection, purpose);
    inspection->replays[purpose] = replay_order(browser, order);
    inspection_refresh(inspection);
}

void inspection_complete(struct inspection *inspection, struct browser *browser,
                         enum purpose purpose)
{
    const struct replay *measuring = inspection->replays[FOR_COUNTERS];
    bool was_tried = inspection->replays[purpose] || (measuring && measuring->is_cancelling);
    if (!was_tried &&
        (purpose == FOR_MACHINE_CODE ? !inspection->code
                                     : !asked_for_counters(inspection->figures.replay)))
        inspection_order(inspection, browser, purpose);
}

void say_inspection_progress(struct line *line, const struct inspection *inspection)
{
    const struct replay *replay = under_way(inspection);
    if (!replay)
        return;
    const struct replay_progress *progress = &replay->progress;
    line_gap(line);
    say_spinner(line);
    line_printf(line, ROLE_ACCENT, " %s: %s", inspection->name,
                replay->is_cancelling                 ? "cancelling"
                : progress->stage == STAGE_INSPECTING ? progress->detail
                                                      : replay_stage_names[progress->stage]);
}

void say_missing_code(struct line *line, const struct inspection *inspection)
{
    const struct replay_result *own = own_result(inspection, FOR_MACHINE_CODE);
    if (inspection_is_busy(inspection))
        line_printf(line, ROLE_FAINT, "building %s in the sandbox", inspection->name);
    else if (inspection->version.kernel == REFERENCE)
        line_puts(line, ROLE_WARNING,
                  "the reference has no machine code: its kernels are PyTorch's");
    else
        line_printf(line, ROLE_WARNING, "%s has no machine code: %s", inspection->name,
                    own ? why_no_machine_code(own) : "none is stored");
}

void say_measuring(struct line *line, const struct inspection *inspection)
{
    const struct replay_result *own = own_result(inspection, FOR_COUNTERS);
    if (inspection->replays[FOR_COUNTERS] && !own)
        line_printf(line, ROLE_FAINT, "replaying %s with counters, in the sandbox",
                    inspection->name);
    else if (own && !own->launches)
        line_printf(line, ROLE_WARNING, "%s was not measured: %.*s", inspection->name,
                    STR_ARG(str_of(own->reason ? own->reason : own->counters_note)));
}
