#include "gpu/check/runner_client.h"

#include <string.h>

#include "core/lex/bundle.h"
#include "core/system/thread.h"
#include "gpu/build/own_headers.h"
#include "gpu/check/requests.h"
#include "gpu/check/toolchain_drift.h"
#include "gpu/sandbox/excuses.h"

enum { LOG_IN_EXCEPTION = 16 << 10, LONGEST_INPUTS = 1023 };
enum { MOST_SHARES = 10, LEAST_SHARE_S = 10 };

static void record_build(struct evaluation *evaluation, const struct extension *extension,
                         const struct build_result *built)
{
    struct replay_result *result = evaluation->result;
    bool is_first = !result->builder;
    if (!built->builder)
        return;
    if (result->builder != BUILDER_STOCK)
        result->builder = built->builder;
    result->cached = built->cached && (is_first || result->cached);
    result->build_s = (is_first ? 0 : result->build_s) + built->seconds;
    if (built->fallback)
        result->fallback_reason = built->fallback;
    if (built->ok) {
        ARENA_PUSH(result->arena, &evaluation->builds,
                   (struct built_extension){*extension, *built});
        note_unfit_device_code(evaluation, extension);
    }
    VEC_EACH (source, &extension->sources) {
        struct named_text *known = text_named(&evaluation->sources, str_of(source->name));
        if (known)
            *known = *source;
        else if (source->name)
            ARENA_PUSH(result->arena, &evaluation->sources, *source);
    }
}

static enum origin origin_of(const struct job *job, const struct extension *extension)
{
    enum verdict logged = job->claim.logged.verdict;
    if (verdict_shows_it_built(logged) || is_bundle(job->reference) || job->check ||
        extension->is_program)
        return ORIGIN_FURNISHED;
    return logged == VERDICT_COMPILE_ERROR ? ORIGIN_BARE : ORIGIN_UNKNOWN;
}

static void serve_build(struct runner *runner, struct session *session, const json_t *request)
{
    struct evaluation *evaluation = runner->evaluation;
    struct arena *arena = evaluation->result->arena;
    struct extension extension;
    codec_read(&extension_codec, request, arena, &extension);
    if (runner->traced_worker) { /* so that findings have source lines */
        ARENA_PUSH(arena, &extension.cuda_cflags, "-lineinfo");
        ARENA_PUSH(arena, &extension.nvcc_words, "-lineinfo");
    }
    struct replay_progress before = evaluation->progress.now;
    bool had_turn = lease_has_turn(&evaluation->lease);
    struct build_result built = builder_build(&evaluation->builder, &extension);
    if (had_turn && !session_ending(session) && !lease_wait_for_turn(&evaluation->lease))
        session_stop(session);
    progress_step(&evaluation->progress, before.stage, before.detail, before.done, before.total);
    if (runner->is_main)
        record_build(evaluation, &extension, &built);
    if (built.trouble)
        failure_set(&runner->build_trouble,
                    built.trouble_cause ? built.trouble_cause : CAUSE_MACHINE, "%s", built.trouble);
    if (built.error && !lacks_header(&extension, built.log, origin_of(evaluation->job, &extension),
                                     &runner->build_trouble))
        error_set(&runner->build_error, "%s", built.error);
    if (!built.ok)
        buf_add(&runner->details, built.log);
    session_send(session, json_pack("{so ss so so so}", "module", json_of_string(built.module),
                                    "builder", builder_names[built.builder], "inline_library",
                                    json_of_string(built.inline_library), "error",
                                    json_of_string(built.error), "log",
                                    json_of_str(str_slice(built.log, 0, LOG_IN_EXCEPTION))));
}

static void serve_generator(struct runner *runner, struct session *session)
{
    session_send(session,
                 json_pack("{ss?}", "path", builder_generator(&runner->evaluation->builder)));
}

/* The strict checks keep the turn, since they hold memory in two processes. */
static void on_draw_event(struct runner *runner, struct session *session, const json_t *event)
{
    struct evaluation *evaluation = runner->evaluation;
    if (json_member_is(event, "event", "drawn")) {
        evaluation->drew_on_gpu |= json_member_is(event, "on", "gpu");
        evaluation->drew_on_host |= json_member_is(event, "on", "host");
    } else if (json_member_is(event, "event", "needs_generator")) {
        serve_generator(runner, session);
    } else if (json_member_is(event, "event", "lends_gpu") && runner->is_main) {
        if (!lease_holds_quiet(&evaluation->lease))
            lease_end_turn(&evaluation->lease);
    } else if (json_member_is(event, "event", "needs_gpu")) {
        if (lease_holds_quiet(&evaluation->lease) || lease_wait_for_turn(&evaluation->lease))
            session_send(session, json_object());
    }
}

static void on_event(void *context, struct session *session, const json_t *event)
{
    struct runner *runner = context;
    runner->awaits_queued_work = json_member_is(event, "event", "queued");
    if (runner->awaits_queued_work) {
        runner->queued_at = seconds_now();
    } else if (json_member_is(event, "event", "running")) {
        runner->in_reference = json_member_is(event, "name", model_names[MODEL_REFERENCE]);
    } else if (json_member_is(event, "event", "inputs")) {
        runner->inputs = arena_copy(runner->evaluation->result->arena,
                                    str_slice(json_get_str(event, "text"), 0, LONGEST_INPUTS))
                             .data;
        runner->evaluation->cast_an_index |= json_get_flag(event, "cast_an_index");
    } else if (json_member_is(event, "event", "redirected")) {
        add_finding(runner->evaluation, "outside_write", SEVERITY_NOTE,
                    "its write to %.*s went to its scratch folder",
                    STR_ARG(json_get_str(event, "path")));
    } else if (json_member_is(event, "event", "missing_source")) {
        failure_set(&runner->build_trouble, CAUSE_MISSING_SOURCE,
                    "it builds %.*s, which was not saved with it",
                    STR_ARG(json_get_str(event, "path")));
    } else if (json_member_is(event, "event", "note") && json_get_string(event, "check")) {
        add_finding(
            runner->evaluation,
            arena_strdup(runner->evaluation->result->arena, json_get_string(event, "check")),
            json_get_flag(event, "is_warning") ? SEVERITY_WARNING : SEVERITY_NOTE, "%.*s",
            STR_ARG(json_get_str(event, "text")));
    } else if (json_member_is(event, "event", "load_failed")) {
        error_set(&runner->build_error, "%.*s", STR_ARG(json_get_str(event, "message")));
    } else if (json_member_is(event, "event", "build") &&
               json_is_object(json_object_get(event, "extension"))) {
        runner->holds_little = json_get_flag(event, "holds_little");
        serve_build(runner, session, json_object_get(event, "extension"));
    } else if (runner->evaluation->gpu) {
        on_draw_event(runner, session, event);
    }
}

static bool may_share_gpu(const struct evaluation *evaluation)
{
    if (!evaluation->gpu)
        return false;
    int processes = gpu_state(evaluation->gpu).processes;
    return processes < 1 || lease_strangers(&evaluation->lease, processes) > 0;
}

/*
 * The trials and one timed call must fit in the time limit, so nobody need wait for a call that
 * has used up its share. Only the work that a call leaves queued counts: until it returns,
 * it may be compiling or tuning itself, which it will not do again.
 */
static bool call_is_overdue(void *context, struct error *why)
{
    struct runner *runner = context;
    const struct evaluation *evaluation = runner->evaluation;
    double now = seconds_now();
    /* Asking the driver could disturb a short call. */
    if (!runner->awaits_queued_work || runner->in_reference || now < runner->queued_at + 1)
        return false;
    if (may_share_gpu(evaluation))
        runner->queued_at = now;
    int64_t calls = MIN(evaluation->job->rules.trials + 1, MOST_SHARES); /* one is timed */
    double share_s = fmax(evaluation->job->limits.timeout_s / (double)calls, LEAST_SHARE_S);
    error_set(why, "did not finish within %.0f s of GPU work on one call, its share of --timeout",
              share_s);
    return now - runner->queued_at > share_s;
}

/* Overrules a failure that the machine or the sandbox caused. `tool_output` may be absent. */
static void excuse(struct runner *runner, struct str tool_output)
{
    struct failure *failure = &runner->failure;
    if (!failure_is_the_kernels(failure) && failure->cause != CAUSE_BROKEN_REFERENCE)
        return;
    struct buf printed = {0};
    buf_printf(&printed, "%.*s\n", STR_ARG(tool_output));
    session_output(runner->session, &printed);
    bool may_have_freed_room = tool_output.data || mentions_full_disk(buf_str(&printed)) ||
                               mentions_full_disk(str_of(failure->reason.message));
    if (!tool_output.data || !excuse_by_output(buf_str(&printed), failure))
        excuse_by_disk(session_scratch(runner->session), may_have_freed_room, failure);
    buf_release(&printed);
}

static void explain_ending(struct runner *runner)
{
    /* By how the process ended, and by whose code was running. */
    static const struct {
        enum cause of_candidate, of_reference;
    } blamed[] = {
        [ENDING_EXITED] = {CAUSE_EARLY_EXIT, CAUSE_BROKEN_REFERENCE},
        [ENDING_CRASHED] = {CAUSE_CRASH, CAUSE_BROKEN_REFERENCE},
        [ENDING_KILLED] = {CAUSE_KILLED, CAUSE_KILLED},
        [ENDING_TIMEOUT] = {CAUSE_TIME_LIMIT, CAUSE_REFERENCE_TOO_SLOW},
        [ENDING_MEMORY] = {CAUSE_MEMORY_LIMIT, CAUSE_REFERENCE_TOO_LARGE},
        [ENDING_MISBEHAVED] = {CAUSE_RUNAWAY, CAUSE_BROKEN_REFERENCE},
        [ENDING_CANCELLED] = {CAUSE_CANCELLED, CAUSE_CANCELLED},
    };
    enum ending ending = session_ending(runner->session);
    enum cause cause =
        runner->in_reference ? blamed[ending].of_reference : blamed[ending].of_candidate;
    const char *lead = cause == blamed[ending].of_candidate ? ""
                       : ending == ENDING_MEMORY            ? "the task does not fit: "
                                                            : "the reference fails: ";
    /* Without --memory the limit is this machine's, or this job's, and the next may have more. */
    if (cause == CAUSE_REFERENCE_TOO_LARGE && !runner->evaluation->job->limits.memory_gb)
        cause = CAUSE_OUT_OF_MEMORY;
    failure_set(&runner->failure, cause, "%sit %s", lead, session_ending_text(runner->session));
    excuse(runner, (struct str){0});
}

/* As gpu/runner/failure.py describes an exception. */
struct raised {
    enum cause cause;
    struct str reason, traceback;
    struct str tool_output; /* of a child process whose failure it reports; else absent */
    bool short_of_memory, is_torch_compiles;
};

#define RECORD raised
static const struct codec raised_codec =
    RECORD_CODEC(FIELD_AS(cause, WORD_IN(cause_names)), FIELD(reason), FIELD(traceback),
                 FIELD(tool_output), FIELD(short_of_memory), FIELD(is_torch_compiles));

static void explain_exception(struct runner *runner, const json_t *error)
{
    struct evaluation *evaluation = runner->evaluation;
    struct raised raised;
    codec_read(&raised_codec, error, evaluation->result->arena, &raised);
    /* The runner may be lying, so it can name no cause that would make its failure a pass. */
    if (!raised.cause || causes[raised.cause].verdict == VERDICT_CORRECT)
        raised.cause = CAUSE_EXCEPTION;
    if (raised.cause == CAUSE_NEEDS_HOST_WEIGHTS && !evaluation->needs_host_weights)
        evaluation->weights_on_host = evaluation->needs_host_weights = evaluation->start_over =
            true;
    evaluation->ran_out_of_memory |= raised.short_of_memory;
    if (raised.is_torch_compiles && runner->is_main && !runner->in_reference)
        note_torch_compile_failure(evaluation);
    if (!runner->has_raised) /* later cases mostly repeat it */
        buf_add(&runner->details, raised.traceback);
    runner->has_raised |= raised.traceback.len > 0;
    failure_set(&runner->failure, raised.cause, "%.*s", STR_ARG(raised.reason));
    excuse(runner, raised.tool_output);
}

bool runner_await(struct runner *runner, const char *member, const struct codec *codec, void *value)
{
    json_t *answer = session_ending(runner->session) ? NULL : session_receive(runner->session);
    const json_t *error = json_object_get(answer, "error");
    bool ok = answer && !error && !runner->build_trouble.cause;
    runner->awaits_queued_work = false;
    if (runner->build_trouble.cause)
        runner->failure = runner->build_trouble;
    else if (error)
        explain_exception(runner, error);
    else if (!answer)
        explain_ending(runner);
    else if (codec)
        codec_read(codec, member ? json_object_get(answer, member) : answer,
                   runner->evaluation->result->arena, value);
    runner->is_spoiled |= !ok && !json_get_flag(error, "is_sound");
    json_decref(answer);
    return ok;
}

bool runner_start(struct runner *runner, struct evaluation *evaluation)
{
    const struct job *job = evaluation->job;
    struct session_spec spec = {
        .gpu = evaluation->gpu ? evaluation->gpu->selector : NULL,
        .also_writable = runner->is_judge ? NULL : evaluation->compiler_cache.path,
        .also_readable = job->data_folder,
        .includes = job->includes,
        .traced = runner->traced_worker || runner->profiler,
        .sandbox_optional = job->no_sandbox,
        .limit_s = job->limits.timeout_s,
        .memory_limit = (int64_t)(job->limits.memory_gb * 1e9),
        .cancel = evaluation->progress.watcher.cancel,
        .on_event = on_event,
        .is_overdue = call_is_overdue,
        .context = runner,
    };
    runner->evaluation = evaluation;
    runner->in_reference = true;
    runner->failure.cause = CAUSE_MACHINE;
    runner->session =
        session_start(runner->traced_worker ? runner->traced_worker : evaluation->worker, &spec,
                      &runner->failure.reason);
    return runner->session;
}

static void remove_all(struct buf *text, const char *unwanted)
{
    struct buf clean = {0};
    for (struct str rest = buf_str(text); rest.len;) {
        size_t at = MIN(str_find(rest, unwanted), rest.len);
        buf_add(&clean, str_slice(rest, 0, at));
        rest = str_from(rest, at + strlen(unwanted));
    }
    buf_release(text);
    *text = clean;
}

void runner_close(struct runner *runner)
{
    if (runner->session && runner->is_main) {
        char *scratch = xasprintf("%s/", session_scratch(runner->session));
        session_output(runner->session, &runner->details);
        /* The scratch folder's random name would make equal results differ. */
        remove_all(&runner->details, scratch);
        struct replay_result *result = runner->evaluation->result;
        result->output =
            arena_copy(result->arena, (struct str){runner->details.data, runner->details.len});
        free(scratch);
    }
    session_free(runner->session);
    buf_release(&runner->details);
    *runner = (struct runner){0};
}
