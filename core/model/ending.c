#include "core/model/ending.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/units.h"
#include "core/model/faults.h"

enum { LISTED_AT_MOST = 6 };

enum run_ending {
    ENDING_UNFINISHED,
    ENDING_SKIPPED,
    ENDING_SUBMITTED,
    ENDING_SUBMIT_FAILED,
    ENDING_SUBMIT_TIMED_OUT,
    ENDING_JUDGED,    /* the log has a verdict on the answer, and no submitting step */
    ENDING_NO_ANSWER, /* a harness waited for an answer, and got none */
    ENDING_CUT_OFF,   /* in the middle of a call */
    ENDING_NOT_JUDGED,
};

struct call_in_run {
    const struct call *call; /* NULL if there was none */
    int64_t turn, kernel;
};

struct evidence {
    enum run_ending ending;
    struct call_in_run submit, last_pass, last_failure;
    bool submitted_had_passed;
    bool out_of_turns;
};

static enum standing label_standing(const char *outcome)
{
    static const char *const passed[] = {"correct", "passed", "pass", NULL};
    static const char *const failed[] = {"incorrect",
                                         "wrong",
                                         "compile_fail",
                                         "compile_failed",
                                         "compile_error",
                                         "runtime_error",
                                         "error",
                                         "failed",
                                         "fail",
                                         "timeout",
                                         NULL};
    if (str_is_any(str_of(outcome), passed))
        return STANDING_PASSED;
    return str_is_any(str_of(outcome), failed) ? STANDING_FAILED : STANDING_UNJUDGED;
}

static enum standing verdict_standing(enum verdict verdict)
{
    if (verdict == VERDICT_CORRECT)
        return STANDING_PASSED;
    return verdict_is_failure(verdict) ? STANDING_FAILED : STANDING_UNJUDGED;
}

enum standing run_standing(const struct run_summary *run)
{
    /*
     * A harness's label is final, since it may rest on a later test that the log lacks. A coding
     * agent's "error" is about its session, and judges no kernel.
     */
    enum standing label = run->harness ? label_standing(run->outcome) : STANDING_UNJUDGED;
    return label != STANDING_UNJUDGED ? label : verdict_standing(run->logged.verdict);
}

const char *run_cause(const struct run_summary *run)
{
    struct str words = str_of(run->happened);
    if (run_standing(run) != STANDING_FAILED)
        return NULL;
    if (str_starts_with(words, "failed after "))
        words = str_of(diagnose(str_of(run->logged.error), run->logged.verdict).cause);
    if (str_starts_with_any(words, NAMES("submitted", "auto-submitted")))
        return "labelled as failed";
    if (!str_consume(&words, "submit: "))
        str_consume(&words, "stopped: ");
    return words.len ? words.data : "unknown";
}

static struct call_in_run event_at(const struct turn *turn, size_t index)
{
    struct call_in_run event = {turn->calls.items[index], turn->number, UNKNOWN};
    VEC_EACH (use, &turn->uses)
        if ((*use)->call == (int64_t)index)
            event.kernel = (*use)->kernel;
    return event;
}

/* A coding agent's tools have any names, so its call counts only if it carried a kernel. */
static bool is_submission(const struct run *run, const struct turn *turn, size_t index)
{
    const struct call *call = turn->calls.items[index];
    return str_starts_with(str_of(call->tool), "submit") &&
           (call->logged.verdict != VERDICT_UNKNOWN ||
            (call->status == CALL_FAILED &&
             (run->summary.harness || event_at(turn, index).kernel != UNKNOWN)));
}

bool run_was_submitted(const struct run_summary *run)
{
    struct str happened = str_of(run->happened);
    return str_starts_with(happened, "submit") || str_starts_with(happened, "auto-submit");
}

/* The first change to a kernel file whose text is not known, or NULL. */
static const struct use *first_gap(const struct run *run)
{
    VEC_EACH (turn, &run->turns)
        VEC_EACH (use, &(*turn)->uses)
            if ((*use)->kernel == UNKNOWN && (*use)->path)
                return *use;
    return NULL;
}

/* `usual` is for a run that has versions. */
static const char *unless_no_kernel(const struct run *run, const char *usual)
{
    return run->kernels.len ? usual : first_gap(run) ? "only gaps" : "no kernel";
}

static bool ends_mid_call(const struct run *run)
{
    const struct turn *last = run->turns.len ? run->turns.items[run->turns.len - 1] : NULL;
    return last && last->calls.len &&
           last->calls.items[last->calls.len - 1]->status == CALL_UNANSWERED;
}

static enum run_ending ending_of(const struct run *run, const struct call *submit)
{
    const struct run_summary *summary = &run->summary;
    if (str_is(str_of(summary->outcome), "in_progress"))
        return ENDING_UNFINISHED;
    if (str_is(str_of(summary->outcome), "skipped"))
        return ENDING_SKIPPED;
    if (submit && submit->logged.verdict == VERDICT_TIMEOUT)
        return ENDING_SUBMIT_TIMED_OUT;
    if (submit)
        return call_is_failure(submit) ? ENDING_SUBMIT_FAILED : ENDING_SUBMITTED;
    if (summary->logged.verdict != VERDICT_UNKNOWN)
        return ENDING_JUDGED;
    if (summary->harness && run->turns.len && label_standing(summary->outcome) == STANDING_FAILED)
        return ENDING_NO_ANSWER;
    return ends_mid_call(run) ? ENDING_CUT_OFF : ENDING_NOT_JUDGED;
}

/* The last call in which the version passed. */
static struct call_in_run pass_of(const struct run *run, int64_t kernel)
{
    struct call_in_run pass = {0};
    VEC_EACH (turn, &run->turns)
        for (size_t i = 0; i < (*turn)->calls.len; i++)
            if ((*turn)->calls.items[i]->logged.verdict == VERDICT_CORRECT && kernel != UNKNOWN &&
                event_at(*turn, i).kernel == kernel)
                pass = event_at(*turn, i);
    return pass;
}

static struct evidence gather(const struct run *run)
{
    const struct run_summary *summary = &run->summary;
    struct evidence evidence = {.out_of_turns =
                                    summary->max_turns > 0 && summary->turns >= summary->max_turns};
    VEC_EACH (turn, &run->turns) {
        for (size_t i = 0; i < (*turn)->calls.len; i++) {
            const struct call *call = (*turn)->calls.items[i];
            if (is_submission(run, *turn, i))
                evidence.submit = event_at(*turn, i);
            if (call->logged.verdict == VERDICT_CORRECT)
                evidence.last_pass = event_at(*turn, i);
            else if (call_is_failure(call))
                evidence.last_failure = event_at(*turn, i);
        }
    }
    evidence.ending = ending_of(run, evidence.submit.call);
    evidence.submitted_had_passed =
        evidence.submit.call && pass_of(run, evidence.submit.kernel).call;
    return evidence;
}

static bool label_disagrees(const struct run_summary *summary, const struct evidence *evidence)
{
    enum standing label = label_standing(summary->outcome);
    enum standing verdict = verdict_standing(summary->logged.verdict);
    switch (evidence->ending) {
    case ENDING_SUBMITTED:
        return label == STANDING_FAILED;
    case ENDING_SUBMIT_FAILED:
        return label == STANDING_PASSED;
    case ENDING_SUBMIT_TIMED_OUT:
        return label != STANDING_UNJUDGED && !str_is(str_of(summary->outcome), "timeout");
    case ENDING_JUDGED:
        return label != STANDING_UNJUDGED && verdict != STANDING_UNJUDGED && label != verdict;
    case ENDING_NO_ANSWER:
        return evidence->last_pass.call;
    default:
        return false;
    }
}

/* " k3", or nothing for a gap. */
static struct label version_name(int64_t kernel)
{
    struct label label = {""};
    if (kernel != UNKNOWN)
        snprintf(label.text, sizeof label.text, " k%" PRId64, kernel);
    return label;
}

/* Looks for a failure outside any call, such as a model API that stopped answering. */
static struct diagnosis diagnose_last_words(const struct run *run)
{
    struct diagnosis found = diagnose(str_of(run->summary.logged.error), VERDICT_UNKNOWN);
    const struct turn *last = run->turns.len ? run->turns.items[run->turns.len - 1] : NULL;
    for (size_t i = 0; last && found.fault != FAULT_HARNESS && i < last->blocks.len; i++) {
        const struct block *block = last->blocks.items[i];
        struct str text = str_trim(block->text.body);
        /* What a coding agent was told last may be a summary, which recalls earlier failures. */
        if (block->kind == BLOCK_FEEDBACK && !run->summary.harness)
            text = str_slice(text, 0, str_find(text, "\n"));
        if (block->kind == BLOCK_FEEDBACK || block->kind == BLOCK_NOTE)
            found = diagnose(text, VERDICT_UNKNOWN);
    }
    return found.fault == FAULT_HARNESS ? found : (struct diagnosis){0};
}

static void end_with(struct run *run, enum fault fault, const char *happened)
{
    run->summary.happened = happened;
    run->summary.fault = run_standing(&run->summary) == STANDING_PASSED ? FAULT_NONE : fault;
}

static void end_judged(struct run *run)
{
    const struct run_summary *summary = &run->summary;
    if (!verdict_is_failure(summary->logged.verdict)) {
        end_with(run, FAULT_NONE,
                 summary->logged.verdict == VERDICT_CORRECT ? "passed" : "not judged");
        return;
    }
    struct diagnosis found = diagnose(str_of(summary->logged.error), summary->logged.verdict);
    if (summary->best_kernel != UNKNOWN)
        found.cause =
            arena_printf(&run->arena, "failed after k%" PRId64 " passed", summary->best_kernel);
    end_with(run, found.fault, found.cause);
}

static void end_without_answer(struct run *run, const struct evidence *evidence)
{
    struct diagnosis stop = diagnose_last_words(run);
    const struct call *failure = evidence->last_failure.call;
    if (evidence->last_pass.call)
        end_with(run,
                 stop.cause               ? stop.fault
                 : evidence->out_of_turns ? FAULT_MODEL
                                          : FAULT_UNDECIDED,
                 "passed, no submit");
    else if (stop.cause)
        end_with(run, stop.fault, arena_printf(&run->arena, "stopped: %s", stop.cause));
    else if (failure)
        end_with(run, failure->fault, "never passed");
    else
        end_with(run, evidence->out_of_turns ? FAULT_MODEL : FAULT_UNDECIDED,
                 unless_no_kernel(run, "never tested"));
}

static void end_not_judged(struct run *run, const struct evidence *evidence)
{
    struct diagnosis stop = diagnose_last_words(run);
    if (stop.cause)
        end_with(run, stop.fault, arena_printf(&run->arena, "stopped: %s", stop.cause));
    else if (evidence->ending == ENDING_CUT_OFF)
        end_with(run, FAULT_NONE, "stopped mid-call");
    else if (evidence->last_pass.call)
        end_with(run, FAULT_NONE, "passed a test");
    else
        end_with(run, run_standing(&run->summary) == STANDING_FAILED ? FAULT_UNDECIDED : FAULT_NONE,
                 unless_no_kernel(run, "not judged"));
}

void run_work_out_ending(struct run *run)
{
    struct evidence evidence = gather(run);
    const struct call *submit = evidence.submit.call;
    run->summary.disagrees = label_disagrees(&run->summary, &evidence);
    if (evidence.ending == ENDING_UNFINISHED || evidence.ending == ENDING_SKIPPED)
        end_with(run, FAULT_NONE, evidence.ending == ENDING_SKIPPED ? "skipped" : "unfinished");
    else if (submit && evidence.ending == ENDING_SUBMITTED)
        end_with(run, run->summary.disagrees ? FAULT_UNDECIDED : FAULT_NONE,
                 arena_printf(&run->arena, "%ssubmitted%s", submit->by_harness ? "auto-" : "",
                              version_name(evidence.submit.kernel).text));
    else if (submit && evidence.ending == ENDING_SUBMIT_TIMED_OUT)
        end_with(run, submit->fault, "submit timed out");
    else if (submit)
        end_with(run, submit->fault,
                 arena_printf(&run->arena, "submit: %s", submit->cause ? submit->cause : "failed"));
    else if (evidence.ending == ENDING_JUDGED)
        end_judged(run);
    else if (evidence.ending == ENDING_NO_ANSWER)
        end_without_answer(run, &evidence);
    else
        end_not_judged(run, &evidence);
}

static void explain_submission(struct buf *out, const struct evidence *evidence)
{
    const struct call_in_run *submit = &evidence->submit;
    buf_printf(out, "%s%s in turn %" PRId64,
               submit->call->by_harness ? "The harness submitted" : "Submitted",
               version_name(submit->kernel).text, submit->turn);
    if (evidence->ending == ENDING_SUBMITTED) {
        buf_puts(out, ", and it passed.");
        return;
    }
    if (evidence->ending == ENDING_SUBMIT_TIMED_OUT)
        buf_puts(out, ", and the test timed out");
    else
        buf_printf(out, ", and it failed%s%s", submit->call->cause ? ": " : "",
                   submit->call->cause ? submit->call->cause : "");
    buf_puts(out, evidence->submitted_had_passed ? ". The same version had passed before." : ".");
}

static void explain_ending(struct buf *out, const struct run_summary *summary,
                           const struct evidence *evidence)
{
    const char *happened = str_of(summary->happened).len ? summary->happened : "not judged";
    if (evidence->submit.call && evidence->ending != ENDING_UNFINISHED) {
        explain_submission(out, evidence);
    } else if (evidence->ending == ENDING_NO_ANSWER) {
        buf_printf(out, "%s, never submitted.",
                   evidence->out_of_turns            ? "Ran out of turns"
                   : summary->fault == FAULT_HARNESS ? "Stopped by the harness"
                                                     : "Stopped");
        if (!evidence->last_pass.call)
            buf_puts(out, " No version passed.");
    } else {
        buf_printf(out, "%c%s.", toupper((unsigned char)happened[0]), happened + 1);
        if (summary->logged.error)
            buf_printf(out, " The log says \"%s\".", summary->logged.error);
    }
    if (summary->disagrees && evidence->ending != ENDING_NO_ANSWER)
        buf_printf(out, " The label \"%s\" is at odds with that.", summary->outcome);
}

static void explain_best(struct buf *out, const struct run *run, const struct evidence *evidence)
{
    const struct run_summary *summary = &run->summary;
    struct call_in_run best = pass_of(run, summary->best_kernel);
    if (summary->best_kernel == UNKNOWN || run->kernels.len < 2 ||
        (evidence->ending == ENDING_SUBMITTED && evidence->submit.kernel == summary->best_kernel))
        return;
    buf_printf(out, " Best passing: k%" PRId64, summary->best_kernel);
    if (best.call)
        buf_printf(out, " (t%" PRId64 ")", best.turn);
    if (!isnan(summary->best_us))
        buf_printf(out, ", %s",
                   format_logged_time(summary->best_us, summary->best_rounding_us).text);
    buf_putc(out, '.');
}

/* " 2 failures were the machine's: disk full (t3, t4)." */
static void explain_faults(struct buf *out, const struct run *run, enum fault fault)
{
    struct buf list = {0};
    struct str cause = {0};
    size_t count = 0;
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (call, &(*turn)->calls) {
            if ((*call)->fault != fault || count++ >= LISTED_AT_MOST)
                continue;
            if (count > 1 && str_equal(cause, str_of((*call)->cause))) {
                buf_printf(&list, ", t%" PRId64, (*turn)->number);
                continue;
            }
            cause = str_of((*call)->cause);
            buf_printf(&list, "%s%.*s (t%" PRId64, count > 1 ? "), " : "", STR_ARG(cause),
                       (*turn)->number);
        }
    }
    if (count)
        buf_printf(out, " %zu %s the %s's: %s)%s.", count,
                   count > 1 ? "failures were" : "failure was", fault_names[fault], list.data,
                   count > LISTED_AT_MOST ? " and more" : "");
    buf_release(&list);
}

static void explain_gaps(struct buf *out, const struct run *run)
{
    const struct use *gap = run->kernels.len ? NULL : first_gap(run);
    if (!gap)
        return;
    const char *path = run_main_file(run) ? run_main_file(run) : gap->path;
    const char *slash = strrchr(path, '/');
    buf_printf(out, " %s was changed, but the log never shows its whole text.",
               slash ? slash + 1 : path);
}

void run_explain(struct buf *out, const struct run *run)
{
    struct evidence evidence = gather(run);
    explain_ending(out, &run->summary, &evidence);
    explain_gaps(out, run);
    explain_best(out, run, &evidence);
    explain_faults(out, run, FAULT_MACHINE);
    explain_faults(out, run, FAULT_HARNESS);
}
