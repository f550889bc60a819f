#include "import/text/evaluation.h"

#include <string.h>

#include "import/text/text.h"

enum { LONGEST_FACT = 120, DEEPEST_FACT = 3 };

void set_rule(struct run *run, const char *name, int64_t value)
{
    if (value <= 0)
        return;
    VEC_EACH (metric, &run->metrics) {
        if (strcmp(metric->section, "rules") == 0 && strcmp(metric->name, name) == 0) {
            metric->value = (double)value;
            return;
        }
    }
    run_add_metric(run, &run->metrics,
                   (struct metric){.section = "rules", .name = name, .value = (double)value});
}

static void add_facts(struct run *run, struct metrics *metrics, const char *section,
                      const json_t *object, int depth)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value) {
        struct metric metric = {.section = section, .name = name, .value = NAN};
        struct str text = json_as_str(json_is_array(value) ? json_array_get(value, 0) : value);
        if (json_is_object(value) && depth < DEEPEST_FACT)
            add_facts(run, metrics, name, value, depth + 1);
        else if (json_is_number(value) && json_number_value(value) != -1) /* -1: not measured */
            metric.value = json_number_value(value);
        else if (json_is_boolean(value))
            metric.text = json_is_true(value) ? "yes" : "no";
        else if (text.len && !figure_at(text).rest.len)
            metric.value = figure_at(text).value;
        else if (text.len && text.len <= LONGEST_FACT && !str_contains(text, "\n"))
            metric.text = text.data;
        if (metric.text || !isnan(metric.value))
            run_add_metric(run, metrics, metric);
    }
}

void add_object_metrics(struct run *run, struct metrics *metrics, const char *section,
                        const json_t *object)
{
    add_facts(run, metrics, section, object, 1);
}

static struct str first_text(const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_get_str(object, *keys).len)
            return json_get_str(object, *keys);
    return (struct str){0};
}

static void judge(struct run *run, const json_t *result, struct logged *logged)
{
    static const char *const crashes[] = {"runtime_error", "cuda_error", "other_error", "error",
                                          NULL};
    const json_t *metadata = json_object_get(result, "metadata");
    struct str build = json_get_str(metadata, "compilation_error");
    struct str crash = first_text(metadata, crashes);
    struct str error = build.len   ? build
                       : crash.len ? crash
                                   : json_get_str(metadata, "correctness_issue");
    if (json_get_flag(result, "correctness")) {
        logged->verdict = VERDICT_CORRECT;
        return;
    }
    logged->error = decisive_line(run, error);
    if (str_starts_with(error, "Kernel not found"))
        logged->verdict = VERDICT_UNKNOWN; /* nothing was evaluated */
    else if (str_contains(str_of(logged->error), "timed out"))
        logged->verdict = VERDICT_TIMEOUT;
    else if (crash.len && !build.len)
        logged->verdict = VERDICT_RUNTIME_ERROR;
    else
        logged->verdict = json_get_flag(result, "compiled") ? VERDICT_WRONG : VERDICT_COMPILE_ERROR;
}

static double microseconds(const json_t *result, const char *key)
{
    double ms = json_get_number(result, key);
    return ms > 0 && isfinite(ms * 1000) ? ms * 1000 : NAN;
}

struct logged evaluation_logged(struct run *run, const json_t *result, const char *timer)
{
    struct logged logged = LOGGED_NOTHING;
    if (!json_has_flag(result, "correctness"))
        return logged;
    judge(run, result, &logged);
    logged.time_us = microseconds(result, "runtime");
    logged.ref_time_us = microseconds(result, "ref_runtime");
    logged.speedup = logged.ref_time_us / logged.time_us;
    if (!isnan(logged.time_us)) {
        logged.rounding_us = 0.5 * pow(10, floor(log10(logged.time_us)) - 2); /* three digits */
        logged.timer = timer;
    }
    return logged;
}

static void add_time_statistics(struct run *run, struct metrics *metrics, const char *whose,
                                const json_t *statistics)
{
    static const char *const names[] = {"mean", "median", "std", "min", "max"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct metric metric = {.section = "timing", .unit = "us"};
        metric.value = microseconds(statistics, names[i]);
        metric.name = arena_printf(&run->arena, "%s %s", whose, names[i]);
        if (!isnan(metric.value))
            run_add_metric(run, metrics, metric);
    }
}

void evaluation_add_metrics(struct run *run, struct metrics *metrics, const json_t *result)
{
    static const char *const groups[][2] = {
        {"numerical_precision", "numerical precision"},
        {"memory_stats", "gpu memory"},
        {"kernel_launch_stats", "kernel launches"},
        {"energy_stats", "energy"},
        {"sol_stats", "speed of light"},
        {"roofline_stats", "roofline"},
        {"metadata", "evaluation"},
    };
    const json_t *metadata = json_object_get(result, "metadata");
    const json_t *timing = json_object_get(result, "runtime_stats");
    add_time_statistics(run, metrics, "kernel", timing);
    add_time_statistics(run, metrics, "ref", json_object_get(result, "ref_runtime_stats"));
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        add_object_metrics(run, metrics, groups[i][1], json_object_get(result, groups[i][0]));
    set_rule(run, "trials",
             count_at(text_after(json_get_str(metadata, "correctness_trials"), "/")));
    set_rule(run, "timed_trials", json_get_count(timing, "num_trials"));
    if (!run->summary.gpu)
        run->summary.gpu = run_name(run, json_get_str(metadata, "hardware"));
    if (!run->summary.gpu)
        run->summary.gpu = run_name(run, json_get_str(timing, "hardware"));
}

const char *evaluation_outcome(const json_t *result)
{
    if (!json_has_flag(result, "correctness"))
        return NULL;
    return json_get_flag(result, "correctness") ? "correct"
           : json_get_flag(result, "compiled")  ? "incorrect"
                                                : "compile_fail";
}

const char *numbered_problem(struct run *run)
{
    long long level = run->summary.level, number = run->summary.problem_number;
    if (number == UNKNOWN)
        return NULL;
    return level == UNKNOWN ? arena_printf(&run->arena, "problem_%lld", number)
                            : arena_printf(&run->arena, "level_%lld_problem_%lld", level, number);
}
