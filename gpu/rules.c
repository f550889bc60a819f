#include "gpu/rules.h"

#include <string.h>

enum { SEED = 42, MOST_TRIALS = 1000 };

#define HALF_TOLERANCE 1e-2

/* clang-format off */
const struct profile profiles[] = {
    {.name = "plain", .trials = 5, .tolerance = 1e-4, .same_dtype = true, .shared_globals = true,
     .warmups = 3, .timed_trials = 100, .flush = true},

    {.name = "popcornbench", .harness = "popcornbench", .since = "2026-05-31",
     .trials = 5, .tolerance = 1e-4, .cast_inputs = true, .jitter = true, .reseed_forward = true,
     .clone_inputs = true, .shared_globals = true,
     .warmups = 3, .timed_trials = 100, .flush = true, .clone_when_timed = true},
    {.name = "popcornbench-2026-04-27", .harness = "popcornbench", .since = "2026-04-27",
     .trials = 5, .tolerance = 1e-4, .cast_inputs = true, .reseed_forward = true,
     .shared_globals = true, .warmups = 3, .timed_trials = 100, .flush = true},
    {.name = "popcornbench-early", .harness = "popcornbench",
     .trials = 5, .tolerance = 1e-4, .cast_inputs = true, .shared_globals = true,
     .warmups = 3, .timed_trials = 100, .flush = true},

    {.name = "kernelbench", .harness = "kernelbench", .since = "2025-12-15",
     .trials = 5, .tolerance = 1e-4, .cast_inputs = true, .same_dtype = true,
     .shared_globals = true, .warmups = 3, .timed_trials = 100, .flush = true},
    {.name = "kernelbench-2025-11-04", .harness = "kernelbench", .since = "2025-11-04",
     .trials = 5, .tolerance = 1e-4, .cast_inputs = true, .same_dtype = true,
     .shared_globals = true, .warmups = 3, .timed_trials = 100},
    {.name = "kernelbench-v0", .harness = "kernelbench",
     .trials = 5, .tolerance = 1e-2, .same_dtype = true, .shared_globals = true,
     .warmups = 3, .timed_trials = 100},

    {.name = "ai-cuda-engineer", .harness = "ai-cuda-engineer",
     .guessed = "seed trials tolerance timer",
     .trials = 5, .tolerance = 1e-2, .warmups = 3, .timed_trials = 100, .flush = true},
    {.name = "robust-kbench", .harness = "robust-kbench",
     .trials = 5, .tolerance = 1e-3, .same_dtype = true, .candidate_first = true,
     .warmups = 25, .timed_trials = 1000},
    {.name = "cuda-l1", .harness = "cuda-l1", .guessed = "trials",
     .trials = 10, .tolerance = 1e-2, .same_dtype = true, .reseed_forward = true, .eval_mode = true,
     .warmups = 3, .timed_trials = 70},
};
/* clang-format on */

const size_t profile_count = COUNT_OF(profiles);

static const struct profile *profile_named(const char *name)
{
    for (size_t i = 0; name && i < profile_count; i++)
        if (strcmp(profiles[i].name, name) == 0)
            return &profiles[i];
    return NULL;
}

/* A run with no date gets its harness's newest rules, and that is a guess. */
static const struct profile *profile_of(const struct run_summary *run, bool *is_guess)
{
    for (size_t i = 0; run->harness && i < profile_count; i++) {
        const struct profile *profile = &profiles[i];
        if (!profile->harness || strcmp(profile->harness, run->harness) != 0)
            continue;
        *is_guess = profile->since && !run->started_at;
        if (!profile->since || !run->started_at || strcmp(run->started_at, profile->since) >= 0)
            return profile;
    }
    const struct profile *named = profile_named(run->harness);
    return named ? named : &profiles[0];
}

static int stated_count(const struct run *run, const char *name, int otherwise)
{
    VEC_EACH (metric, &run->metrics)
        if (str_is(str_of(metric->section), "rules") && str_is(str_of(metric->name), name) &&
            metric->value >= 1 && metric->value <= MOST_TRIALS)
            return (int)metric->value;
    return otherwise;
}

static const char *precision_of(const struct run *run, const json_t *overrides)
{
    static const char *const known[] = {"fp32", "fp16", "bf16", NULL};
    const char *precision = json_get_string(overrides, "precision");
    if (!precision)
        precision = run->summary.precision;
    return str_is_any(str_of(precision), known) ? precision : "fp32";
}

static json_t *unknown_profile(const char *name, struct error *error)
{
    struct buf names = {0};
    for (size_t i = 0; i < profile_count; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", profiles[i].name);
    error_set(error, "no profile is named '%s'; there are %s", name, names.data);
    buf_release(&names);
    return NULL;
}

json_t *profile_rules(const struct run *run, const char *name, const json_t *overrides,
                      struct error *error)
{
    bool is_guess = false;
    const struct profile *profile =
        name ? profile_named(name) : profile_of(&run->summary, &is_guess);
    if (!profile)
        return unknown_profile(name, error);
    const char *precision = precision_of(run, overrides);
    double tolerance = strcmp(precision, "fp32") ? HALF_TOLERANCE : profile->tolerance;
    json_t *rules = json_pack(
        "{ss ss? si si ss sf sf sb sb sb sb sb sb sb sb si si sb sb ss}", "name", profile->name,
        "guessed", is_guess ? "version" : profile->guessed, "seed", SEED, "trials",
        stated_count(run, "trials", profile->trials), "precision", precision, "atol", tolerance,
        "rtol", tolerance, "cast_inputs", profile->cast_inputs, "same_dtype", profile->same_dtype,
        "jitter", profile->jitter, "reseed_forward", profile->reseed_forward, "clone_inputs",
        profile->clone_inputs, "candidate_first", profile->candidate_first, "eval_mode",
        profile->eval_mode, "shared_globals", profile->shared_globals, "warmups", profile->warmups,
        "timed_trials", stated_count(run, "timed_trials", profile->timed_trials), "flush",
        profile->flush, "clone_when_timed", profile->clone_when_timed, "cuda_flags",
        "-O3 --use_fast_math"); /* for a bare .cu file, as Sakana's harnesses build it */
    json_t *changes = json_deep_copy(overrides);
    json_object_update(rules, changes);
    json_object_set_new(rules, "overridden", json_boolean(json_object_size(changes)));
    json_decref(changes);
    return rules;
}
