/* gen_results.json: for each KernelBench problem, one reply or a few, with their evaluations. */
#include "import/benchmarks/rows.h"

#include "import/text/evaluation.h"
#include "import/text/text.h"

static bool recognises(const json_t *record)
{
    const json_t *meta = json_object_get(record, "meta");
    return json_object_get(meta, "method") && json_is_object(json_object_get(record, "levels"));
}

static void add_block(struct run *run, struct turn *turn, enum block_kind kind, struct str text)
{
    if (str_trim(text).len)
        run_add_block(run, turn, kind, text);
}

static void read_turn(struct run *run, const json_t *entry, int64_t final_turn)
{
    int64_t number = json_get_count(entry, "turn"), version = UNKNOWN;
    struct turn *turn = run_add_turn(run, number == UNKNOWN ? (int64_t)run->turns.len : number);
    struct str code = json_get_str(entry, "extracted_code"), prompt = json_get_str(entry, "prompt");
    const json_t *result = json_object_get(entry, "eval");
    if (!str_equal(prompt, run->prompt.body))
        add_block(run, turn, BLOCK_INPUT, prompt);
    add_block(run, turn, BLOCK_TEXT, json_get_str(entry, "raw_response"));
    if (json_is_object(result)) {
        struct call *call = run_add_call(run, turn, "evaluate");
        call->by_harness = true;
        call->status = json_get_flag(result, "correctness") ? CALL_OK : CALL_FAILED;
        call->result = run_text(run, json_get_str(entry, "feedback"));
        call->logged = evaluation_logged(run, result, NULL);
        evaluation_add_metrics(run, &call->metrics, result);
    } else {
        add_block(run, turn, BLOCK_FEEDBACK, json_get_str(entry, "feedback"));
    }
    add_block(run, turn, BLOCK_FEEDBACK, json_get_str(json_object_get(entry, "diagnosis"), "raw"));
    if (str_trim(code).len) {
        version = run_intern_kernel(run, code)->number;
        run_add_use(run, turn, turn->calls.len ? 0 : UNKNOWN, version);
    }
    turn->is_final = turn->number == final_turn;
    if (turn->is_final)
        run->summary.final_kernel = version;
}

static void read_problem(struct log *log, const json_t *meta, const json_t *problem,
                         const char *level, const char *number)
{
    const json_t *turns = json_object_get(problem, "turns");
    const json_t *result = json_object_get(problem, "final_eval");
    struct str started =
        json_get_str(meta, json_object_get(meta, "started_at") ? "started_at" : "created_at");
    struct run *run = run_new();
    struct run_summary *summary = &run->summary;
    summary->harness = "kernelbench";
    summary->sweep = run_name(run, json_get_str(meta, "method"));
    summary->model = run_name(run, json_get_str(meta, "model"));
    summary->backend = run_name(run, json_get_str(meta, "backend"));
    summary->precision = run_name(run, json_get_str(meta, "precision"));
    summary->max_turns = json_get_count(meta, "max_turns");
    summary->started_at = run_name(run, started);
    summary->finished_at = run_name(run, json_get_str(problem, "generated_at"));
    summary->level = count_at(str_of(level));
    summary->problem_number = count_at(str_of(number));
    summary->problem = run_name(run, json_get_str(problem, "problem_name"));
    summary->outcome = evaluation_outcome(result);
    if (json_get_str(problem, "final_status").len)
        summary->outcome = run_name(run, json_get_str(problem, "final_status"));
    summary->logged = evaluation_logged(run, result, NULL);
    run->prompt = run_text(run, json_get_str(problem, "prompt"));
    struct str reference = reference_in_prompt(json_get_str(problem, "base_prompt"));
    run->reference.text =
        run_text(run, reference.len ? reference : reference_in_prompt(run->prompt.body));
    for (size_t i = 0; i < json_array_size(turns); i++)
        read_turn(run, json_array_get(turns, i), json_get_count(problem, "final_turn"));
    if (!run->turns.len)
        set_only_kernel(run, json_get_str(problem, "extracted_code"));
    evaluation_add_metrics(run, &run->metrics, result);
    identify_sample(run, started);
    log_add_run(log, run);
}

static void read_results(struct log *log)
{
    const char *level, *number;
    json_t *problems, *problem;
    for (json_t *record; (record = log_next_record(log));)
        json_object_foreach (json_object_get(record, "levels"), level, problems)
            json_object_foreach (problems, number, problem)
                if (json_object_get(problem, "turns") ||
                    json_object_get(problem, "extracted_code") || !log_record_is_cut(log))
                    read_problem(log, json_object_get(record, "meta"), problem, level, number);
}

const struct format gen_results_format = {
    .name = "gen-results",
    .recognises_record = recognises,
    .reads_cut_records = true,
    .read = read_results,
};
