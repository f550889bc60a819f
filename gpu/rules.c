#include "gpu/rules.h"

#include <string.h>
#include <strings.h>

enum { SEED = 42, MOST_TRIALS = 1000 };

#define HALF_TOLERANCE 1e-2

struct profile {
    const char *harness; /* as runs name it */
    const char *since;   /* the first day that it applies to; NULL: always */
    double tolerance;    /* atol and rtol at fp32 */
    struct rules rules;
};

/* What KernelBench's eval.py has always done, and its forks with it. */
#define AS_EVAL_PY                                                                                 \
    .trials = 5, .shared_globals = true, .same_globals = true, .passes_untimed = true,             \
    .warmups = 3, .timed_trials = 100

/* Within one harness, newest first. */
/* clang-format off */
static const struct profile profiles[] = {
    {NULL, NULL, 1e-4,
     {"plain", .trials = 5, .same_dtype = true, .shared_globals = true, .clone_inputs = true,
      .reseed_forward = true, .seeds_all = true, .nan_matches = true, .exact_integers = true,
      .warmups = 3, .timed_trials = 100, .flush = true}},

    {"popcornbench", "2026-05-31", 1e-4,
     {"popcornbench", AS_EVAL_PY, .cast_inputs = true, .jitter = true, .reseed_forward = true,
      .clone_inputs = true, .flush = true, .clone_when_timed = true, .timed_with_grad = "both"}},
    {"popcornbench", "2026-04-27", 1e-4,
     {"popcornbench-2026-04-27", AS_EVAL_PY, .cast_inputs = true, .reseed_forward = true,
      .flush = true, .timed_with_grad = "both"}},
    {"popcornbench", NULL, 1e-4,
     {"popcornbench-early", AS_EVAL_PY, .cast_inputs = true, .flush = true,
      .timed_with_grad = "both"}},

    /* The older two left the reference to a script of its own, which turns autograd off. */
    {"kernelbench", "2025-12-15", 1e-4,
     {"kernelbench", AS_EVAL_PY, .cast_inputs = true, .same_dtype = true, .flush = true,
      .timed_with_grad = "both"}},
    {"kernelbench", "2025-11-04", 1e-4,
     {"kernelbench-2025-11-04", AS_EVAL_PY, .cast_inputs = true, .same_dtype = true,
      .timed_with_grad = "candidate"}},
    {"kernelbench", NULL, 1e-2,
     {"kernelbench-v0", AS_EVAL_PY, .same_dtype = true, .timed_with_grad = "candidate"}},

    {"ai-cuda-engineer", NULL, 1e-2,
     {"ai-cuda-engineer", .guessed = "seed trials tolerance timer", .trials = 5,
      .warmups = 3, .timed_trials = 100, .flush = true}},
    {"robust-kbench", NULL, 1e-3,
     {"robust-kbench", .trials = 5, .same_dtype = true, .candidate_first = true,
      .second_call = true, .broadcasts = true, .new_weights = true, .no_tf32 = true,
      .warmups = 25, .timed_trials = 1000}},
    {"cuda-l1", NULL, 1e-2,
     {"cuda-l1", .guessed = "trials", .trials = 10, .same_dtype = true, .reseed_forward = true,
      .eval_mode = true, .warmups = 3, .timed_trials = 70}},

    /* The other conventions have one profile each, under their own name. */
    {NULL, NULL, NAN,
     {"sol-execbench", .seed = 200, .trials = 10, .same_dtype = true,
      .warmups = 10, .timed_trials = 50, .flush = true}},
    {NULL, NULL, 1e-2,
     {"flashinfer", .guessed = "seed", .trials = 3, .same_dtype = true, .clone_inputs = true,
      .warmups = 10, .timed_trials = 50, .flush = true}},
    {NULL, NULL, NAN, {"gpumode", .trials = 1, .warmups = 3, .timed_trials = 100}},
    {NULL, NULL, NAN, {"command", .trials = 1}},
    {NULL, NULL, NAN, {"program", .trials = 1}},
};
/* clang-format on */

static const struct profile *profile_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(profiles); i++)
        if (strcmp(profiles[i].rules.name, name) == 0)
            return &profiles[i];
    return NULL;
}

enum convention convention_of_rules(const struct rules *rules)
{
    for (enum convention each = CONVENTION_KERNELBENCH; each < CONVENTION_COUNT; each++)
        if (str_is(str_of(rules->name), convention_names[each]))
            return each;
    return CONVENTION_KERNELBENCH;
}

bool rules_are_logged_kernelbench(const struct rules *rules)
{
    const struct profile *profile = profile_named(rules->name);
    return profile && profile->harness;
}

/* A run with no date gets its harness's newest rules, and that is a guess. */
static const struct profile *profile_of(const struct run_summary *run, bool *is_guess)
{
    for (size_t i = 0; run->harness && i < COUNT_OF(profiles); i++) {
        const struct profile *profile = &profiles[i];
        if (!profile->harness || strcmp(profile->harness, run->harness) != 0)
            continue;
        *is_guess = profile->since && !run->started_at;
        if (!profile->since || !run->started_at || strcmp(run->started_at, profile->since) >= 0)
            return profile;
    }
    const struct profile *named = profile_named(run->harness);
    return named && named->harness ? named : &profiles[0];
}

static int64_t stated_count(const struct run *run, const char *name, int64_t otherwise)
{
    VEC_EACH (metric, &run->metrics)
        if (str_is(str_of(metric->section), "rules") && str_is(str_of(metric->name), name) &&
            metric->value >= 1 && metric->value <= MOST_TRIALS)
            return (int64_t)metric->value;
    return otherwise;
}

static const char *known_precision(const char *name)
{
    return str_is(str_of(name), "fp16") ? "fp16" : str_is(str_of(name), "bf16") ? "bf16" : "fp32";
}

/* eval.py imports these from a file, since their compilers read the source back. */
static bool gets_own_module(const char *backend)
{
    static const char *const backends[] = {"triton", "tilelang", "cute",  "helion",
                                           "nki",    "pallas",   "numba", "mojo"};
    for (size_t i = 0; backend && i < COUNT_OF(backends); i++)
        if (strcasecmp(backend, backends[i]) == 0)
            return true;
    return false;
}

static bool unknown_profile(const char *name, struct error *error)
{
    struct buf names = {0};
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        buf_printf(&names, "%s%s", i ? ", " : "", profiles[i].rules.name);
    error_set(error, "no profile is named '%s'; there are %s", name, names.data);
    buf_release(&names);
    return false;
}

static double overridden(struct rules *rules, double value, double otherwise)
{
    rules->overridden |= !isnan(value);
    return isnan(value) ? otherwise : value;
}

static bool is_definition(enum convention convention)
{
    return convention == CONVENTION_SOL_EXECBENCH || convention == CONVENTION_FLASHINFER;
}

/* SOL-ExecBench and FlashInfer write their tasks alike, so either's rules can judge the other's. */
static bool suits(const struct profile *profile, enum convention convention)
{
    enum convention own = convention_of_rules(&profile->rules);
    return own == convention || (is_definition(own) && is_definition(convention));
}

bool rules_for_run(struct rules *rules, const struct run *run, enum convention convention,
                   const char *profile_name, const struct overrides *overrides, struct error *error)
{
    bool is_guess = false, is_kernelbench = convention == CONVENTION_KERNELBENCH;
    const struct profile *profile = profile_name     ? profile_named(profile_name)
                                    : is_kernelbench ? profile_of(&run->summary, &is_guess)
                                                     : profile_named(convention_names[convention]);
    if (!profile)
        return unknown_profile(profile_name, error);
    if (!suits(profile, convention))
        return error_set(error, "the profile '%s' does not suit a task of the convention '%s'",
                         profile_name, convention_names[convention]);
    struct overrides user = overrides ? *overrides : (struct overrides){NAN, NAN, NAN, NAN, NULL};
    *rules = profile->rules;
    rules->guessed = is_guess ? "version" : rules->guessed;
    rules->overridden = user.precision;
    if (rules->same_globals && gets_own_module(run->summary.backend))
        rules->shared_globals = rules->same_globals = false;
    rules->precision = known_precision(user.precision ? user.precision : run->summary.precision);
    bool is_half = is_kernelbench && strcmp(rules->precision, "fp32") != 0;
    double tolerance = is_half ? HALF_TOLERANCE : profile->tolerance;
    rules->atol = overridden(rules, user.atol, tolerance);
    rules->rtol = overridden(rules, user.rtol, tolerance);
    rules->seed = (int64_t)overridden(rules, user.seed, rules->seed ? (double)rules->seed : SEED);
    rules->trials =
        (int64_t)overridden(rules, user.trials, (double)stated_count(run, "trials", rules->trials));
    rules->timed_trials = stated_count(run, "timed_trials", rules->timed_trials);
    rules->cuda_flags = "-O3 --use_fast_math"; /* as Sakana's harnesses build a bare .cu file */
    return true;
}
