#include "import/benchmarks/popcorn.h"

#include <string.h>

#include "import/decode/json_parse.h"
#include "import/text/evaluation.h"
#include "import/text/indent.h"
#include "import/text/text.h"

static const char *const kernel_tools[] = {"compile_kernel",
                                           "run_correctness",
                                           "profile_kernel",
                                           "static_check",
                                           "disassemble_kernel",
                                           "submit_kernel",
                                           NULL};

/* A figure in a tool's answer: the number after `label`, which is sought after `context`. */
static const struct {
    const char *context, *label, *section, *name, *unit;
} figures[] = {
    {"", "max_abs_err=", "numerical precision", "max abs error", NULL},
    {"", "mean_abs_err=", "numerical precision", "mean abs error", NULL},
    {"", "max_rel_err=", "numerical precision", "max rel error", NULL},
    {"", "max_difference: ['", "numerical precision", "max difference", NULL},
    {"", "avg_difference: ['", "numerical precision", "mean difference", NULL},
    {"Kernel runtime:", "Memory:", "gpu memory", "kernel peak", "MB"},
    {"MB peak", "ref:", "gpu memory", "ref peak", "MB"},
    {"", "Kernel launches:", "kernel launches", "kernel launches", NULL},
    {"Kernel launches:", "ref:", "kernel launches", "ref launches", NULL},
    {"", "SOL score:", "speed of light", "SOL score", NULL},
    {"", "GPU time:", "profile", "gpu time", "us"},
    {"", "DRAM BW:", "profile", "dram bandwidth", "GB/s"},
    {"DRAM BW:", "(", "profile", "dram use", "%"},
    {"Hit rates:", "L1=", "profile", "L1 hit rate", "%"},
    {"Hit rates:", "L2=", "profile", "L2 hit rate", "%"},
    {"Pipe util:", "FMA=", "profile", "FMA pipe use", "%"},
    {"Pipe util:", "Tensor=", "profile", "tensor pipe use", "%"},
    {"- Occupancy -", "Achieved:", "profile", "occupancy", "%"},
    {"", "Eligible warps/cycle:", "profile", "eligible warps per cycle", NULL},
    {"Launch:", "regs/thread=", "profile", "registers per thread", NULL},
    {"Launch:", "smem/blk=", "profile", "shared memory per block", "B"},
    {"Launch:", "block=", "profile", "block size", NULL},
    {"Launch:", "grid=", "profile", "grid size", NULL},
    {"", "Global ld coalescing:", "profile", "load sectors per request", NULL},
    {"", "Global st coalescing:", "profile", "store sectors per request", NULL},
};

struct popcorn popcorn_start(void)
{
    struct popcorn popcorn = {.run = run_new()};
    popcorn.run->summary.harness = "popcornbench";
    return popcorn;
}

void popcorn_add_turn(struct popcorn *popcorn, int64_t number)
{
    popcorn->turn = run_add_turn(popcorn->run, number);
    popcorn->answered = 0;
}

void popcorn_add_block(struct popcorn *popcorn, enum block_kind kind, struct str text)
{
    if (str_trim(text).len)
        run_add_block(popcorn->run, popcorn->turn, kind, str_trim(text));
}

static struct source source_of(struct popcorn *popcorn, struct str code)
{
    return popcorn->copied ? source_of_copy(popcorn->run, code)
                           : (struct source){.text = run_text(popcorn->run, code)};
}

struct kernel *popcorn_add_kernel(struct popcorn *popcorn, struct str code)
{
    VEC_EACH (known, &popcorn->run->kernels) {
        const struct source *source = &(*known)->source;
        if (str_equal(code, text_exists(&source->logged) ? source->logged.body : source->text.body))
            return *known;
    }
    struct kernel *kernel = run_append_kernel(popcorn->run);
    kernel->source = source_of(popcorn, code);
    return kernel;
}

void popcorn_set_reference(struct popcorn *popcorn, struct str code)
{
    if (str_trim(code).len)
        popcorn->run->reference = source_of(popcorn, code);
}

static bool was_shortened(struct str code)
{
    struct str end = str_from(code, code.len - MIN(code.len, (size_t)48));
    return (str_contains(end, "\n... (") && str_ends_with(end, " more chars)")) ||
           (str_contains(end, "... [truncated, full len=") && str_ends_with(end, "]"));
}

void popcorn_add_use(struct popcorn *popcorn, int64_t call, struct str code, const char *why_gap)
{
    bool cut = was_shortened(code), known = code.len && !cut;
    struct use *use = run_add_use(popcorn->run, popcorn->turn, call,
                                  known ? popcorn_add_kernel(popcorn, code)->number : UNKNOWN);
    if (!known)
        use->note = cut ? "the log keeps only the start of this kernel" : why_gap;
}

void popcorn_add_call(struct popcorn *popcorn, struct str tool, struct str arguments)
{
    struct run *run = popcorn->run;
    struct call *call = run_add_call(run, popcorn->turn, run_name(run, tool));
    call->arguments = run_text(run, arguments);
    json_t *parsed = json_parse(arguments);
    struct str code = json_get_str(parsed, "kernel_code");
    bool unreadable = !parsed || json_object_get(parsed, "_raw");
    if (code.len || (unreadable && str_is_any(tool, kernel_tools)))
        popcorn_add_use(popcorn, (int64_t)popcorn->turn->calls.len - 1, code,
                        arguments.len ? "this call's arguments are not valid JSON"
                                      : "the log does not show this call's arguments");
    json_decref(parsed);
}

void popcorn_read_time(struct str text, double *time_us, double *rounding_us)
{
    struct figure ms = figure_at(text);
    if (!(ms.value > 0))
        return;
    *time_us = ms.value * 1000;
    if (rounding_us)
        *rounding_us = ms.rounding * 1000;
}

/* Lines such as "long_scoreboard 41.5% ####". */
static void read_stalls(struct run *run, struct call *call, struct str text)
{
    struct str rest = text_before(text_after(text_after(text, "Warp Stall Reasons"), "---"), "---");
    for (;;) {
        for (rest = str_trim(rest); str_consume(&rest, "#");)
            rest = str_trim(rest);
        struct str name = text_before(rest, " ");
        struct figure share = figure_at(str_from(rest, name.len));
        rest = share.rest;
        if (isnan(share.value) || !str_consume(&rest, "%"))
            return;
        run_add_metric(run, &call->metrics,
                       (struct metric){"warp stalls", arena_copy(&run->arena, name).data,
                                       share.value, "%", NULL});
    }
}

static void read_figures(struct run *run, struct call *call, struct str text)
{
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        struct str place = text_after(text_after(text, figures[i].context), figures[i].label);
        double value = figure_at(place).value;
        if (!isnan(value))
            run_add_metric(
                run, &call->metrics,
                (struct metric){figures[i].section, figures[i].name, value, figures[i].unit, NULL});
    }
    read_stalls(run, call, text);
}

/* What follows "TOOL FAILED: a sentence.", or else the sentence. */
static struct str failure_details(struct str text)
{
    struct str sentence = text_after(text_after(text, " FAILED"), ": ");
    if (!sentence.data)
        return text;
    struct str crash = text_after(sentence, "runtime_error: ");
    struct str issue = text_after(sentence, "correctness_issue: ");
    if (crash.len || issue.len)
        return crash.len ? crash : text_before(issue, " max_difference:");
    size_t on_next_line = str_find(sentence, ".\n"), joined = str_find(sentence, ". ");
    size_t end = MIN(on_next_line, joined);
    struct str details = str_trim(str_from(sentence, end == STR_NOT_FOUND ? end : end + 1));
    return details.len && !str_contains(str_slice(sentence, 0, end), "retries") ? details
                                                                                : sentence;
}

static enum verdict verdict_of_test(struct str text, struct str error)
{
    if (str_contains(error, "timed out"))
        return VERDICT_TIMEOUT;
    if (str_contains(error, "lock contention") || str_contains(error, "after retries") ||
        !str_contains(text, " FAILED"))
        return VERDICT_UNKNOWN; /* the harness never got as far as the kernel */
    if (str_contains(text, "did not compile"))
        return VERDICT_COMPILE_ERROR;
    if (str_contains(text, "runtime_error: "))
        return VERDICT_RUNTIME_ERROR;
    return str_contains(text, "trials") ? VERDICT_WRONG : VERDICT_UNKNOWN;
}

static void read_verdict(struct run *run, struct call *call, struct str tool, struct str text)
{
    struct logged *logged = &call->logged;
    bool ok = call->status == CALL_OK;
    if (!ok)
        logged->error = decisive_line(run, failure_details(text));
    if (str_is(tool, "compile_kernel") && (ok || str_contains(text, " FAILED"))) {
        logged->verdict = ok ? VERDICT_COMPILED : VERDICT_COMPILE_ERROR;
    } else if (str_is(tool, "run_correctness") || str_is(tool, "submit_kernel")) {
        logged->verdict = ok ? VERDICT_CORRECT : verdict_of_test(text, str_of(logged->error));
        struct figure passed = figure_at(text_after(text_before(text, " / "), "("));
        if (!isnan(passed.value) && !passed.rest.len)
            set_rule(run, "trials", count_at(text_after(text, " / ")));
    }
}

static void read_times(struct logged *logged, struct str text)
{
    struct figure profiled = figure_at(text_after(text, "GPU time:"));
    popcorn_read_time(text_after(text, "Kernel runtime:"), &logged->time_us, &logged->rounding_us);
    if (!isnan(logged->time_us)) {
        logged->timer = POPCORN_TIMER;
    } else if (profiled.value > 0) { /* unlike other times, really in microseconds */
        logged->time_us = profiled.value;
        logged->rounding_us = profiled.rounding;
        logged->timer = "profiler";
    }
}

static struct call *call_to_answer(struct popcorn *popcorn, struct str tool)
{
    struct turn *turn = popcorn->turn;
    for (size_t i = popcorn->answered; i < turn->calls.len; i++) {
        if (str_equal(str_of(turn->calls.items[i]->tool), tool)) {
            popcorn->answered = i + 1;
            return turn->calls.items[i];
        }
    }
    struct call *call = run_add_call(popcorn->run, turn, run_name(popcorn->run, tool));
    call->by_harness = true;
    popcorn->answered = turn->calls.len;
    return call;
}

struct call *popcorn_add_result(struct popcorn *popcorn, struct str tool, bool ok, struct str text)
{
    struct run *run = popcorn->run;
    struct call *call = call_to_answer(popcorn, tool);
    call->status = ok ? CALL_OK : CALL_FAILED;
    call->result = run_text(run, text);
    read_verdict(run, call, tool, text);
    if (ok)
        read_times(&call->logged, text);
    read_figures(run, call, text);
    if (!run->summary.gpu)
        run->summary.gpu = run_name(run, text_before(text_after(text, "GPU specs for "), ":"));
    return call;
}

static void take_kernels_from_replies(struct popcorn *popcorn)
{
    VEC_EACH (turn, &popcorn->run->turns) {
        popcorn->turn = *turn;
        VEC_EACH (block, &(*turn)->blocks) {
            struct str rest = (*block)->text.body, code;
            while ((*block)->kind == BLOCK_TEXT && next_listing(&rest, &code))
                if (is_kernel_code(code))
                    popcorn_add_use(popcorn, UNKNOWN, code, NULL);
        }
    }
}

void popcorn_finish(struct popcorn *popcorn)
{
    struct run *run = popcorn->run;
    if (!run->kernels.len)
        take_kernels_from_replies(popcorn);
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (use, &(*turn)->uses) {
            const struct call *call = (*use)->call < 0 ? NULL : (*turn)->calls.items[(*use)->call];
            if (call && str_is(str_of(call->tool), "submit_kernel") &&
                call->status != CALL_UNANSWERED)
                run->summary.final_kernel = (*use)->kernel;
        }
    }
}
