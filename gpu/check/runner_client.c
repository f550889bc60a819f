#include "gpu/check/runner_client.h"

#include <string.h>

#include "core/system/thread.h"
#include "gpu/job.h"

enum { LOG_IN_EXCEPTION = 16 << 10 };
enum { MOST_SHARES = 10, LEAST_SHARE_S = 10 };

static void record_build(struct runner *runner, const json_t *extension, const json_t *built)
{
    json_t *result = runner->evaluation->result, *source;
    bool is_first = json_member_is(result, "builder", "none");
    if (!json_object_get(built, "builder"))
        return;
    if (!json_member_is(result, "builder", "stock"))
        json_put_string(result, "builder", json_get_string(built, "builder"));
    json_object_set_new(result, "cached",
                        json_boolean(json_get_flag(built, "cached") &&
                                     (is_first || json_get_flag(result, "cached"))));
    json_put_number(result, "build_s",
                    (is_first ? 0 : json_get_number(result, "build_s")) +
                        json_get_number(built, "seconds"));
    if (json_get_string(built, "fallback"))
        json_put_string(result, "fallback_reason", json_get_string(built, "fallback"));
    if (json_member_is(built, "builder", "nvrtc") && json_get_flag(built, "ok"))
        json_array_append(runner->evaluation->assembler_logs, json_object_get(built, "log"));
    size_t index;
    json_array_foreach (json_object_get(extension, "sources"), index, source)
        json_object_set(runner->evaluation->sources, json_get_string(source, "name"),
                        json_object_get(source, "text"));
}

static void serve_build(struct runner *runner, struct session *session, json_t *extension)
{
    if (runner->traced_worker) { /* so that findings have source lines */
        json_array_append_new(json_object_get(extension, "cuda_cflags"), json_string("-lineinfo"));
        json_array_append_new(json_object_get(extension, "nvcc_words"), json_string("-lineinfo"));
    }
    struct evaluation *evaluation = runner->evaluation;
    struct replay_progress before = evaluation->progress.now;
    bool had_turn = lease_has_turn(&evaluation->lease);
    json_t *built = builder_build(&evaluation->builder, extension);
    if (had_turn && !session_ending(session) && !lease_wait_for_turn(&evaluation->lease))
        session_stop(session);
    progress_step(&evaluation->progress, before.stage, before.detail, before.done, before.total);
    if (runner->is_main)
        record_build(runner, extension, built);
    struct str log = json_get_str(built, "log");
    if (json_get_string(built, "trouble"))
        error_set(&runner->build_trouble, "%s", json_get_string(built, "trouble"));
    if (json_get_string(built, "error"))
        error_set(&runner->build_error, "%s", json_get_string(built, "error"));
    if (!json_get_flag(built, "ok"))
        buf_add(&runner->details, log);
    session_send(session, json_pack("{sO* sO? sO? so}", "module", json_object_get(built, "module"),
                                    "builder", json_object_get(built, "builder"), "inline_library",
                                    json_object_get(built, "inline_library"), "log",
                                    json_of_str(str_slice(log, 0, LOG_IN_EXCEPTION))));
    json_decref(built);
}

static void serve_generator(struct runner *runner, struct session *session)
{
    char *path = builder_generator(&runner->evaluation->builder);
    session_send(session, json_pack("{ss?}", "path", path));
    free(path);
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
        runner->in_reference = json_member_is(event, "name", REFERENCE);
    } else if (json_member_is(event, "event", "inputs")) {
        error_set(&runner->inputs, "%.*s", STR_ARG(json_get_str(event, "text")));
        runner->evaluation->cast_an_index |= json_get_flag(event, "cast_an_index");
    } else if (json_member_is(event, "event", "redirected")) {
        add_finding(runner->evaluation, "outside_write", SEVERITY_NOTE,
                    "its write to %.*s went to its scratch folder",
                    STR_ARG(json_get_str(event, "path")));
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
    int64_t calls =
        MIN(json_get_count(evaluation->rules, "trials") + 1, MOST_SHARES); /* one is timed */
    double share_s =
        fmax(json_get_number(evaluation->job, "timeout_s") / (double)calls, LEAST_SHARE_S);
    error_set(why, "did not finish within %.0f s of GPU work on one call, its share of --timeout",
              share_s);
    return now - runner->queued_at > share_s;
}

PRINTF_LIKE(3)
static void fail(struct runner *runner, enum verdict verdict, const char *format, ...)
{
    struct buf reason = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&reason, format, args);
    va_end(args);
    runner->verdict = verdict;
    error_set(&runner->reason, "%s", buf_cstr(&reason));
    buf_release(&reason);
}

static void explain_ending(struct runner *runner)
{
    enum ending ending = session_ending(runner->session);
    const char *text = session_ending_text(runner->session);
    if (ending == ENDING_CANCELLED)
        fail(runner, VERDICT_NOT_RUN, "cancelled");
    else if (runner->in_reference)
        fail(runner, VERDICT_NOT_RUN, "%s: it %s",
             ending == ENDING_MEMORY ? "the task does not fit" : "the reference fails", text);
    else
        fail(runner, ending == ENDING_TIMEOUT ? VERDICT_TIMEOUT : VERDICT_RUNTIME_ERROR, "it %s",
             text);
}

/* Under --compile-only there is no GPU to be had, and that is not the candidate's fault. */
static bool wanted_a_gpu(const struct runner *runner, struct str message)
{
    return !runner->evaluation->gpu &&
           (str_contains(message, "NVIDIA driver") || str_contains(message, "No CUDA GPUs") ||
            str_contains(message, "not compiled with CUDA") ||
            str_contains(message, "active drivers"));
}

static void ask_for_host_weights(struct runner *runner)
{
    runner->evaluation->weights_on_host = runner->evaluation->start_over = true;
    runner->evaluation->large_weights_on_host = true;
    fail(runner, VERDICT_NOT_RUN, "its constructor needs weights drawn on the host");
}

static void explain_exception(struct runner *runner, const json_t *error)
{
    struct str type = json_get_str(error, "type"), message = json_get_str(error, "message");
    struct str headline = str_slice(message, 0, str_find(message, "\n"));
    bool is_build_error = runner->build_error.message[0] &&
                          (runner->loading || str_contains(message, "Error building extension") ||
                           str_is(type, "ImportError"));
    if (!is_build_error)
        buf_printf(&runner->details, "%.*s%.*s: %.*s\n", STR_ARG(json_get_str(error, "traceback")),
                   STR_ARG(type), STR_ARG(message));

    bool is_out_of_memory =
        str_is(type, "OutOfMemoryError") || str_contains(headline, "out of memory") ||
        (runner->in_reference && str_contains(headline, "can't allocate memory"));
    /* cuBLAS and cuDNN have their own words for it. */
    runner->evaluation->ran_out_of_memory |= is_out_of_memory || str_contains(headline, "_ALLOC");

    if (str_is(type, "NeedsHostWeightsError") && !runner->evaluation->weights_on_host)
        ask_for_host_weights(runner);
    else if (json_get_string(error, "module"))
        fail(runner, VERDICT_NOT_RUN, "the Python package '%s' is missing",
             json_get_string(error, "module"));
    else if (is_out_of_memory)
        fail(runner, VERDICT_NOT_RUN, "the task does not fit: %.*s",
             STR_ARG(str_slice(headline, 0, str_find(headline, ". GPU "))));
    else if (wanted_a_gpu(runner, message))
        fail(runner, VERDICT_NOT_RUN, "it needs a GPU: %.*s", STR_ARG(headline));
    else if (runner->in_reference)
        fail(runner, VERDICT_NOT_RUN, "the reference fails: %.*s: %.*s", STR_ARG(type),
             STR_ARG(headline));
    else if (str_is(type, "UnknownCallError"))
        fail(runner, VERDICT_NOT_RUN, "%.*s", STR_ARG(headline));
    else if (is_build_error)
        fail(runner, VERDICT_COMPILE_ERROR, "%s", runner->build_error.message);
    else if (str_is(type, "NoEntryPointError"))
        fail(runner, VERDICT_COMPILE_ERROR, "%.*s", STR_ARG(headline));
    else if (str_is(type, "SystemExit"))
        fail(runner, VERDICT_RUNTIME_ERROR, "it called exit(%.*s) before it had finished",
             STR_ARG(headline));
    else /* the harnesses count whatever goes wrong on import as not compiling */
        fail(runner,
             runner->loading && !str_is(type, "PermissionError") ? VERDICT_COMPILE_ERROR
                                                                 : VERDICT_RUNTIME_ERROR,
             "%.*s: %.*s", STR_ARG(type), STR_ARG(headline));
}

json_t *runner_await(struct runner *runner)
{
    json_t *answer = session_ending(runner->session) ? NULL : session_receive(runner->session);
    runner->awaits_queued_work = false;
    const json_t *error = json_object_get(answer, "error");
    if (answer && !error && !runner->build_trouble.message[0])
        return answer;
    if (runner->build_trouble.message[0])
        fail(runner, VERDICT_NOT_RUN, "%s", runner->build_trouble.message);
    else if (error)
        explain_exception(runner, error);
    else
        explain_ending(runner);
    json_decref(answer);
    return NULL;
}

json_t *runner_ask(struct runner *runner, json_t *request)
{
    session_send(runner->session, request);
    return runner_await(runner);
}

bool succeeded(json_t *answer)
{
    bool answered = answer != NULL;
    json_decref(answer);
    return answered;
}

/* --compile-only needs no reference, so this stands in for a missing one. */
static const char empty_reference[] = "class Model: pass";

bool runner_open(struct runner *runner, struct evaluation *evaluation)
{
    const json_t *job = evaluation->job;
    struct session_spec spec = {
        .gpu = evaluation->gpu ? evaluation->gpu->selector : NULL,
        .traced = runner->traced_worker != NULL,
        .sandbox_optional = json_get_flag(job, "no_sandbox"),
        .limit_s = json_get_number(job, "timeout_s"),
        .memory_limit = (int64_t)(json_get_number(job, "memory_gb") * 1e9),
        .cancel = evaluation->progress.watcher.cancel,
        .on_event = on_event,
        .is_overdue = call_is_overdue,
        .context = runner,
    };
    runner->evaluation = evaluation;
    runner->in_reference = true;
    runner->verdict = VERDICT_NOT_RUN;
    runner->session = session_start(
        runner->traced_worker ? runner->traced_worker : evaluation->worker, &spec, &runner->reason);
    if (!runner->session)
        return false;
    struct str reference = json_get_str(job, "reference");
    /* The sanitizer would crawl through our generator too. */
    bool host_inputs = json_get_flag(job, "host_inputs") || runner->traced_worker;
    json_t *answer = runner_ask(
        runner,
        json_pack("{ss ss sb sb ss? so so}", "op", "setup", "device",
                  evaluation->gpu ? "cuda" : "cpu", "inputs_on_gpu", !host_inputs, "weights_on_gpu",
                  !host_inputs && !evaluation->weights_on_host, "pretend",
                  evaluation->compile_only && !job_is_for_cpu(job) ? evaluation->builder.arch
                                                                   : NULL,
                  "rules", json_deep_copy(evaluation->rules), "reference",
                  json_of_str(reference.data ? reference : str_of(empty_reference))));
    if (answer && !evaluation->seeds)
        evaluation->seeds = json_incref(json_object_get(answer, "seeds"));
    return succeeded(answer);
}

bool runner_load(struct runner *runner, const char *model)
{
    const json_t *job = runner->evaluation->job;
    const json_t *entry = strcmp(model, RIVAL) == 0 ? json_object_get(job, "rival") : job;
    runner->loading = true;
    bool ok = succeeded(
        runner_ask(runner, json_pack("{ss ss so so}", "op", "load", "model", model, "language",
                                     json_of_str(json_get_str(entry, "language")), "source",
                                     json_of_str(json_get_str(entry, "source")))));
    runner->loading = false;
    return ok;
}

bool runner_construct(struct runner *runner, const char *model)
{
    json_t *answer = runner_ask(runner, json_pack("{ss ss}", "op", "construct", "model", model));
    if (answer && strcmp(model, REFERENCE) == 0 && !json_get_flag(answer, "weights_on_gpu"))
        runner->evaluation->weights_on_host = true;
    return succeeded(answer);
}

bool runner_draw_timed_inputs(struct runner *runner)
{
    return succeeded(runner_ask(runner, json_pack("{ss}", "op", "draw_timed_inputs")));
}

void runner_conclude(struct runner *runner)
{
    conclude(runner->evaluation, runner->verdict, runner->reason.message);
}

/* Its path is gone with it, and would make equal results differ. */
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
        remove_all(&runner->details, scratch);
        json_put_str(runner->evaluation->result, "output",
                     (struct str){runner->details.data, runner->details.len});
        free(scratch);
    }
    session_free(runner->session);
    buf_release(&runner->details);
    *runner = (struct runner){0};
}
