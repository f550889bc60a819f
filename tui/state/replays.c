#include "tui/state/replays.h"

#include "core/store/replays.h"
#include "gpu/replay_thread.h"
#include "tui/browser.h"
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
        if (is_plain(&(*replay)->order) && !(*replay)->is_cancelling &&
            version_equal((*replay)->order.version, version))
            return *replay;
    return NULL;
}

struct replay *replay_order(struct browser *browser, struct replay_order order)
{
    struct replay *replay = replay_under_way(&browser->replays, order.version);
    if (!replay || !is_plain(&order) || replay->order.strict != order.strict) {
        replay = xmalloc(sizeof *replay);
        *replay = (struct replay){.order.strict = order.strict, .users = 1};
        version_keep(&replay->order.version, order.version);
        version_keep(&replay->order.edited, order.edited);
        version_keep(&replay->order.rival, order.rival);
        VEC_PUSH(&browser->replays.unfinished, replay);
    }
    replay->users++;
    return replay;
}

void replay_cancel(struct replay *replay)
{
    replay->is_cancelling = true;
    if (replay->task)
        replay_task_cancel(replay->task);
}

bool replay_cancel_batch(struct replay_queue *queue, const struct open_run *run)
{
    bool found = false;
    VEC_EACH (replay, &queue->unfinished) {
        if ((*replay)->is_of_batch && !(*replay)->is_cancelling &&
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
    if (replay->task)
        replay_task_free(replay->task);
    json_decref(replay->result);
    open_run_drop(replay->order.version.run);
    open_run_drop(replay->order.edited.run);
    open_run_drop(replay->order.rival.run);
    free(replay);
}

static json_t *job_for(struct browser *browser, struct version version, bool strict,
                       struct error *error)
{
    struct replay_options options = browser->options.replay;
    options.strict = strict;
    return job_new(browser->store, version.run->run, version_kernel(version), &options, error);
}

json_t *replay_make_job(struct browser *browser, const struct replay_order *order,
                        struct error *error)
{
    json_t *job = job_for(browser, order->version, order->strict, error);
    if (job && order->edited.run)
        job_replace_source(job, version_text(order->edited), version_path(order->edited));
    if (!job || !order->rival.run)
        return job;
    json_t *rival = job_for(browser, order->rival, order->strict, error);
    if (!rival) {
        json_decref(job);
        return NULL;
    }
    job_add_rival(job, rival);
    json_decref(rival);
    return job;
}

static void end_unstarted(struct replay *replay, const char *reason)
{
    replay->result = json_object();
    json_put_string(replay->result, "verdict", verdict_names[VERDICT_NOT_RUN]);
    json_put_string(replay->result, "reason", reason);
    replay->started_s = replay->ended_s = seconds_now();
}

static void start(struct browser *browser, struct replay *replay)
{
    struct error error;
    json_t *job = replay_make_job(browser, &replay->order, &error);
    if (!job) {
        end_unstarted(replay, error.message);
        return;
    }
    if (!browser->replays.replayer)
        browser->replays.replayer = replayer_new(browser->options.python);
    replay->started_s = seconds_now();
    replay->task = replay_task_start(browser->replays.replayer, job);
}

static void collect(struct browser *browser, struct replay *replay)
{
    replay->progress = replay_task_progress(replay->task);
    replay->result = json_incref(replay_task_result(replay->task));
    if (!replay->result)
        return;
    replay->ended_s = seconds_now();
    replay_task_free(replay->task);
    replay->task = NULL;
    struct version version = replay->order.version;
    struct error error;
    if (is_plain(&replay->order) && !json_get_flag(replay->result, "cancelled") &&
        !store_save_replay(browser->store, version.run->run->summary.key, version_text(version),
                           replay->result, &error))
        browser_say(browser, ROLE_BAD, "the replay's result was not stored: %s", error.message);
}

/* A view that shows the replay holds a share of it, and needs no message. */
static void announce(struct browser *browser, const struct replay *replay)
{
    browser->changes++;
    browser->replays.ended++;
    if (replay->users > 1 || replay->is_cancelling)
        return;
    line_clear(&browser->message);
    line_printf(&browser->message, ROLE_PLAIN, "replayed %s ",
                run_title(&replay->order.version.run->run->summary));
    say_version(&browser->message, replay->order.version);
    line_puts(&browser->message, ROLE_PLAIN, replay->order.edited.run ? ", edited: " : ": ");
    say_replayed(&browser->message, replay->result);
    if (json_member_is(replay->result, "verdict", verdict_names[VERDICT_NOT_RUN]))
        line_printf(&browser->message, ROLE_PLAIN, ": %.*s",
                    STR_ARG(json_get_str(replay->result, "reason")));
}

bool replay_queue_advance(struct browser *browser)
{
    struct replay_queue *queue = &browser->replays;
    size_t before = queue->unfinished.len, kept = 0;
    for (size_t i = 0; i < before; i++) {
        struct replay *replay = queue->unfinished.items[i];
        if (replay->task)
            collect(browser, replay);
        else if (replay->is_cancelling)
            end_unstarted(replay, "cancelled");
        else if (kept < AT_ONCE || replay->users > 1) /* one that is being watched goes first */
            start(browser, replay);
        if (replay->result) {
            announce(browser, replay);
            replay_drop(replay);
        } else {
            queue->unfinished.items[kept++] = replay;
        }
    }
    queue->unfinished.len = kept;
    return before > 0;
}

void replay_queue_release(struct replay_queue *queue)
{
    VEC_EACH (replay, &queue->unfinished)
        replay_cancel(*replay);
    VEC_EACH (replay, &queue->unfinished)
        replay_drop(*replay);
    VEC_RELEASE(&queue->unfinished);
    if (queue->replayer)
        replayer_free(queue->replayer);
}
