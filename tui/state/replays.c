#include "tui/state/replays.h"

#include <stdio.h>

#include "core/store/replays.h"
#include "gpu/replay_thread.h"
#include "import/references.h"
#include "tui/browser.h"
#include "tui/state/background.h"
#include "tui/state/slice.h"
#include "tui/views/labels.h"

enum { AT_ONCE = 3 }; /* their builds overlap; the GPU takes them in turn */

static bool is_plain(const struct replay_order *order)
{
    return !order->edited.run && !order->rival.run;
}

struct replay *replay_under_way(const struct replay_queue *queue, struct version version)
{
    VEC_EACH (replay, &queue->unfinished)
        if (is_plain(&(*replay)->order) && !(*replay)->is_cancelling && !(*replay)->result &&
            (*replay)->order.purpose != FOR_MACHINE_CODE &&
            version_equal((*replay)->order.version, version))
            return *replay;
    return NULL;
}

struct replay *replay_order(struct browser *browser, struct replay_order order)
{
    struct replay *replay = replay_under_way(&browser->replays, order.version);
    if (!replay || !is_plain(&order) || replay->order.strict != order.strict ||
        replay->order.purpose != order.purpose) {
        replay = xmalloc(sizeof *replay);
        *replay = (struct replay){
            .order.strict = order.strict, .order.purpose = order.purpose, .users = 1};
        version_keep(&replay->order.version, order.version);
        version_keep(&replay->order.edited, order.edited);
        version_keep(&replay->order.edited_from, order.edited_from);
        version_keep(&replay->order.rival, order.rival);
        VEC_PUSH(&browser->replays.unfinished, replay);
    }
    replay->users++;
    return replay;
}

void replay_cancel(struct replay *replay)
{
    replay->is_cancelling = true;
    if (replay->thread)
        replay_thread_cancel(replay->thread);
}

bool replay_cancel_batch(struct replay_queue *queue, const struct open_run *run)
{
    bool found = false;
    VEC_EACH (replay, &queue->unfinished) {
        if ((*replay)->is_of_batch && !(*replay)->is_cancelling && !(*replay)->result &&
            (*replay)->order.version.run->run->summary.key == run->run->summary.key) {
            replay_cancel(*replay);
            found = true;
        }
    }
    return found;
}

void replay_drop(struct replay *replay)
{
    if (--replay->users)
        return;
    if (replay->thread)
        replay_thread_free(replay->thread);
    background_drop(replay->saving);
    result_free(replay->result);
    open_run_drop(replay->order.version.run);
    open_run_drop(replay->order.edited.run);
    open_run_drop(replay->order.edited_from.run);
    open_run_drop(replay->order.rival.run);
    arena_release(&replay->arena);
    free(replay);
}

static struct job *job_for(struct browser *browser, struct version version, bool strict,
                           struct error *error)
{
    struct replay_options options = browser->options.replay;
    struct run *run = version.run->run;
    struct task task = {0};
    struct job *job = NULL;
    options.strict = strict;
    /* --ref is for the runs that were opened with it; the others have tasks of their own. */
    if (!key_set_has(&browser->opened, run->summary.key)) {
        options.reference = (struct str){0};
        options.task_path = options.check = NULL;
    }
    browser->replays.finder.folder = browser->options.tasks;
    if (!browser->options.tasks || options.reference.data ||
        run_has_own_reference(browser->store, run) ||
        reference_find(&browser->replays.finder, &run->summary, version_text(version), &task,
                       error)) {
        options.reference = task.layout ? task.text : options.reference;
        options.task_path = task.layout ? task.path : options.task_path;
        job = job_new(browser->store, run, version_kernel(version), &options, error);
    }
    task_release(&task);
    return job;
}

struct job *replay_make_job(struct browser *browser, const struct replay_order *order,
                            struct error *error)
{
    struct job *job = job_for(browser, order->version, order->strict, error);
    if (job && order->purpose == FOR_MACHINE_CODE)
        job_only_disassemble(job);
    else if (job)
        job->counters = order->purpose == FOR_COUNTERS;
    if (job && order->edited.run)
        job_replace_source(job, version_text(order->edited), version_path(order->edited));
    if (!job || !order->rival.run)
        return job;
    struct job *rival = job_for(browser, order->rival, order->strict, error);
    if (!rival) {
        job_free(job);
        return NULL;
    }
    job_add_rival(job, rival);
    job_free(rival);
    return job;
}

static void end_unstarted(struct replay *replay, enum cause cause, const char *reason)
{
    replay->result = result_new();
    result_fail(replay->result, cause, reason);
    replay->started_s = replay->ended_s = seconds_now();
}

static struct kept_state copy_of(struct replay *replay, const struct job *job)
{
    const struct replay_order *order = &replay->order;
    return (struct kept_state){
        .path = version_path(order->version),
        .source = version_text(order->edited),
        .edited_from = version_text(order->edited_from.run ? order->edited_from : order->version),
        .reference = arena_copy(&replay->arena, job->reference),
        .task_path = arena_strdup(&replay->arena, job->task_path)};
}

static void start(struct browser *browser, struct replay *replay)
{
    struct error error;
    struct job *job = replay_make_job(browser, &replay->order, &error);
    if (!job) {
        end_unstarted(replay, CAUSE_MACHINE, error.message);
        return;
    }
    if (!browser->replays.replayer)
        browser->replays.replayer = replayer_new(browser->options.python);
    if (replay->order.edited.run)
        replay->copy = copy_of(replay, job);
    replay->started_s = seconds_now();
    replay->thread = replay_thread_start(browser->replays.replayer, job);
}

/* Borrows from its replay, which stays in the queue until this is done. */
struct saving {
    struct race_entrant sides[2]; /* the version, and its rival in a race */
    struct kept_state copy;       /* has a source if that ran in the version's place */
    const struct replay_result *result;
    bool only_code, is_race, is_stored;
    struct label kept_as;
    struct error error;
};

static bool keep_copy(struct store *store, struct saving *saving)
{
    struct kept_place place = {0};
    struct run *origin = store_load_run(store, saving->sides[0].run_key);
    saving->copy.origin = origin;
    saving->copy.result = saving->is_race ? NULL : saving->result;
    bool ok = store_check(store, &saving->error) &&
              store_keep(store, &saving->copy, &place, &saving->error);
    saving->sides[0] = (struct race_entrant){place.key, saving->copy.source};
    saving->kept_as = label_of("%.6s:k%d", place.id, (int)place.kernel);
    run_free(origin);
    return ok;
}

static bool save_result(struct store *store, struct saving *saving)
{
    const struct race_entrant *own = &saving->sides[0];
    struct replay_result result = *saving->result;
    if (saving->copy.source.data && !keep_copy(store, saving))
        return false;
    if (saving->copy.source.data)
        result.claim.address = saving->kept_as.text;
    if (saving->is_race)
        return !race_was_run(&result) ||
               store_save_race(store, saving->sides, &result, &saving->error);
    if (saving->only_code)
        return store_save_machine_code(store, own->run_key, own->source, result.machine_code,
                                       &saving->error);
    return saving->copy.source.data ||
           store_save_replay(store, own->run_key, own->source, &result, &saving->error);
}

static void save(struct store *store, void *work)
{
    ((struct saving *)work)->is_stored = save_result(store, work);
}

static void release_saving(void *work)
{
    (void)work;
}

/* Opening the counters on a machine that cannot replay leaves no trace. */
static bool is_to_be_stored(const struct replay *replay)
{
    const struct replay_result *result = replay->result;
    if (replay->order.edited.run) /* the text is the user's work, whatever came of it */
        return replay->order.purpose == FOR_VERDICT;
    if (replay->order.rival.run || result->cancelled)
        return race_was_run(result);
    if (replay->order.purpose == FOR_MACHINE_CODE)
        return found_machine_code(result);
    return replay->order.purpose == FOR_VERDICT || result->verdict != VERDICT_NOT_RUN;
}

static struct race_entrant entrant_of(struct version version)
{
    return version.run ? (struct race_entrant){version.run->run->summary.key, version_text(version)}
                       : (struct race_entrant){0};
}

static void collect(struct browser *browser, struct replay *replay)
{
    static const struct background_ops ops = {save, release_saving};
    replay->progress = replay_thread_progress(replay->thread);
    replay->result = replay_thread_take_result(replay->thread);
    if (!replay->result)
        return;
    replay->ended_s = seconds_now();
    replay_thread_free(replay->thread);
    replay->thread = NULL;
    browser->changes++;
    if (!is_to_be_stored(replay))
        return;
    const struct replay_order *order = &replay->order;
    struct saving *saving = xmalloc(sizeof *saving);
    *saving = (struct saving){{entrant_of(order->version), entrant_of(order->rival)},
                              replay->copy,
                              replay->result,
                              order->purpose == FOR_MACHINE_CODE,
                              order->rival.run,
                              .error = {"the database cannot be opened"}};
    replay->saving = background_start(browser->store, &ops, saving);
}

/* A view that shows the replay holds a share of it, and needs no message. */
static void announce(struct browser *browser, struct replay *replay)
{
    browser->changes++;
    browser->replays.ended++;
    const struct saving *saving = background_result(replay->saving);
    if (saving && !saving->is_stored) {
        browser_say(browser, ROLE_BAD, "the replay's result was not stored: %s",
                    saving->error.message);
        return;
    }
    if (saving && replay->order.edited.run)
        replay->kept_as = arena_strdup(&replay->arena, saving->kept_as.text);
    if (replay->users > 1 || replay->is_cancelling || replay->order.purpose == FOR_MACHINE_CODE)
        return;
    line_clear(&browser->message);
    line_printf(&browser->message, ROLE_PLAIN, "replayed %s ",
                run_title(&replay->order.version.run->run->summary));
    say_version(&browser->message, replay->order.version);
    line_puts(&browser->message, ROLE_PLAIN, replay->order.edited.run ? ", edited: " : ": ");
    say_replayed(&browser->message, replay->result);
    if (replay->result->verdict == VERDICT_NOT_RUN)
        line_printf(&browser->message, ROLE_PLAIN, ": %s", replay->result->reason);
}

bool replay_queue_advance(struct browser *browser)
{
    struct replay_queue *queue = &browser->replays;
    size_t before = queue->unfinished.len, kept = 0, ahead = 0;
    for (size_t i = 0; i < before; i++) {
        struct replay *replay = queue->unfinished.items[i];
        bool is_watched = replay->users > 1;
        if (replay->thread)
            collect(browser, replay);
        else if (!replay->result && replay->is_cancelling)
            end_unstarted(replay, CAUSE_CANCELLED, "cancelled");
        else if (!replay->result && (ahead < AT_ONCE || is_watched))
            start(browser, replay);
        ahead += !replay->result;
        if (replay->result && (!replay->saving || background_result(replay->saving))) {
            announce(browser, replay);
            replay_drop(replay);
        } else {
            queue->unfinished.items[kept++] = replay;
        }
    }
    queue->unfinished.len = kept;
    return before > 0;
}

/* The screen has been given back by now. */
static void finish_saving(struct background *work)
{
    if (!background_result(work))
        fputs("warpback: waiting for another writer, to store a replay's result\n", stderr);
    const struct saving *saving = background_wait(work);
    if (!saving->is_stored)
        fputs("warpback: a replay's result could not be stored\n", stderr);
}

void replay_queue_release(struct replay_queue *queue)
{
    VEC_EACH (replay, &queue->unfinished)
        replay_cancel(*replay);
    VEC_EACH (replay, &queue->unfinished) {
        if ((*replay)->saving)
            finish_saving((*replay)->saving);
        replay_drop(*replay);
    }
    VEC_RELEASE(&queue->unfinished);
    task_finder_release(&queue->finder);
    if (queue->replayer)
        replayer_free(queue->replayer);
}
