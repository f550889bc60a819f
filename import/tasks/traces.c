#include "import/tasks/traces.h"

#include <string.h>

#include "core/lex/bundle.h"
#include "import/benchmarks/rows.h"
#include "import/decode/json_parse.h"

#define SECTION "workload "

static const struct {
    const char *name, *unit;
    size_t offset;
    bool is_text;
} fields[] = {
    {"status", NULL, offsetof(struct trace, status), true},
    {"axes", NULL, offsetof(struct trace, axes), true},
    {"error", NULL, offsetof(struct trace, error), true},
    {"time", "us", offsetof(struct trace, time_us), false},
    {"reference time", "us", offsetof(struct trace, ref_time_us), false},
    {"speedup", "x", offsetof(struct trace, speedup), false},
    {"max absolute error", NULL, offsetof(struct trace, absolute_error), false},
    {"max relative error", NULL, offsetof(struct trace, relative_error), false},
    {"gpu", NULL, offsetof(struct trace, gpu), true},
    {"traced at", NULL, offsetof(struct trace, timestamp), true},
};

static void add_metrics(struct run *run, const struct trace *trace)
{
    const char *section = arena_printf(&run->arena, SECTION "%s", trace->uuid);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const void *member = (const char *)trace + fields[i].offset;
        struct metric metric = {section, fields[i].name, NAN, fields[i].unit, NULL};
        if (fields[i].is_text)
            metric.text = *(const char *const *)member;
        else
            metric.value = *(const double *)member;
        if (metric.text || !isnan(metric.value))
            run_add_metric(run, &run->metrics, metric);
    }
}

void traces_recall(struct traces *traces, const struct run *run)
{
    static const struct trace blank = {.time_us = NAN,
                                       .ref_time_us = NAN,
                                       .speedup = NAN,
                                       .absolute_error = NAN,
                                       .relative_error = NAN};
    struct trace *trace = NULL;
    VEC_EACH (metric, &run->metrics) {
        struct str uuid = str_of(metric->section);
        if (!str_consume(&uuid, SECTION))
            continue;
        if (!trace || !str_is(uuid, trace->uuid)) {
            VEC_PUSH(traces, blank);
            trace = &traces->items[traces->len - 1];
            trace->uuid = uuid.data;
        }
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            void *member = (char *)trace + fields[i].offset;
            if (str_is(str_of(metric->name), fields[i].name) && fields[i].is_text)
                *(const char **)member = metric->text;
            else if (str_is(str_of(metric->name), fields[i].name))
                *(double *)member = metric->value;
        }
    }
}

/* INVALID_REFERENCE is the task's fault, and so no verdict. */
static enum verdict verdict_of(const struct trace *trace)
{
    struct str status = str_of(trace->status);
    if (str_starts_with(status, "INCORRECT_") || str_is(status, "REWARD_HACK"))
        return VERDICT_WRONG;
    return str_is(status, "PASSED")          ? VERDICT_CORRECT
           : str_is(status, "COMPILE_ERROR") ? VERDICT_COMPILE_ERROR
           : str_is(status, "RUNTIME_ERROR") ? VERDICT_RUNTIME_ERROR
           : str_is(status, "TIMEOUT")       ? VERDICT_TIMEOUT
                                             : VERDICT_UNKNOWN;
}

static bool is_older(const struct trace *trace, const char *timestamp)
{
    return strcmp(trace->timestamp ? trace->timestamp : "", timestamp ? timestamp : "") < 0;
}

struct counted {
    const struct trace **items; /* one for each workload; NULL where it has none */
    size_t len, capacity;
};

static const struct trace **place_of(struct counted *counted, struct map *places, struct str uuid)
{
    if (!counted->len || !map_has(places, uuid)) {
        map_put(places, uuid, (int64_t)counted->len);
        VEC_PUSH(counted, NULL);
    }
    return &counted->items[map_get(places, uuid)];
}

static void place_workloads(struct counted *counted, struct map *places, struct str task)
{
    struct arena arena = {0};
    struct bundle files = bundle_unpack(&arena, task, "");
    struct str rest = bundle_find(&files, "workload.jsonl");
    rest = rest.data ? rest : bundle_find(&files, "workloads/workload.jsonl");
    for (struct str line; str_next_line(&rest, &line);) {
        json_t *workload = json_parse(line);
        struct str uuid = json_get_str(workload, "uuid");
        if (uuid.len)
            place_of(counted, places, uuid);
        json_decref(workload);
    }
    arena_release(&arena);
}

static struct counted newest_of_each(const struct traces *traces, struct str task)
{
    struct counted counted = {0};
    struct map places = {0};
    if (traces->len)
        place_workloads(&counted, &places, task);
    VEC_EACH (trace, traces) {
        const struct trace **newest = place_of(&counted, &places, str_of(trace->uuid));
        if (!*newest || !is_older(trace, (*newest)->timestamp))
            *newest = trace;
    }
    map_release(&places);
    return counted;
}

static int weight_of(const struct trace *trace)
{
    enum verdict verdict = verdict_of(trace);
    return verdict == VERDICT_CORRECT ? 0 : verdict == VERDICT_UNKNOWN ? 1 : 2;
}

/* Each harness went from CUDA events to CUPTI on its own day. */
static const char *timer_of(const struct run *run, const struct trace *trace)
{
    bool is_flashinfer = strcmp(run->summary.harness, "flashinfer") == 0;
    return trace->timestamp && is_older(trace, is_flashinfer ? "2026-02-24" : "2026-04-15")
               ? "events-flushed"
               : "cupti-span";
}

/* Geometric means, so that the largest workload does not decide alone. */
static void add_times(struct run *run, const struct counted *counted, const char *timer)
{
    struct logged *logged = &run->summary.logged;
    double time = 0, ref_time = 0, speedup = 0, count = (double)counted->len;
    VEC_EACH (trace, counted) {
        if (!*trace || !str_equal(str_of((*trace)->gpu), str_of(run->summary.gpu)))
            return;
        time += log((*trace)->time_us);
        ref_time += log((*trace)->ref_time_us);
        speedup += log((*trace)->speedup);
    }
    logged->time_us = exp(time / count);
    logged->ref_time_us = exp(ref_time / count);
    logged->speedup = exp(speedup / count);
    logged->timer = isnan(time) ? NULL : timer;
}

void traces_judge(struct run *run, const struct traces *traces)
{
    struct run_summary *summary = &run->summary;
    struct counted counted = newest_of_each(traces, run->reference.text.body);
    const struct trace *deciding = NULL;
    size_t traced = 0;
    VEC_EACH (trace, &counted) {
        if (*trace && (!deciding || weight_of(*trace) > weight_of(deciding)))
            deciding = *trace;
        traced += *trace != NULL;
    }
    if (deciding) {
        add_fact(run, "workloads traced",
                 str_of(arena_printf(&run->arena, "%zu of %zu", traced, counted.len)));
        summary->outcome = arena_strdup(&run->arena, deciding->status);
        summary->gpu = arena_strdup(&run->arena, deciding->gpu);
        summary->logged.verdict = verdict_of(deciding);
        summary->logged.error = arena_strdup(&run->arena, deciding->error);
    }
    if (deciding && verdict_of(deciding) == VERDICT_CORRECT)
        add_times(run, &counted, timer_of(run, deciding));
    VEC_EACH (trace, &counted)
        if (*trace)
            add_metrics(run, *trace);
    VEC_RELEASE(&counted);
}
