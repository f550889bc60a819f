/*
 * A KernelBench run folder. Each kernel file is a run, and takes its result, prompt and settings
 * from the files beside it. eval_results.json gives the runs whose kernel file is missing.
 */
#include "import/benchmarks/rows.h"

#include "core/base/yaml.h"
#include "import/text/evaluation.h"
#include "import/text/text.h"

enum { MOST_LEVELS = 10 };

static const char results_name[] = "eval_results.json", settings_name[] = "generation_config.yaml";

struct sample {
    int64_t level, problem, number;
};

static bool take_number(struct str *name, const char *label, int64_t *number)
{
    if (!str_consume(name, label))
        return false;
    *number = count_at(text_before(*name, "_"));
    *name = text_after(*name, "_");
    return *number != UNKNOWN;
}

/* "level_1_problem_2_sample_0_" and then `suffix`. */
static bool sample_in(struct str name, const char *suffix, struct sample *sample)
{
    return take_number(&name, "level_", &sample->level) &&
           take_number(&name, "problem_", &sample->problem) &&
           take_number(&name, "sample_", &sample->number) && str_is(name, suffix);
}

static bool is_companion(struct str name)
{
    struct sample sample;
    return str_is(name, results_name) || str_is(name, settings_name) ||
           sample_in(name, "kernel.py", &sample) || sample_in(name, "prompt.txt", &sample);
}

static struct str file_of(struct log *log, struct sample sample, const char *suffix)
{
    char *name = xasprintf("level_%lld_problem_%lld_sample_%lld_%s", (long long)sample.level,
                           (long long)sample.problem, (long long)sample.number, suffix);
    struct str text = log_companion(log, name);
    free(name);
    return text;
}

/* A new reference, or NULL. */
static json_t *load_settings(struct log *log, struct error *error)
{
    return yaml_parse_as_text(log_companion(log, settings_name), error);
}

static struct str setting(const json_t *settings, const char *key)
{
    return json_member_is(settings, key, "None") ? (struct str){0} : json_get_str(settings, key);
}

static void read_settings(struct log *log, struct run *run)
{
    struct run_summary *summary = &run->summary;
    struct error error;
    json_t *settings = load_settings(log, &error);
    if (!settings)
        log_warn(log, "%s: %s; its settings are left out", settings_name, error.message);
    struct str sweep = setting(settings, "run_name");
    summary->sweep = run_name(run, sweep.len ? sweep : path_part(log_path(log), 1));
    summary->model = run_name(run, setting(settings, "model_name"));
    summary->backend = run_name(run, setting(settings, "backend"));
    summary->precision = run_name(run, setting(settings, "precision"));
    add_figure(run, "temperature", figure_at(setting(settings, "temperature")).value, NULL);
    json_decref(settings);
}

/* `entry` is the problem's in eval_results.json: one result, or a list of them. */
static const json_t *result_for(const json_t *entry, int64_t number)
{
    for (size_t i = 0; i < (json_is_array(entry) ? json_array_size(entry) : 1); i++) {
        const json_t *result = json_is_array(entry) ? json_array_get(entry, i) : entry;
        if (result && MAX(json_get_count(result, "sample_id"), 0) == number)
            return result;
    }
    return NULL;
}

/* Results became lists on 2025-10-10, but the tolerance changed on 2025-11-04, with this setting.
 */
static bool has_old_settings(struct log *log)
{
    struct error said_with_each_run;
    json_t *settings = load_settings(log, &said_with_each_run);
    bool is_old = json_object_size(settings) && !json_object_get(settings, "precision");
    json_decref(settings);
    return is_old;
}

static void add_sample(struct log *log, struct sample sample, struct str code, const json_t *entry)
{
    struct run *run = run_new();
    struct run_summary *summary = &run->summary;
    const json_t *result = result_for(entry, sample.number);
    set_only_kernel(run, code); /* first: reading another companion overwrites `code` */
    bool is_old = json_is_object(entry) || has_old_settings(log);
    summary->format = "kernelbench";
    summary->harness = is_old ? "kernelbench-v0" : "kernelbench";
    summary->level = sample.level;
    summary->problem_number = sample.problem;
    summary->problem = numbered_problem(run);
    summary->outcome = evaluation_outcome(result);
    summary->logged = evaluation_logged(run, result, is_old ? "events" : NULL);
    add_figure(run, "sample", (double)sample.number, NULL);
    read_settings(log, run);
    evaluation_add_metrics(run, &run->metrics, result);
    run->prompt = run_text(run, file_of(log, sample, "prompt.txt"));
    run->reference.text = run_text(run, reference_in_prompt(run->prompt.body));
    identify_sample(run,
                    str_of(arena_printf(&run->arena, "sample %lld", (long long)sample.number)));
    log_add_run(log, run);
}

static int64_t level_of_folder(struct log *log)
{
    struct error said_with_each_run;
    json_t *settings = load_settings(log, &said_with_each_run);
    int64_t level = count_at(setting(settings, "level"));
    json_decref(settings);
    return level;
}

static bool recognises_kernel(const struct log *log, struct str head)
{
    struct sample sample;
    (void)head;
    return sample_in(path_part(log_path(log), 0), "kernel.py", &sample);
}

static void read_kernel(struct log *log)
{
    struct sample sample = {0};
    sample_in(path_part(log_path(log), 0), "kernel.py", &sample);
    int64_t level = level_of_folder(log);
    char *key = xasprintf("%lld", (long long)sample.problem);
    const json_t *entry = json_object_get(log_companion_json(log, results_name), key);
    free(key);
    /* eval_results.json names no level, so it counts only for the level in the settings. */
    add_sample(log, sample, log_bytes(log),
               level == UNKNOWN || level == sample.level ? entry : NULL);
}

static bool recognises_results(const json_t *record)
{
    void *first = json_object_iter((json_t *)record);
    const json_t *entry = json_object_iter_value(first);
    const json_t *result = json_is_array(entry) ? json_array_get(entry, 0) : entry;
    return count_at(str_of(json_object_iter_key(first))) != UNKNOWN &&
           json_object_get(result, "compiled") && json_object_get(result, "correctness");
}

/* Without settings, the level is that of the kernel file. */
static struct str find_kernel(struct log *log, struct sample *sample)
{
    if (sample->level != UNKNOWN)
        return file_of(log, *sample, "kernel.py");
    for (sample->level = 1; sample->level <= MOST_LEVELS; sample->level++) {
        struct str code = file_of(log, *sample, "kernel.py");
        if (code.data)
            return code;
    }
    sample->level = UNKNOWN;
    return (struct str){0};
}

static void read_entry(struct log *log, int64_t level, const char *problem, const json_t *entry)
{
    for (size_t i = 0; i < (json_is_array(entry) ? json_array_size(entry) : 1); i++) {
        const json_t *result = json_is_array(entry) ? json_array_get(entry, i) : entry;
        struct sample sample = {level, count_at(str_of(problem)),
                                MAX(json_get_count(result, "sample_id"), 0)};
        struct str code = find_kernel(log, &sample);
        if (evaluation_outcome(result) && (!str_trim(code).len || log_was_named(log)))
            add_sample(log, sample, code, entry);
    }
}

static void read_results(struct log *log)
{
    const char *problem;
    json_t *entry;
    int64_t level = level_of_folder(log);
    for (json_t *record; (record = log_next_record(log));)
        json_object_foreach (record, problem, entry)
            read_entry(log, level, problem, entry);
}

const struct format kernelbench_kernel_format = {
    .name = "kernelbench",
    .recognises_text = recognises_kernel,
    .is_companion = is_companion,
    .read = read_kernel,
};

const struct format kernelbench_results_format = {
    .name = "kernelbench",
    .recognises_record = recognises_results,
    .reads_cut_records = true,
    .read = read_results,
};
