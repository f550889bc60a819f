#include "import/additions/baseline.h"

#include "core/base/scan.h"
#include "core/base/words.h"
#include "core/model/ending.h"
#include "core/store/overrides.h"
#include "import/decode/json_parse.h"
#include "import/references.h"
#include "import/tasks/tree.h"
#include "import/transcript/patch.h"

/* KernelBench flags a speedup above this as too good to be true. */
enum { EXCESSIVE_SPEEDUP = 10 };

static bool has_times(json_t *levels)
{
    const char *level, *name;
    json_t *problems, *entry;
    json_object_foreach (levels, level, problems)
        json_object_foreach (problems, name, entry)
            if (str_starts_with(str_of(level), "level") && json_get_number(entry, "mean") > 0)
                return true;
    return false;
}

bool baseline_read(struct baseline *baseline, const char *path, struct error *error)
{
    if (!*path)
        return true;
    baseline->path = path_absolute(&baseline->arena, path);
    struct str text = tree_read(&baseline->arena, path, error);
    if (!text.data)
        return false;
    struct json_parsed parsed = json_parse_prefix(text);
    baseline->levels = parsed.value;
    if (parsed.status != JSON_WHOLE)
        return error_set(error, "--baseline '%s': line %zu: the JSON is %s", path,
                         line_count(str_slice(text, 0, parsed.end + 1)) + !text.len,
                         parsed.status == JSON_CUT ? "cut off" : "damaged");
    return has_times(baseline->levels) ||
           error_set(error,
                     "--baseline '%s' is not like KernelBench's baseline_time_torch.json: "
                     "it has no \"level1\": {\"1_name.py\": {\"mean\": MS}}",
                     path);
}

void baseline_release(struct baseline *baseline)
{
    json_decref(baseline->levels);
    arena_release(&baseline->arena);
}

/* Its name in the baseline, or NULL. A run that has only a number goes by that. */
static const char *find_problem(json_t *problems, const struct run_summary *run)
{
    const char *name;
    json_t *entry;
    json_object_foreach (problems, name, entry)
        if (run_has_kernelbench_number(run)
                ? count_at(text_before(str_of(name), "_")) == run->problem_number
                : str_equal(text_before(str_of(name), ".py"),
                            text_before(str_of(run->problem), ".py")))
            return name;
    return NULL;
}

struct tally {
    struct arena arena;
    size_t given, own, missing, unsure, timed, excessive;
    const char *first_missing;
    struct strings mismatches; /* "A, but run on B", once each */
    struct counts mismatched;
};

static void check_gpu(struct tally *tally, const char *measured_on, const char *run_on)
{
    tally->unsure += !measured_on || !run_on;
    if (!measured_on || !run_on || str_is(str_of(measured_on), run_on))
        return;
    const char *words = arena_printf(
        &tally->arena, "the baseline was timed on %s, but the runs on %s", measured_on, run_on);
    size_t at = 0;
    while (at < tally->mismatches.len && !str_is(str_of(tally->mismatches.items[at]), words))
        at++;
    if (at == tally->mismatches.len) {
        ARENA_PUSH(&tally->arena, &tally->mismatches, words);
        ARENA_PUSH(&tally->arena, &tally->mismatched, 0);
    }
    tally->mismatched.items[at]++;
}

static void apply_to_run(const struct baseline *baseline, struct store *store,
                         const struct run_summary *run, struct tally *tally)
{
    json_t *problems =
        json_object_get(baseline->levels, label_of("level%lld", (long long)run->level).text);
    const char *name = find_problem(problems, run);
    const json_t *entry = name ? json_object_get(problems, name) : NULL;
    double ref_time_us = 1000 * json_get_number(entry, "mean");
    if (name)
        name_problem(store, run, name);
    if (!run->baseline && !(isnan(run->logged.ref_time_us) && isnan(run->logged.speedup))) {
        tally->own++;
    } else if (!(ref_time_us > 0 && isfinite(ref_time_us))) {
        store_set_baseline(store, run->key, NAN, NULL);
        if (!tally->missing++)
            tally->first_missing = run_title(run);
    } else {
        store_set_baseline(store, run->key, ref_time_us, baseline->path);
        tally->given++;
        if (run_standing(run) == STANDING_PASSED && run->logged.time_us > 0) {
            check_gpu(tally, json_get_string(entry, "hardware"), run->gpu);
            tally->timed++;
            tally->excessive += ref_time_us > EXCESSIVE_SPEEDUP * run->logged.time_us;
        }
    }
}

static void report_doubts(struct tally *tally, const struct import_options *options)
{
    struct words doubts = {0};
    for (size_t i = 0; i < tally->mismatches.len; i++)
        words_addf(&doubts, "%s, so these speedups compare two GPUs: %d",
                   tally->mismatches.items[i], (int)tally->mismatched.items[i]);
    if (tally->unsure)
        words_addf(&doubts, "speedups for which the log or the baseline names no GPU: %zu",
                   tally->unsure);
    if (tally->excessive)
        words_addf(
            &doubts,
            "%zu of %zu speedups exceed %dx; check that the baseline is of the same KernelBench, "
            "whose inputs grew in v0.1",
            tally->excessive, tally->timed, EXCESSIVE_SPEEDUP);
    if (tally->missing)
        words_addf(&doubts, "runs whose problem the baseline has no time for: %zu, such as %s",
                   tally->missing, tally->first_missing);
    if (tally->own)
        words_addf(&doubts, "runs that keep the reference time of their own log: %zu", tally->own);
    VEC_EACH (doubt, &doubts)
        options->report(options->context, *doubt);
    words_release(&doubts);
}

size_t baseline_apply(const struct baseline *baseline, struct store *store, const int64_t *keys,
                      size_t count, const struct import_options *options)
{
    struct tally tally = {0};
    struct run_list runs = {0};
    store_list_runs(store, &runs);
    for (size_t i = 0; i < count; i++) {
        const struct run_summary *run = run_with_key(runs.items, runs.len, keys[i]);
        if (run && baseline->levels)
            apply_to_run(baseline, store, run, &tally);
        else if (run)
            store_set_baseline(store, run->key, NAN, NULL);
    }
    report_doubts(&tally, options);
    run_list_release(&runs);
    arena_release(&tally.arena);
    return tally.given;
}
