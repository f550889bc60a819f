#include "import/transcript/transcript.h"

#include <stdio.h>
#include <string.h>

#include "import/decode/json_parse.h"
#include "import/measure/find.h"
#include "import/tasks/kept.h"
#include "import/text/evaluation.h"
#include "import/text/text.h"
#include "import/text/title.h"

struct transcript *transcript_new(struct log *log, struct workspace *workspace)
{
    struct transcript *transcript = xcalloc(1, sizeof *transcript);
    transcript->log = log;
    transcript->run = transcript->versions.run = run_new();
    transcript->workspace = workspace;
    workspace->all_files = log_all_files(log);
    workspace->repository = log_repository(log);
    transcript->now = transcript->first_time = transcript->last_time = NAN;
    transcript->last_event = transcript->turn_start = transcript->reply_end = NAN;
    return transcript;
}

static double seconds_of(const json_t *time)
{
    double seconds = json_is_string(time) ? period_of(json_string_value(time)).start : NAN;
    if (isnan(seconds))
        seconds = json_as_number(time);
    return seconds > 0 ? seconds : NAN;
}

static const char *iso_time(struct run *run, double seconds)
{
    return run_name(run, str_of(format_instant(seconds).text));
}

static double elapsed(double from, double to)
{
    return to >= from ? round((to - from) * 1000) / 1000 : NAN;
}

void transcript_set_time(struct transcript *transcript, const json_t *time)
{
    transcript->now = seconds_of(time);
    transcript->first_time = fmin(transcript->first_time, transcript->now);
    transcript->last_time = fmax(transcript->last_time, transcript->now);
}

/* A turn lasts from the event before its reply to its own last event. */
static void time_turn(struct transcript *transcript, bool by_model)
{
    struct turn *turn = transcript->turn;
    if (isnan(transcript->now))
        return;
    transcript->last_event = transcript->now;
    turn->wall_s = elapsed(transcript->turn_start, transcript->now);
    if (by_model)
        transcript->reply_end = transcript->now;
    if (transcript->splits_time) {
        turn->model_s = elapsed(transcript->turn_start, transcript->reply_end);
        turn->tools_s = by_model ? NAN : elapsed(transcript->reply_end, transcript->now);
    }
}

void transcript_set_folder(struct transcript *transcript, struct str folder)
{
    if (!folder.len)
        return;
    buf_clear(&transcript->shell.folder);
    buf_add(&transcript->shell.folder, folder);
}

void transcript_set_model(struct transcript *transcript, struct str model)
{
    if (!transcript->run->summary.model)
        transcript->run->summary.model = run_name(transcript->run, model);
}

void transcript_set_problem(struct transcript *transcript, struct str problem)
{
    if (!transcript->run->summary.problem)
        transcript->run->summary.problem = run_name(transcript->run, title_cut(problem));
}

void transcript_rename(struct transcript *transcript, struct str name)
{
    if (title_cut(name).len)
        transcript->run->summary.problem = NULL;
    transcript_set_problem(transcript, name);
}

void transcript_add_fact(struct transcript *transcript, const char *name, const json_t *value)
{
    struct metric fact = {"agent", name, .text = json_string_value(value)};
    fact.value = json_is_number(value) ? json_number_value(value) : NAN;
    if (!fact.text && isnan(fact.value))
        return;
    VEC_EACH (known, &transcript->run->metrics) {
        if (strcmp(known->name, name) == 0) {
            known->value = fact.value;
            return;
        }
    }
    run_add_metric(transcript->run, &transcript->run->metrics, fact);
}

static void hold_for_next_turn(struct transcript *transcript, enum block_kind kind, struct str text)
{
    struct block *block = arena_alloc(&transcript->run->arena, sizeof *block);
    *block = (struct block){kind, run_text(transcript->run, text)};
    VEC_PUSH(&transcript->waiting, block);
}

static void end_reply(struct transcript *transcript)
{
    transcript->replying = false;
    transcript->last_event = transcript->now;
}

void transcript_add_input(struct transcript *transcript, struct str text)
{
    end_reply(transcript);
    if (!str_trim(text).len)
        return;
    if (transcript->turn) {
        versions_read_prompt(&transcript->versions, text, true);
        hold_for_next_turn(transcript, BLOCK_INPUT, text);
        return;
    }
    if (transcript->prompt.len)
        buf_puts(&transcript->prompt, "\n\n");
    buf_add(&transcript->prompt, text);
}

void transcript_add_context(struct transcript *transcript, struct str text)
{
    end_reply(transcript);
    if (!str_trim(text).len)
        return;
    versions_read_prompt(&transcript->versions, text, false);
    hold_for_next_turn(transcript, BLOCK_INPUT, text);
}

static void add_after_reply(struct transcript *transcript, enum block_kind kind, struct str text)
{
    if (!text.len)
        return;
    if (transcript->turn && !transcript->waiting.len)
        run_add_block(transcript->run, transcript->turn, kind, text);
    else
        hold_for_next_turn(transcript, kind == BLOCK_NOTE ? kind : BLOCK_INPUT, text);
}

void transcript_add_feedback(struct transcript *transcript, struct str text)
{
    end_reply(transcript);
    add_after_reply(transcript, BLOCK_FEEDBACK, text);
}

void transcript_add_note(struct transcript *transcript, struct str text)
{
    add_after_reply(transcript, BLOCK_NOTE, text);
}

void transcript_note_turns(struct transcript *transcript, size_t first, const char *fate)
{
    struct run *run = transcript->run;
    if (first >= run->turns.len)
        return;
    size_t last = run->turns.len - 1;
    const char *note = first == last ? arena_printf(&run->arena, "Turn %zu was %s", last, fate)
                                     : arena_printf(&run->arena, "Turns %zu %s %zu were %s", first,
                                                    last - first > 1 ? "to" : "and", last, fate);
    run_add_block(run, transcript->turn, BLOCK_NOTE, str_of(note));
}

void transcript_end_copy(struct transcript *transcript)
{
    VEC_EACH (turn, &transcript->run->turns) {
        (*turn)->tokens_in = (*turn)->tokens_out = UNKNOWN;
        (*turn)->wall_s = (*turn)->model_s = (*turn)->tools_s = NAN;
    }
    transcript->first_time = transcript->last_time = transcript->last_event = NAN;
    transcript->replying = false;
    transcript_note_turns(transcript, 0,
                          "copied from the parent run, where the tokens and time count.");
}

static void close_prompt(struct transcript *transcript)
{
    if (!transcript->prompt.len)
        return;
    transcript->run->prompt = run_text(transcript->run, buf_str(&transcript->prompt));
    versions_read_prompt(&transcript->versions, buf_str(&transcript->prompt), true);
    buf_release(&transcript->prompt);
}

static struct call *call_of(const struct asked_call *asked)
{
    return asked->action.site.turn->calls.items[asked->action.site.call];
}

bool transcript_has_open_call(struct transcript *transcript)
{
    while (transcript->first_open < transcript->calls.len &&
           call_of(&transcript->calls.items[transcript->first_open])->status != CALL_UNANSWERED)
        transcript->first_open++;
    return transcript->first_open < transcript->calls.len;
}

void transcript_start_turn(struct transcript *transcript)
{
    struct run *run = transcript->run;
    close_prompt(transcript);
    while (transcript_has_open_call(transcript))
        action_end(&transcript->calls.items[transcript->first_open++].action);
    struct turn *turn = transcript->turn = run_add_turn(run, (int64_t)run->turns.len);
    VEC_EACH (block, &transcript->waiting)
        ARENA_PUSH(&run->arena, &turn->blocks, *block);
    transcript->waiting.len = 0;
    transcript->replying = true;
    transcript->turn_start = transcript->last_event;
    transcript->reply_end = NAN;
    turn->started_at =
        iso_time(run, isnan(transcript->turn_start) ? transcript->now : transcript->turn_start);
}

void transcript_add_reply(struct transcript *transcript, enum block_kind kind, struct str text)
{
    if (!transcript->replying)
        transcript_start_turn(transcript);
    time_turn(transcript, true);
    /* Some servers put "<think>" in the prompt, so the reply has only the closing tag. */
    struct str answer = kind == BLOCK_TEXT ? text_after(text, "</think>") : (struct str){0};
    if (answer.data || str_starts_with(str_trim(text), "<think>")) {
        struct str thought = str_trim(text_before(text, "</think>"));
        str_consume(&thought, "<think>");
        if (str_trim(thought).len)
            run_add_block(transcript->run, transcript->turn, BLOCK_REASONING, str_trim(thought));
        for (text = answer; str_consume(&text, "\n");)
            continue;
    }
    if (str_trim(text).len)
        run_add_block(transcript->run, transcript->turn, kind, text);
}

static int append_chunk(const char *bytes, size_t len, void *out)
{
    buf_add(out, (struct str){bytes, len});
    return 0;
}

void transcript_add_call(struct transcript *transcript, const char *id, const char *tool,
                         json_t *arguments)
{
    if (!transcript->replying)
        transcript_start_turn(transcript);
    time_turn(transcript, true);
    struct turn *turn = transcript->turn;
    struct call *call = run_add_call(transcript->run, turn, tool && tool[0] ? tool : "unnamed");
    struct str text = json_as_str(arguments);
    json_t *parsed = str_starts_with(str_trim(text), "{") ? json_parse(text) : NULL;
    if (arguments && !text.data) {
        buf_clear(&transcript->scratch);
        json_dump_callback(arguments, append_chunk, &transcript->scratch,
                           JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
        text = buf_str(&transcript->scratch);
    }
    call->arguments = run_text(transcript->run, text);
    struct asked_call asked = {.arguments = parsed ? parsed : json_incref(arguments)};
    asked.action = (struct tool_action){
        .workspace = transcript->workspace,
        .shell = &transcript->shell,
        .site = {&transcript->versions, turn, (int64_t)turn->calls.len - 1},
        .tool = call->tool,
        .arguments = asked.arguments,
    };
    size_t uses = turn->uses.len;
    action_begin(&asked.action);
    asked.carries_kernel = turn->uses.len > uses;
    if (id)
        map_put(&transcript->calls_by_id, str_of(id), (int64_t)transcript->calls.len);
    VEC_PUSH(&transcript->calls, asked);
}

struct asked_call *transcript_call(const struct transcript *transcript, const char *id)
{
    int64_t index = id ? map_get(&transcript->calls_by_id, str_of(id)) : UNKNOWN;
    return index == UNKNOWN ? NULL : &transcript->calls.items[index];
}

/* A tester that was handed a kernel may answer with KernelBench's result object. */
static void read_evaluation(const struct asked_call *asked, struct str text)
{
    if (!asked->carries_kernel || !str_starts_with(text, "{"))
        return;
    json_t *result = json_parse(text);
    call_of(asked)->logged = evaluation_logged(asked->action.site.versions->run, result, NULL);
    json_decref(result);
}

static void settle(struct asked_call *asked, struct answer answer, struct text shown)
{
    struct call *call = call_of(asked);
    struct outcome *outcome = &asked->action.outcome;
    *outcome = outcome_read(answer.text, answer.flag, action_runs_shell(&asked->action));
    outcome->details = answer.details;
    if (answer.is_whole_output && outcome->output.data) {
        outcome->output = outcome->printed = answer.text;
        outcome->trimmed = false;
    }
    call->result = shown;
    call->status = outcome->ending >= ENDED_SOMEHOW ? CALL_OK : CALL_FAILED;
    read_evaluation(asked, answer.text);
    action_end(&asked->action);
    json_decref(asked->arguments);
    asked->action.arguments = asked->arguments = NULL;
    *outcome = (struct outcome){.ending = outcome->ending};
}

void transcript_add_answer(struct transcript *transcript, struct answer answer)
{
    struct asked_call *asked = transcript_call(transcript, answer.id);
    bool is_stray = answer.id && !asked;
    if (!asked || call_of(asked)->status != CALL_UNANSWERED)
        asked = !is_stray && transcript_has_open_call(transcript)
                    ? &transcript->calls.items[transcript->first_open]
                    : NULL;
    if (is_stray)
        workspace_doubt_all(transcript->workspace, "a call before this is missing from the log");
    if (!asked) {
        transcript_add_feedback(transcript, answer.text);
        return;
    }
    const struct asked_call *last = &transcript->calls.items[transcript->calls.len - 1];
    for (; answer.is_shared && asked < last; asked++)
        if (call_of(asked)->status == CALL_UNANSWERED)
            settle(asked, answer, (struct text){0});
    settle(asked, answer, run_text(transcript->run, answer.text.data ? answer.text : str_of("")));
    time_turn(transcript, false);
    transcript->replying = false;
}

void transcript_discard(struct transcript *transcript)
{
    VEC_EACH (asked, &transcript->calls)
        json_decref(asked->arguments);
    VEC_RELEASE(&transcript->calls);
    VEC_RELEASE(&transcript->waiting);
    map_release(&transcript->calls_by_id);
    versions_release(&transcript->versions);
    agent_shell_release(&transcript->shell);
    buf_release(&transcript->prompt);
    buf_release(&transcript->scratch);
    run_free(transcript->run);
    free(transcript);
}

/* Blocks that no turn followed are appended to the last turn, or else to the prompt. */
static void place_waiting_blocks(struct transcript *transcript)
{
    VEC_EACH (block, &transcript->waiting) {
        if ((*block)->kind == BLOCK_INPUT)
            (*block)->kind = BLOCK_FEEDBACK;
        if (transcript->turn)
            ARENA_PUSH(&transcript->run->arena, &transcript->turn->blocks, *block);
        else
            transcript_add_input(transcript, (*block)->text.body);
    }
}

void transcript_finish(struct transcript *transcript, struct str identity)
{
    struct run *run = transcript->run;
    buf_clear(&transcript->scratch);
    title_from_prompt(&transcript->scratch,
                      transcript->turn ? run->prompt.body : buf_str(&transcript->prompt),
                      run->summary.parent_id);
    transcript_set_problem(transcript, buf_str(&transcript->scratch));
    place_waiting_blocks(transcript);
    close_prompt(transcript);
    kept_read_packet(transcript);
    workspace_finish(transcript->workspace, &transcript->versions);
    versions_add_from_replies(&transcript->versions);
    measurements_find(run, log_metric(transcript->log));
    transcript_set_problem(transcript, path_part(buf_cstr(&transcript->shell.folder), 0));
    run->summary.id = run_id_for(run, identity);
    run->summary.started_at = iso_time(run, transcript->first_time);
    run->summary.finished_at = iso_time(run, transcript->last_time);
    if (isnan(run->summary.wall_s) && transcript->last_time > transcript->first_time)
        run->summary.wall_s = elapsed(transcript->first_time, transcript->last_time);
    kept_read_trial(transcript->log, run);
    transcript->run = NULL;
    log_add_run(transcript->log, run);
    transcript_discard(transcript);
}
