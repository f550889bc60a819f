#include "gpu/check/requests.h"

#include "gpu/task_setup.h"

const char *const model_names[MODEL_COUNT] = {"reference", "candidate", "rival"};

/* Takes over `request`. With a codec, the answer's `member` is read into `value`. */
static bool ask(struct runner *runner, json_t *request, const char *member,
                const struct codec *codec, void *value)
{
    session_send(runner->session, request);
    return runner_await(runner, member, codec, value);
}

static bool order(struct runner *runner, json_t *request)
{
    return ask(runner, request, NULL, NULL, NULL);
}

static json_t *about(const char *op, enum model model)
{
    return json_pack("{ss ss}", "op", op, "model", model_names[model]);
}

#define RECORD case_facts
static const struct codec case_codec =
    RECORD_CODEC(FIELD(name), FIELD(is_timed), FIELD(atol), FIELD(rtol), FIELD(share));
#undef RECORD

#define RECORD task_facts
static const struct codec task_codec =
    RECORD_CODEC(FIELD(seeds), FIELD_AS(cases, LIST_OF(&case_codec)), FIELD(timer),
                 FIELD(by_median), FIELD_AS(score, WORD_IN(score_names)), FIELD(times_reference));
#undef RECORD

static bool has_case(struct runner *runner)
{
    int64_t wanted = MAX(runner->evaluation->job->only_case, 1);
    size_t count = runner->evaluation->task.cases.len;
    return (size_t)wanted <= count ||
           failure_set(&runner->failure, CAUSE_NOT_REACHED,
                       "there is no case %lld: its task has %zu", (long long)wanted, count);
}

bool runner_open(struct runner *runner, struct evaluation *evaluation)
{
    const struct job *job = evaluation->job;
    /* The sanitizer would crawl through our generator too. */
    bool host_inputs = job->host_inputs || runner->traced_worker;
    bool pretends = evaluation->compile_only && !device_is_cpu(job->device);
    return runner_start(runner, evaluation) &&
           (!runner->profiler ||
            order(runner, json_pack("{ss so}", "op", "enter_profiler", "command",
                                    codec_write(&strings_codec, runner->profiler)))) &&
           ask(runner,
               json_pack("{ss ss sb sb ss? ss? sb so}", "op", "setup", "device",
                         evaluation->gpu ? "cuda" : "cpu", "inputs_on_gpu", !host_inputs,
                         "weights_on_gpu", !host_inputs && !evaluation->weights_on_host, "pretend",
                         pretends ? evaluation->builder.arch : NULL, "compiler_cache",
                         runner->is_judge ? NULL : evaluation->compiler_cache.path, "keeps_tuning",
                         job->counters, "task", task_setup(job, evaluation->compile_only)),
               NULL, evaluation->task.cases.len ? NULL : &task_codec, &evaluation->task) &&
           has_case(runner) && runner_select(runner);
}

bool runner_select(struct runner *runner)
{
    size_t index = runner->evaluation->case_index;
    if (index == runner->case_index)
        return true;
    runner->case_index = index;
    session_renew_limit(runner->session);
    return order(runner, json_pack("{ss sI}", "op", "select", "case", (json_int_t)index));
}

void runner_begin_warm_up(struct runner *runner, bool for_probes)
{
    session_send(runner->session, json_pack("{ss sb}", "op", "warm_up", "for_probes", for_probes));
}

static bool load(struct runner *runner, enum model model, bool is_apart)
{
    const struct job *job = runner->evaluation->job;
    const struct candidate *candidate =
        model == MODEL_RIVAL ? &job->rival->candidate : &job->candidate;
    json_t *request = about("load", model), *setup = candidate_setup(candidate);
    /* Two versions of a kernel have their names in common. */
    json_object_set_new(setup, "is_apart", json_boolean(is_apart || job->rival));
    json_object_set_new(setup, "hides_source", json_boolean(runner->evaluation->hides_source));
    json_object_set_new(request, "candidate", setup);
    return order(runner, request);
}

bool runner_load(struct runner *runner, enum model model)
{
    return load(runner, model, false);
}

bool runner_load_apart(struct runner *runner)
{
    return load(runner, MODEL_CANDIDATE, true);
}

bool runner_construct(struct runner *runner, enum model model)
{
    bool on_gpu;
    if (!ask(runner, about("construct", model), "weights_on_gpu", &flag_codec, &on_gpu))
        return false;
    runner->evaluation->weights_on_host |= model == MODEL_REFERENCE && !on_gpu;
    return true;
}

bool runner_trial(struct runner *runner, enum model model, int64_t seed, bool true_dtypes,
                  struct mismatch **mismatch)
{
    return ask(runner,
               json_pack("{ss ss sI sb}", "op", "trial", "model", model_names[model], "seed",
                         (json_int_t)seed, "true_dtypes", true_dtypes),
               "mismatch", POINTER_TO(&mismatch_codec), mismatch);
}

bool runner_trial_of_twin(struct runner *runner, int64_t seed, struct mismatch **mismatch)
{
    return ask(runner, json_pack("{ss sI}", "op", "trial_of_twin", "seed", (json_int_t)seed),
               "mismatch", POINTER_TO(&mismatch_codec), mismatch);
}

bool runner_vacate(struct runner *runner)
{
    json_t *answer = session_call(runner->session, json_pack("{ss}", "op", "vacate"));
    bool holds_little = json_get_flag(answer, "holds_little");
    json_decref(answer);
    return holds_little;
}

bool runner_draw_timed_inputs(struct runner *runner)
{
    return order(runner, json_pack("{ss}", "op", "draw_timed_inputs"));
}

static bool ask_for_samples(struct runner *runner, json_t *request, struct samples *samples)
{
    struct samples more = {0};
    bool ok = ask(runner, request, "samples", LIST_OF(&number_codec), &more);
    VEC_EACH (sample, &more)
        if (*sample > 0)
            VEC_PUSH(samples, *sample);
    return ok;
}

bool runner_time(struct runner *runner, enum model model, struct samples *samples)
{
    return ask_for_samples(runner, about("time", model), samples);
}

bool runner_time_new_reference(struct runner *runner, struct samples *samples)
{
    return ask_for_samples(runner, json_pack("{ss}", "op", "time_reference"), samples);
}

bool runner_sample(struct runner *runner, enum model model, int count, double gate_s,
                   struct samples *samples)
{
    json_t *request = about("sample", model);
    json_put_count(request, "count", count);
    json_put_number(request, "gate_s", gate_s);
    return ask_for_samples(runner, request, samples);
}

static json_t *candidate_calls(const char *op, int count)
{
    json_t *request = about(op, MODEL_CANDIDATE);
    json_put_count(request, "count", count);
    return request;
}

bool runner_burst(struct runner *runner, int count)
{
    return order(runner, candidate_calls("burst", count));
}

bool runner_retime(struct runner *runner, struct retiming retiming, struct samples *samples)
{
    json_t *request = candidate_calls("retime", retiming.count);
    json_object_update_new(request, json_pack("{si sb sb}", "warmups", retiming.warmups, "fresh",
                                              retiming.fresh, "unpinned", retiming.unpinned));
    return ask_for_samples(runner, request, samples);
}

#define RECORD launch_event
static const struct codec launch_event_codec = RECORD_CODEC(
    FIELDS_OF(launch, &launch_codec), FIELD_NAMED("operator", operator_name, &string_codec));
#undef RECORD

bool runner_launches(struct runner *runner, int count, struct launch_events *events)
{
    return ask(runner, candidate_calls("launches", count), "launches", LIST_OF(&launch_event_codec),
               events);
}

bool runner_footprint(struct runner *runner, enum model model, struct footprint *footprint)
{
    json_t *request = about("footprint", model);
    /* Otherwise it was not timed in this process, and its first call may tune itself. */
    bool is_warm = model != MODEL_REFERENCE || !runner->evaluation->result->ref_time_shared;
    json_object_set_new(request, "is_warm", json_boolean(is_warm));
    return ask(runner, request, NULL, &footprint_codec, footprint);
}

bool runner_copy_bandwidth(struct runner *runner, double *gbs)
{
    return ask(runner, json_pack("{ss}", "op", "copy_bandwidth"), "gbs", &number_codec, gbs);
}

bool runner_triton_kernels(struct runner *runner, const struct binary **binary)
{
    return ask(runner, about("triton_kernels", MODEL_CANDIDATE), NULL, POINTER_TO(&binary_codec),
               binary);
}

bool runner_profiled_call(struct runner *runner, enum model model)
{
    return order(runner, about("profiled_call", model));
}

bool runner_leave_profiler(struct runner *runner, struct str *report)
{
    return ask(runner, json_pack("{ss}", "op", "leave_profiler"), "report", &text_codec, report);
}

#define RECORD output_facts
static const struct codec output_codec =
    RECORD_CODEC(FIELD(dtype), FIELD(shape), FIELD(rms), FIELD(largest), FIELD(not_finite));
#undef RECORD

#define RECORD constant_weight
static const struct codec constant_codec = RECORD_CODEC(FIELD(value), FIELD(elements));
#undef RECORD

#define RECORD probe_facts
static const struct codec facts_codec =
    RECORD_CODEC(FIELD(is_unvaried), FIELD_AS(outputs, LIST_OF(&output_codec)), FIELD(inputs),
                 FIELD(longest_sum), FIELD(persisting_bytes), FIELD(call_us),
                 FIELD_AS(spread, &value_codec), FIELD(is_random), FIELD(changed_after_return),
                 FIELD(changed_inputs), FIELD_AS(constants, LIST_OF(&constant_codec)),
                 FIELD(varied_weights), FIELD(subclasses), FIELD(replaced), FIELD(complaint));
#undef RECORD

#define RECORD probe
static const struct codec probe_codec = RECORD_CODEC(
    FIELD(seed), FIELD(jitter), FIELD(cast_indices), FIELD(signed_inputs), FIELD(scale),
    FIELD(nudge), FIELD_AS(constants, LIST_OF(&constant_codec)), FIELD(lists_constants),
    FIELD(other_draws), FIELD(float64), FIELD(no_tf32), FIELD(as_timed), FIELD(training),
    FIELD(earlier_calls), FIELD(same_addresses), FIELD(poison), FIELD(at_return), FIELD(repeats));
#undef RECORD

static void give_back_memory(const struct runner *runner, const char *outputs)
{
    if (runner->session && !session_ending(runner->session))
        json_decref(session_call(
            runner->session, json_pack("{ss ss?}", "op", "give_back_memory", "outputs", outputs)));
}

bool runner_probe(struct kept_outputs *kept, enum model model, const struct probe *probe)
{
    json_t *request = about("probe", model);
    json_object_update_new(request, codec_write(&probe_codec, probe));
    json_object_update_new(
        request, json_pack("{sb ss}", "is_yardstick", kept->is_yardstick, "keep_as", kept->name));
    kept->facts = (struct probe_facts){.call_us = NAN};
    kept->is_there = ask(kept->runner, request, NULL, &facts_codec, &kept->facts);
    /* A request of its own: a failed probe's traceback holds its tensors until it is answered. */
    give_back_memory(kept->runner, NULL);
    return kept->is_there;
}

void runner_forget(const struct kept_outputs *kept)
{
    give_back_memory(kept->runner, kept->name);
}

void runner_end_probes(const struct runner *runner)
{
    if (runner->session && !session_ending(runner->session))
        json_decref(session_call(runner->session, json_pack("{ss}", "op", "end_probes")));
}

/* The judge's mailbox is the only memory of its that the other process can reach. */
static bool share_mailbox(struct runner *judge, struct runner *other)
{
    bool on_gpu;
    if (judge->has_mailbox && other->has_mailbox)
        return true;
    if (!ask(judge, json_pack("{ss}", "op", "share_mailbox"), "on_gpu", &flag_codec, &on_gpu))
        return false;
    session_send_with_file(other->session,
                           json_pack("{ss sb}", "op", "open_mailbox", "on_gpu", on_gpu),
                           session_received_file(judge->session));
    judge->has_mailbox = other->has_mailbox = runner_await(other, NULL, NULL, NULL);
    return other->has_mailbox;
}

static json_t *about_chunk(const char *op, const struct kept_outputs *kept, struct chunk chunk)
{
    return json_pack("{ss ss sI sI sI}", "op", op, "kept_as", kept->name, "output",
                     (json_int_t)chunk.output, "start", (json_int_t)chunk.start, "count",
                     (json_int_t)chunk.count);
}

#define RECORD chunk_tally
static const struct codec tally_codec = RECORD_CODEC(
    FIELD(wrong), FIELD(infinite), FIELD(offset), FIELD_AS(largest, &value_codec),
    FIELD_AS(squares, &value_codec), FIELD_AS(excess, &value_codec), FIELD_AS(worst, &value_codec),
    FIELD_AS(expected, &value_codec), FIELD_AS(actual, &value_codec));
#undef RECORD

bool runner_tally(const struct kept_outputs *expected, const struct kept_outputs *actual,
                  struct chunk chunk, struct tolerance tolerance, struct chunk_tally *tally)
{
    bool is_posted = actual->runner != expected->runner;
    if (is_posted && !(share_mailbox(expected->runner, actual->runner) &&
                       order(actual->runner, about_chunk("post", actual, chunk))))
        return false;
    json_t *request = about_chunk("tally", expected, chunk);
    json_put_string(request, "against", is_posted ? NULL : actual->name);
    json_put_string(request, "dtype", actual->facts.outputs.items[chunk.output].dtype);
    json_object_set_new(request, "absolute", codec_write(&value_codec, &tolerance.absolute));
    json_object_set_new(request, "relative", codec_write(&value_codec, &tolerance.relative));
    json_object_set_new(request, "finite_only", json_boolean(tolerance.finite_only));
    return ask(expected->runner, request, NULL, &tally_codec, tally);
}
