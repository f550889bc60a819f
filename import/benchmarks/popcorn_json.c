/* PopcornBench's trajectory files. */
#include "import/benchmarks/popcorn.h"

#include "import/text/evaluation.h"
#include "import/text/text.h"

static bool recognises(const json_t *record)
{
    return json_object_get(record, "problem_id") && json_object_get(record, "tools_enabled") &&
           json_object_get(record, "outcome");
}

/* Joins the `text` of each part. */
static void add_parts(struct buf *out, const json_t *parts)
{
    size_t index;
    const json_t *part;
    buf_add(out, json_as_str(parts));
    json_array_foreach (parts, index, part) {
        buf_add(out, json_get_str(part, "text"));
        buf_putc(out, '\n');
    }
}

static void read_response_item(struct popcorn *popcorn, const json_t *item)
{
    struct buf text = {0};
    if (json_member_is(item, "type", "function_call")) {
        const json_t *arguments = json_object_get(item, "arguments");
        if (json_is_object(arguments))
            json_append(&text, arguments);
        popcorn_add_call(popcorn, json_get_str(item, "name"),
                         text.len ? buf_str(&text) : json_as_str(arguments));
    } else {
        add_parts(&text, json_object_get(item, "summary"));
        add_parts(&text, json_object_get(item, "content"));
        popcorn_add_block(popcorn,
                          json_member_is(item, "type", "reasoning") ? BLOCK_REASONING : BLOCK_TEXT,
                          buf_str(&text));
    }
    buf_release(&text);
}

static void read_tool_call(struct popcorn *popcorn, const json_t *entry, bool lists_calls)
{
    struct str tool = json_get_str(entry, "tool_name");
    const json_t *arguments = json_object_get(entry, "args");
    const json_t *result = json_object_get(entry, "metadata");
    if (!lists_calls) {
        struct buf text = {0};
        json_append(&text, arguments);
        popcorn_add_call(popcorn, tool, buf_str(&text));
        buf_release(&text);
    }
    struct call *call = popcorn_add_result(popcorn, tool, json_get_flag(entry, "success"),
                                           json_get_str(entry, "result_text"));
    if (call->by_harness)
        popcorn_add_use(popcorn, (int64_t)popcorn->turn->calls.len - 1,
                        json_get_str(arguments, "kernel_code"),
                        "the log does not show what the harness submitted");
    struct logged measured = evaluation_logged(popcorn->run, result, POPCORN_TIMER);
    if (call->status == CALL_OK && !isnan(measured.time_us))
        call->logged = measured;
}

/* Each turn repeats the history. What is new in it are the user messages at its end. */
static void read_input(struct popcorn *popcorn, const json_t *messages)
{
    struct run *run = popcorn->run;
    size_t first = json_array_size(messages);
    while (first && json_member_is(json_array_get(messages, first - 1), "role", "user"))
        first--;
    for (size_t i = first; i < json_array_size(messages); i++) {
        struct buf text = {0};
        add_parts(&text, json_object_get(json_array_get(messages, i), "content"));
        if (!text_exists(&run->prompt)) {
            run->prompt = run_text(run, buf_str(&text));
            popcorn_set_reference(popcorn, reference_in_prompt(buf_str(&text)));
        } else if (!str_equal(buf_str(&text), run->prompt.body)) {
            popcorn_add_block(popcorn, BLOCK_INPUT, buf_str(&text));
        }
        buf_release(&text);
    }
}

static int64_t either_count(const json_t *object, const char *key, const char *other_key)
{
    int64_t count = json_get_count(object, key);
    return count == UNKNOWN ? json_get_count(object, other_key) : count;
}

static void read_figures(struct popcorn *popcorn, const json_t *entry)
{
    static const char *const cuts[][2] = {{"tool_output_truncated", "tool I/O clipped"},
                                          {"reasoning_logged_truncated", "reasoning clipped"},
                                          {"provider_truncated", "provider limit"}};
    struct turn *turn = popcorn->turn;
    const json_t *usage = json_object_get(entry, "llm_usage");
    turn->model_s = json_get_number(entry, "llm_latency_s");
    turn->wall_s = json_get_number(entry, "turn_wall_clock_s");
    turn->tools_s = json_get_number(entry, "tools_wall_clock_s");
    turn->tokens_in = either_count(usage, "input_tokens", "prompt_tokens");
    turn->tokens_out = either_count(usage, "output_tokens", "completion_tokens");
    turn->is_final = json_get_flag(entry, "is_final");
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        if (json_get_flag(entry, cuts[i][0]))
            popcorn_add_block(popcorn, BLOCK_NOTE, str_of(cuts[i][1]));
}

/* Older files shorten a call's arguments, but keep the submission whole. */
static void fill_submission_gap(struct popcorn *popcorn, struct str code)
{
    VEC_EACH (use, &popcorn->turn->uses) {
        const char *tool = popcorn->turn->calls.items[(*use)->call]->tool;
        if (code.len && (*use)->kernel == UNKNOWN && str_is(str_of(tool), "submit_kernel")) {
            (*use)->kernel = popcorn_add_kernel(popcorn, code)->number;
            (*use)->note = NULL;
        }
    }
}

static void read_turn(struct popcorn *popcorn, const json_t *entry, size_t position)
{
    int64_t number = json_get_count(entry, "turn_id");
    const json_t *response = json_object_get(entry, "response"), *item;
    size_t index;
    popcorn_add_turn(popcorn, number == UNKNOWN ? (int64_t)position : number);
    read_input(popcorn, json_object_get(entry, "messages_in"));
    popcorn_add_block(popcorn, BLOCK_TEXT, json_as_str(response));
    json_array_foreach (response, index, item)
        read_response_item(popcorn, item);
    json_array_foreach (json_object_get(entry, "tool_calls"), index, item)
        read_tool_call(popcorn, item, !json_as_str(response).len);
    popcorn_add_block(popcorn, BLOCK_FEEDBACK, json_get_str(entry, "feedback_to_model"));
    fill_submission_gap(popcorn, json_get_str(entry, "submitted_kernel"));
    read_figures(popcorn, entry);
}

/* The variant is only in the path: RUN/VARIANT/MODEL/FILE. */
static const char *variant_in(struct run *run, const char *path)
{
    static const char *const known[] = {"original", "popcorn", "popcorn2",
                                        "hardware_translation_stub", NULL};
    struct str folder = path_part(path, 2);
    bool under_sweep = run->summary.sweep && str_is(path_part(path, 3), run->summary.sweep);
    return under_sweep || str_is_any(folder, known) ? run_name(run, folder) : NULL;
}

static void read_header(struct run *run, const json_t *record, const char *path)
{
    struct run_summary *summary = &run->summary;
    const json_t *result = json_object_get(record, "final_result");
    summary->problem = run_name(run, json_get_str(record, "problem_name"));
    summary->problem_number = json_get_count(record, "problem_id");
    summary->level = json_get_count(record, "level");
    summary->sweep = run_name(run, json_get_str(record, "run_name"));
    summary->variant = variant_in(run, path);
    summary->model = run_name(run, json_get_str(record, "model_name"));
    summary->backend = run_name(run, json_get_str(record, "backend"));
    summary->precision = run_name(run, json_get_str(record, "precision"));
    summary->started_at = run_name(run, json_get_str(record, "started_at"));
    summary->finished_at = run_name(run, json_get_str(record, "finished_at"));
    summary->outcome = run_name(run, json_get_str(record, "outcome"));
    summary->max_turns = json_get_count(record, "max_turns");
    summary->wall_s = json_get_number(record, "agent_wall_clock_s");
    if (json_get_count(record, "llm_total_tokens") != 0) {
        summary->tokens_in = json_get_count(record, "llm_input_tokens");
        summary->tokens_out = json_get_count(record, "llm_output_tokens");
    }
    summary->logged = evaluation_logged(run, result, POPCORN_TIMER);
    if (json_get_str(record, "skip_reason").len)
        summary->logged.error = decisive_line(run, json_get_str(record, "skip_reason"));
    evaluation_add_metrics(run, &run->metrics, result);
    add_object_metrics(run, &run->metrics, "stress", json_object_get(record, "stress_eval"));
}

/* The prompt tells apart the variants of a problem, which a sweep may start in the same second. */
static void identify(struct run *run, const json_t *record)
{
    static const char *const keys[] = {"run_name",   "model_name",   "level",
                                       "problem_id", "problem_name", "started_at"};
    struct buf identity = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_append(&identity, json_object_get(record, keys[i]));
    buf_add(&identity, run->prompt.body);
    run->summary.id = run_id_for(run, buf_str(&identity));
    buf_release(&identity);
}

static void read_trajectory(struct log *log, const json_t *record)
{
    const json_t *turns = json_object_get(record, "turns");
    size_t count = json_array_size(turns);
    if (log_record_is_cut(log) && count)
        count--; /* the last turn may have lost calls to the cut */
    if (log_record_is_cut(log) && !count) {
        log_refuse(log, "the file ends before its first turn does");
        return;
    }
    struct popcorn popcorn = popcorn_start();
    read_header(popcorn.run, record, log_path(log));
    for (size_t i = 0; i < count; i++)
        read_turn(&popcorn, json_array_get(turns, i), i);
    popcorn_finish(&popcorn);
    identify(popcorn.run, record);
    log_add_run(log, popcorn.run);
}

static void read_trajectories(struct log *log)
{
    for (const json_t *record; (record = log_next_record(log));)
        if (recognises(record))
            read_trajectory(log, record);
        else
            log_warn(log, "not a trajectory; record skipped");
}

const struct format popcorn_json_format = {
    .name = "popcornbench-json",
    .recognises_record = recognises,
    .reads_cut_records = true,
    .read = read_trajectories,
};
