/* Runs the candidate once under each of compute-sanitizer's tools, and reads their reports. */
#include <string.h>

#include "gpu/check/probe.h"
#include "gpu/disassembly/source_lines.h"

#define REPORT_PREFIX "========= "

enum { MOST_REPORTS = 12 };

static struct str line_of(struct str text, long number)
{
    struct str line;
    while (str_next_line(&text, &line))
        if (--number == 0)
            return line;
    return (struct str){0};
}

/* Turns "... at kernel(float*)+0x1a0 in cuda.cu:54 [2 hazards]" into the line and its text. */
static bool append_place(const struct evaluation *evaluation, struct str report, struct buf *out)
{
    VEC_EACH (source, &evaluation->sources) {
        const char *name = source->name;
        char *mark = xasprintf("%s:", name);
        size_t at = str_find(report, mark);
        long number = at == STR_NOT_FOUND ? 0 : strtol(report.data + at + strlen(mark), NULL, 10);
        free(mark);
        if (number <= 0)
            continue;
        struct line_places places = places_in_version(evaluation->job->candidate.source,
                                                      source->text, evaluation->result->arena);
        struct source_place own =
            (size_t)number <= places.len ? places.items[number - 1] : NO_PLACE;
        if (own.line < 0)
            own = (struct source_place){name, number, NULL};
        buf_printf(out, " at %s %lld `%.*s`", own.file ? own.file : "line", (long long)own.line,
                   STR_ARG(str_trim(line_of(source->text, number))));
        return true;
    }
    return false;
}

/* A report is a headline, then indented lines: the first place, and for a race the second. */
static void read_report(struct evaluation *evaluation, const char *tool, struct str headline,
                        struct str rest)
{
    bool is_warning = str_consume(&headline, "Warning: ");
    str_consume(&headline, "Error: ");
    struct buf detail = {0};
    buf_add(&detail, str_slice(headline, 0, str_find(headline, " at ")));
    bool placed = append_place(evaluation, headline, &detail);
    struct str line;
    if (str_next_line(&rest, &line) && str_consume(&line, REPORT_PREFIX " ")) {
        if (str_starts_with(str_trim(line), "and "))
            buf_printf(&detail, " %.*s",
                       STR_ARG(str_slice(str_trim(line), 0, str_find(str_trim(line), " at "))));
        placed |= append_place(evaluation, line, &detail);
    }
    add_finding(evaluation, tool, is_warning || !placed ? SEVERITY_WARNING : SEVERITY_FAILURE, "%s",
                buf_cstr(&detail));
    if (!is_warning && placed)
        conclude_strictly(evaluation, VERDICT_WRONG);
    buf_release(&detail);
}

/* False if the tool did not get as far as its summary. */
static bool read_reports(struct evaluation *evaluation, const char *tool, struct str output)
{

    size_t before = evaluation->result->findings.len;
    bool finished = false;
    for (struct str line; str_next_line(&output, &line);) {
        if (!str_consume(&line, REPORT_PREFIX) || !line.len || line.data[0] == ' ')
            continue;
        if (str_contains(line, "SUMMARY")) {
            finished = true;
            if (evaluation->result->findings.len > before)
                add_finding(evaluation, tool, SEVERITY_NOTE, "%.*s", STR_ARG(line));
        } else if (!str_is(line, "COMPUTE-SANITIZER") &&
                   evaluation->result->findings.len < before + MOST_REPORTS) {
            read_report(evaluation, tool, line, output);
        }
    }
    return finished;
}

static void run_tool(struct evaluation *evaluation, const char *sanitizer, const char *tool)
{
    struct words wrapper = {0};
    /* Inside PyTorch's large cached blocks a stray access would go unseen. */
    words_split(&wrapper, "env PYTORCH_NO_CUDA_MEMORY_CACHING=1");
    words_add(&wrapper, sanitizer);
    words_split(&wrapper, "--target-processes all --show-backtrace no --report-api-errors no "
                          "--print-limit 100 --require-cuda-init no --tool");
    words_add(&wrapper, tool);
    if (strcmp(tool, "memcheck") == 0) /* so that none lands in the next tensor */
        words_split(&wrapper, "--padding 256");
    struct error error = {"it printed no summary"};
    struct worker *worker = worker_start(worker_toolchain(evaluation->worker)->python, &wrapper,
                                         evaluation->progress.watcher.cancel, &error);
    struct runner runner = {.traced_worker = worker};
    struct kept_outputs kept = {.runner = &runner, .name = "output"};
    struct probe probe = {.seed = first_seed(evaluation)};
    bool ran = worker && runner_open(&runner, evaluation) &&
               (conventions[evaluation->result->convention].runs_a_script
                    ? set_up_models(&runner) && run_trials(&runner, false, false)
                    : runner_load(&runner, MODEL_CANDIDATE) &&
                          runner_probe(&kept, MODEL_CANDIDATE, &probe));
    if (worker && !ran)
        error = runner.failure.reason;

    runner_close(&runner);

    struct buf output = {0};
    worker_stop(worker, &output);
    if (!read_reports(evaluation, tool, buf_str(&output)) || !ran)
        add_finding(evaluation, tool, SEVERITY_NOTE, "it did not run to the end: %s",
                    error.message);
    buf_release(&output);
    words_release(&wrapper);
}

void check_with_sanitizer(struct evaluation *evaluation)
{
    static const char *const tools[] = {"memcheck", "racecheck"};
    const char *sanitizer = worker_toolchain(evaluation->worker)->sanitizer;
    if (!evaluation->gpu || !sanitizer) {
        add_finding(evaluation, "memcheck", SEVERITY_NOTE, "skipped: %s",
                    evaluation->gpu ? "compute-sanitizer is not installed"
                                    : "compute-sanitizer needs a GPU");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(tools) && !progress_cancelled(&evaluation->progress); i++) {
        progress_step(&evaluation->progress, STAGE_STRICT, tools[i], (int)i, COUNT_OF(tools));
        run_tool(evaluation, sanitizer, tools[i]);
    }
}
