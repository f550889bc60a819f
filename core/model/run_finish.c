/* What follows from a run's turns: totals, faults, what the log says of each version, the ending.
 */
#include <string.h>

#include "core/base/scan.h"
#include "core/model/ending.h"
#include "core/model/faults.h"
#include "core/model/totals.h"

static void total_turns(struct run *run)
{
    struct run_summary *summary = &run->summary;
    int64_t tokens_in = UNKNOWN, tokens_out = UNKNOWN;
    double wall_s = NAN;
    summary->turns = (int64_t)run->turns.len;
    summary->kernels = (int64_t)run->kernels.len;
    summary->calls = 0;
    summary->model_s = summary->tools_s = NAN;
    VEC_EACH (each, &run->turns) {
        const struct turn *turn = *each;
        add_count(&tokens_in, turn->tokens_in);
        add_count(&tokens_out, turn->tokens_out);
        add_seconds(&wall_s, turn->wall_s);
        add_seconds(&summary->model_s, turn->model_s);
        add_seconds(&summary->tools_s, turn->tools_s);
        VEC_EACH (call, &turn->calls)
            summary->calls += !(*call)->by_harness;
    }
    if (summary->tokens_in == UNKNOWN)
        summary->tokens_in = tokens_in;
    if (summary->tokens_out == UNKNOWN)
        summary->tokens_out = tokens_out;
    if (isnan(summary->wall_s))
        summary->wall_s = wall_s;
}

static void diagnose_call(struct run *run, struct call *call)
{
    struct str log = call->result.body.len ? call->result.body : str_of(call->logged.error);
    struct diagnosis diagnosis = diagnose(log, call->logged.verdict);
    call->fault = diagnosis.fault;
    call->cause = diagnosis.cause;
    /* A compiler's first error may be only a symptom of the machine's failure. */
    if (diagnosis.cause && (!call->logged.error || diagnosis.fault == FAULT_MACHINE))
        call->logged.error = run_name(run, diagnosis.line);
}

static void diagnose_calls(struct run *run)
{
    VEC_EACH (turn, &run->turns)
        VEC_EACH (call, &(*turn)->calls)
            if (call_is_failure(*call) && (*call)->fault == FAULT_NONE)
                diagnose_call(run, *call);
}

/* Later evidence wins, but merely compiling again does not undo a test's result. */
static void merge_logged(struct logged *known, const struct logged *later)
{
    bool was_tested = known->verdict != VERDICT_UNKNOWN && known->verdict != VERDICT_COMPILE_ERROR;
    if (later->verdict != VERDICT_UNKNOWN && !(later->verdict == VERDICT_COMPILED && was_tested)) {
        known->verdict = later->verdict;
        known->error = later->error;
    }
    if (!isnan(later->time_us)) {
        known->time_us = later->time_us;
        known->rounding_us = later->rounding_us;
        known->timer = later->timer;
    }
    if (!isnan(later->ref_time_us))
        known->ref_time_us = later->ref_time_us;
    if (!isnan(later->speedup))
        known->speedup = later->speedup;
}

static void gather_logged_results(struct run *run)
{
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (use, &(*turn)->uses) {
            struct kernel *kernel = run_kernel(run, (*use)->kernel);
            int64_t call = (*use)->call;
            if (kernel && call >= 0 && (size_t)call < (*turn)->calls.len)
                merge_logged(&kernel->logged, &(*turn)->calls.items[call]->logged);
        }
    }
    struct kernel *final = run_kernel(run, run->summary.final_kernel);
    if (final)
        merge_logged(&final->logged, &run->summary.logged);
}

static bool quotes(struct str reply, struct str code)
{
    enum { OPENING = 64 }; /* a short needle is found many times sooner */
    const char *start = code.len && code.len < reply.len
                            ? memmem(reply.data, reply.len - code.len + MIN(code.len, OPENING),
                                     code.data, MIN(code.len, OPENING))
                            : NULL;
    return start && memcmp(start, code.data, code.len) == 0;
}

static void find_quoted_versions(struct run *run)
{
    for (size_t i = 0; i < run->turns.len; i++) {
        const struct turn *turn = run->turns.items[i];
        const struct use *last = turn->uses.len ? turn->uses.items[turn->uses.len - 1] : NULL;
        struct kernel *kernel = last ? run_kernel(run, last->kernel) : NULL;
        VEC_EACH (block, &turn->blocks)
            if (kernel && (*block)->kind == BLOCK_TEXT)
                kernel->source.text.is_quoted |=
                    quotes((*block)->text.body, kernel->source.text.body);
        spill_evict(&run->spill, i);
    }
}

static void choose_best(struct run *run)
{
    const struct kernel *best = NULL;
    VEC_EACH (each, &run->kernels) {
        const struct kernel *kernel = *each;
        if (kernel->logged.verdict == VERDICT_CORRECT &&
            (!best || isnan(best->logged.time_us) || kernel->logged.time_us < best->logged.time_us))
            best = kernel;
    }
    run->summary.best_kernel = best ? best->number : UNKNOWN;
    run->summary.best_us = best ? best->logged.time_us : NAN;
    run->summary.best_rounding_us = best ? best->logged.rounding_us : NAN;
}

/* One that has no offset, or is no date, stays as the log wrote it. */
static void move_to_utc(struct run *run, const char **date)
{
    struct label utc = format_instant(period_of(*date).start);
    if (*utc.text &&
        str_contains_any(str_from(str_of(*date), sizeof "2026-05-11"), NAMES("+", "-")))
        *date = arena_strdup(&run->arena, utc.text);
}

void run_finish(struct run *run)
{
    move_to_utc(run, &run->summary.started_at);
    move_to_utc(run, &run->summary.finished_at);
    total_turns(run);
    diagnose_calls(run);
    gather_logged_results(run);
    find_quoted_versions(run);
    choose_best(run);
    run_work_out_ending(run);
}
