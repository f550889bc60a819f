#include "core/store/kept.h"

#include <stdio.h>
#include <time.h>

#include "core/store/notes.h"
#include "core/store/replays.h"
#include "core/store/sql.h"

static const char *now(struct run *run)
{
    return run_name(run, str_of(format_instant((double)time(NULL)).text));
}

/* A file that is given another task starts another run, since neither's results hold for both. */
static const char *id_for(struct run *run, const struct kept_state *state)
{
    const struct run_summary *origin = &state->origin->summary;
    if (origin->key > 0 && run_is_kept(origin))
        return arena_strdup(&run->arena, origin->id);
    return run_id_for(run, str_of(origin->key > 0
                                      ? arena_printf(&run->arena, "edits\n%s", origin->id)
                                      : arena_printf(&run->arena, "kept\n%s\n%s", origin->source,
                                                     state->task_path ? state->task_path : "")));
}

/* It borrows from the origin all that chooses the rules of a replay. */
static void start_run(struct run *run, const struct run *origin)
{
    const struct run_summary *from = &origin->summary;
    struct run_summary *summary = &run->summary;
    bool is_copy = from->key > 0;
    summary->format = KEPT_FORMAT;
    summary->parent_id = is_copy ? from->id : NULL;
    summary->source = from->source;
    summary->problem =
        is_copy ? arena_printf(&run->arena, "%s (edited)", run_title(from)) : from->problem;
    summary->harness = from->harness;
    summary->backend = from->backend;
    summary->precision = from->precision;
    summary->started_at = from->harness ? from->started_at : now(run);
}

static void copy_rules(struct run *run, const struct run *origin)
{
    run->metrics.len = 0;
    VEC_EACH (metric, &origin->metrics)
        if (str_is_any(str_of(metric->section), NAMES("rules", "solution")))
            run_add_metric(run, &run->metrics, *metric);
}

static struct run *open_kept_run(struct store *store, const struct kept_state *state)
{
    struct run *run = run_new();
    run->summary.id = id_for(run, state);
    int64_t key = store_run_key(store, run->summary.id);
    if (key == UNKNOWN) {
        start_run(run, state->origin);
    } else {
        run_free(run);
        run = store_load_run(store, key);
    }
    if (run)
        copy_rules(run, state->origin);
    if (run && state->path)
        run_set_main_file(run, state->path);
    return run;
}

/* UNKNOWN if the run has no such version. */
static int64_t version_with(const struct run *run, int64_t text)
{
    VEC_EACH (kernel, &run->kernels)
        if ((*kernel)->source.text.id == text)
            return (*kernel)->number;
    return UNKNOWN;
}

/* A turn whose one use is of that text. */
static struct turn *add_state(struct run *run, const char *path, int64_t text, int64_t previous)
{
    struct kernel *kernel = run_kernel(run, version_with(run, text));
    if (!kernel) {
        kernel = run_append_kernel(run);
        kernel->source.text.id = text;
        kernel->path = path;
    }
    struct turn *turn = run_add_turn(run, (int64_t)run->turns.len + 1);
    struct use *use = run_add_use(run, turn, UNKNOWN, kernel->number);
    use->path = path;
    use->previous = previous == kernel->number ? UNKNOWN : previous;
    run->summary.final_kernel = kernel->number;
    run->summary.finished_at = turn->started_at = now(run);
    return turn;
}

/* The version that the state was made from, which for a copy may have to be added first. */
static int64_t version_before(struct store *store, struct run *run, const struct kept_state *state)
{
    if (!state->edited_from.data)
        return run->summary.final_kernel;
    int64_t text = sql_intern_text(store, &(struct text){.body = state->edited_from});
    if (version_with(run, text) == UNKNOWN)
        run_add_block(
            run, add_state(run, state->path, text, UNKNOWN), BLOCK_NOTE,
            str_of(arena_printf(&run->arena, "copied from run %s", state->origin->summary.id)));
    return version_with(run, text);
}

static struct logged logged_of(const struct replay_result *result)
{
    struct logged logged = LOGGED_NOTHING;
    enum verdict verdict = verdict_that_counts(result->verdict, result->strict_verdict);
    logged.verdict = verdict == VERDICT_NOT_RUN ? VERDICT_UNKNOWN : verdict;
    logged.error = verdict_is_failure(verdict) ? result->reason : NULL;
    if (verdict == VERDICT_CORRECT) {
        bool is_corrected = !isnan(result->believable_time_us);
        logged.time_us = is_corrected ? result->believable_time_us : result->time_us;
        logged.ref_time_us = is_corrected ? result->believable_ref_time_us : result->ref_time_us;
        logged.speedup = speedup_that_counts(result);
        logged.timer = result->timer;
    }
    return logged;
}

static struct call *add_replay(struct run *run, struct turn *turn,
                               const struct replay_result *result)
{
    struct call *call = run_add_call(run, turn, "replay");
    call->by_harness = true;
    call->logged = logged_of(result);
    call->status = result->cause ? CALL_FAILED : CALL_OK;
    call->cause = result->cause ? causes[result->cause].label : NULL;
    call->fault = !result->cause                                               ? FAULT_NONE
                  : verdict_is_failure(call->logged.verdict) && !result->blame ? FAULT_MODEL
                                                                               : FAULT_HARNESS;
    call->result =
        run_text(run, str_trim(str_of(arena_printf(&run->arena, "%s\n%.*s",
                                                   result->reason ? result->reason
                                                                  : verdict_names[result->verdict],
                                                   STR_ARG(result->output)))));
    turn->uses.items[0]->call = 0;
    turn->wall_s = turn->tools_s = result->wall_s;
    return call;
}

/* Times compare only on one device, under one timer, and for the same inputs. */
static const char *series_of(struct run *run, const struct kept_state *state)
{
    const struct replay_result *result = state->result;
    const char *const parts[] = {
        result->timer,
        state->only_case > 0 ? arena_printf(&run->arena, "case %d", (int)state->only_case) : NULL,
        result->cases.len > 1 ? NULL : result->inputs};
    const char *series = result->gpu ? result->gpu : "CPU";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            series = arena_printf(&run->arena, "%s, %s", series, parts[i]);
    return series;
}

static void add_time(struct run *run, const char *series, struct kept_place *place)
{
    VEC_EACH (earlier, &run->measurements) {
        if (str_is(str_of(earlier->series), series) && !(place->best_us <= earlier->value)) {
            place->best_us = earlier->value;
            place->best_kernel = run->turns.items[earlier->turn]->uses.items[0]->kernel;
        }
    }
    int64_t turn = (int64_t)run->turns.len - 1;
    ARENA_PUSH(&run->arena, &run->measurements,
               (struct measurement){place->time_us, "us", "replay", series, .turn = turn,
                                    .use_turn = turn});
}

static void add_result(struct run *run, struct turn *turn, const struct kept_state *state,
                       struct kept_place *place)
{
    struct call *call = add_replay(run, turn, state->result);
    place->time_us = call->logged.time_us;
    if (place->time_us > 0)
        add_time(run, series_of(run, state), place);
    if (state->only_case > 0) /* one case is no verdict on the kernel */
        call->logged = LOGGED_NOTHING;
    if (state->result->gpu)
        run->summary.gpu = state->result->gpu;
    run->summary.logged = call->logged;
}

static void keep(struct store *store, struct run *run, const struct kept_state *state,
                 struct kept_place *place)
{
    const struct replay_result *result =
        state->result && !state->result->cancelled ? state->result : NULL;
    int64_t previous = version_before(store, run, state);
    int64_t text = sql_intern_text(store, &(struct text){.body = state->source});
    struct turn *turn = add_state(run, state->path, text, previous);
    place->kernel = run->summary.final_kernel;
    run->summary.logged = run_kernel(run, place->kernel)->logged;
    if (result)
        add_result(run, turn, state, place);
    run->summary.outcome = verdict_names[run->summary.logged.verdict];
    run->summary.wall_s = NAN;
    run->reference = (struct source){0};
    run_finish(run);
    store_save_run(store, run);
    place->key = run->summary.key;
    snprintf(place->id, sizeof place->id, "%s", run->summary.id);
    if (state->reference.data)
        store_attach_reference(store, place->key, state->reference, state->task_path);
    if (result && state->only_case <= 0) {
        struct replay_result named = *result;
        named.claim.address = arena_printf(&run->arena, "%s:k%d", place->id, (int)place->kernel);
        store_add_replay(store, place->key, text, &named);
    }
}

bool store_keep(struct store *store, const struct kept_state *state, struct kept_place *place,
                struct error *error)
{
    *place = (struct kept_place){.best_kernel = UNKNOWN, .best_us = NAN, .time_us = NAN};
    store_begin(store);
    struct run *run = open_kept_run(store, state);
    if (run)
        keep(store, run, state, place);
    run_free(run);
    return store_commit(store, error);
}

int64_t store_kept_run_of(struct store *store, const char *path)
{
    char *real = realpath(path, NULL);
    int64_t key = sql_single(
        store, sql_prepare(store,
                           "SELECT key FROM runs WHERE format = '" KEPT_FORMAT "' AND source = ?"
                           " AND parent_id IS NULL ORDER BY finished_at DESC, key DESC",
                           "s", real));
    free(real);
    return key;
}
