#include "core/query/describe_replay.h"

#include "core/base/units.h"
#include "core/model/faults.h"
#include "core/query/describe_cases.h"

enum { LAUNCHES_SHOWN = 12, KERNEL_NAME_SHOWN = 90 };

PRINTF_LIKE(5)
static void add(struct description *description, const char *label, const char *logged,
                enum tone tone, const char *format, ...)
{
    struct buf here = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&here, format, args);
    va_end(args);
    struct arena *arena = &description->arena;
    ARENA_PUSH(arena, &description->rows,
               (struct description_row){label, arena_strdup(arena, logged),
                                        arena_strdup(arena, buf_cstr(&here)), tone});
    buf_release(&here);
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

enum tone tone_of(enum verdict verdict)
{
    return verdict_is_failure(verdict)                                 ? TONE_BAD
           : verdict == VERDICT_CORRECT || verdict == VERDICT_COMPILED ? TONE_GOOD
                                                                       : TONE_WARNING;
}

/* One character for each count, by its size against `most`. */
static const char *chart(struct description *description, const struct counts *counts, int64_t most,
                         const char *const *levels, int level_count)
{
    struct buf line = {0};
    VEC_EACH (count, counts) {
        double level = ceil((double)*count / (double)most * (level_count - 1));
        buf_puts(&line, levels[(int)fmin(fmax(level, 0), level_count - 1)]);
    }
    const char *text = arena_strdup(&description->arena, buf_cstr(&line));
    buf_release(&line);
    return text;
}

static int64_t largest_of(const struct counts *counts, int64_t largest)
{
    VEC_EACH (count, counts)
        largest = MAX(largest, *count);
    return largest;
}

static void add_histogram(struct description *description, const struct sample_summary *summary)
{
    static const char *const bars[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct counts *counts = &summary->histogram.counts;
    add(description, "", NULL, TONE_FAINT, "%s %s %s   %s samples",
        format_time(summary->histogram.low_us).text,
        chart(description, counts, largest_of(counts, 1), bars, COUNT_OF(bars)),
        format_time(summary->histogram.high_us).text, format_count(summary->count).text);
}

static void add_mismatch(struct description *description, const struct mismatch *mismatch)
{
    static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
    if (mismatch && mismatch->inputs)
        add(description, "", NULL, TONE_FAINT, "seed %lld, inputs %s", (long long)mismatch->seed,
            mismatch->inputs);
    if (!mismatch || !mismatch->values || !mismatch->values->map)
        return;
    const struct error_map *map = mismatch->values->map;
    int64_t most = 1;
    VEC_EACH (row, map)
        most = largest_of(row, most);
    VEC_EACH (row, map)
        add(description, row == map->items ? "where" : "", NULL, TONE_BAD, "%s",
            chart(description, row, most, shades, COUNT_OF(shades)));
}

static const char *const blame_words[BLAME_COUNT] = {"", " (the harness's fault)",
                                                     " (the toolchain's fault)"};

static void add_verdict(struct description *description, const struct replay_result *result)
{
    const struct logged *logged = &result->claim.logged;
    enum tone tone = tone_of(result->verdict);
    add(description, "verdict", or_dash(verdict_names[logged->verdict]), tone, "%s%s",
        verdict_names[result->verdict], blame_words[result->blame]);
    if (result->reason)
        add(description, "reason", NULL, tone, "%s", result->reason);
    add_mismatch(description, result->mismatch);
    if (logged->error)
        add(description, "log said", NULL, TONE_FAINT, "%s", logged->error);
    if (result->strict_verdict)
        add(description, "strict", "-", tone_of(result->strict_verdict), "%s",
            verdict_names[result->strict_verdict]);
}

static const char *logged_time(struct description *description, const struct logged *logged)
{
    double time = logged->time_us, rounding = logged->rounding_us;
    if (is_coarse(time, rounding))
        return arena_printf(&description->arena, "%g to %g us", fmax(time - rounding, 0),
                            time + rounding);
    return arena_strdup(&description->arena, format_time(time).text);
}

static const char *const score_words[SCORE_COUNT] = {
    [SCORE_NONE] = "",
    [SCORE_GEOMEAN] = "; the geometric mean of the cases",
    [SCORE_MEAN] = "; the mean of the cases",
    [SCORE_LAST] = "; the task counts its last case alone",
};

static void add_times(struct description *description, const struct replay_result *result)
{
    const struct logged *logged = &result->claim.logged;
    const char *obstacle = result->against_log_reason;
    if (!result->samples)
        return;
    bool has_claim = isfinite(logged->time_us);
    enum tone tone = obstacle                                        ? TONE_PLAIN
                     : result->against_log == AGAINST_LOG_REPRODUCED ? TONE_GOOD
                                                                     : TONE_WARNING;
    add(description, "time", logged_time(description, logged), tone, "%s%s%s%s%s",
        format_time(result->time_us).text, has_claim ? "  " : "",
        has_claim ? or_dash(against_log_names[result->against_log]) : "",
        has_claim && obstacle ? ": " : "", has_claim && obstacle ? obstacle : "");
    if (isfinite(result->ref_time_us) || isfinite(logged->speedup)) {
        add(description, "reference", logged_reference_label(logged).text, TONE_PLAIN, "%s",
            format_time(result->ref_time_us).text);
        add(description, "speedup", logged_speedup_label(logged).text, TONE_PLAIN, "%s",
            format_speedup(result->speedup).text);
    }
    if (!isnan(result->believable_time_us))
        add(description, "believable", NULL, TONE_WARNING, "%s against %s: %s",
            format_time(result->believable_time_us).text,
            format_time(result->believable_ref_time_us).text,
            format_speedup(result->believable_speedup).text);
    add(description, "timer", or_dash(logged->timer), TONE_FAINT, "%s, %s%s",
        or_dash(result->timer), result->by_median ? "median" : "mean", score_words[result->score]);
    if (!result->score && result->samples->count > 1)
        add_histogram(description, result->samples);
}

static void add_precise_time(struct description *description, const struct sample_summary *precise)
{
    add(description, "precise", NULL, TONE_PLAIN, "median %s, spread %s (%s%s)",
        format_time(precise->median_us).text, format_time(precise->spread_us).text,
        or_dash(precise->timer),
        str_is(str_of(precise->timer), "ungated") ? ": it waits for the GPU, so host time counts"
                                                  : "");
    add_histogram(description, precise);
}

static struct label format_launches(double count)
{
    return format_count(count < 0x1p62 ? (int64_t)count : UNKNOWN);
}

static void add_footprint(struct description *description, const struct replay_result *result)
{
    const struct counters *figures = result->claim.logged_figures, unknown = counters_unknown();
    const double *logged = (figures ? figures : &unknown)->values;
    const struct footprint *own = &result->footprint, *ref = &result->ref_footprint;
    add(description, "launches", format_launches(logged[COUNTER_LAUNCHES]).text, TONE_PLAIN, "%s",
        format_count(own->launch_count).text);
    if (ref->launch_count >= 0)
        add(description, "  ref", format_launches(logged[COUNTER_REF_LAUNCHES]).text, TONE_PLAIN,
            "%s", format_count(ref->launch_count).text);
    add(description, "peak mem", format_mebibytes(logged[COUNTER_PEAK_BYTES]).text, TONE_PLAIN,
        "%s", format_mebibytes((double)own->peak_bytes).text);
    if (ref->peak_bytes >= 0)
        add(description, "  ref", format_mebibytes(logged[COUNTER_REF_PEAK_BYTES]).text, TONE_PLAIN,
            "%s", format_mebibytes((double)ref->peak_bytes).text);
}

static void add_race(struct description *description, const char *own, const struct race *race)
{
    if (race->reason) {
        add(description, "race", NULL, TONE_BAD, "none: %s is %s: %s", or_dash(race->rival),
            or_dash(verdict_names[race->rival_verdict]), race->reason);
        return;
    }
    if (race->winner)
        add(description, "race", NULL, TONE_GOOD, "%s wins", race->winner);
    else
        add(description, "race", NULL, TONE_WARNING,
            "no winner: the interval of the ratio includes 1");
    add(description, "", NULL, TONE_PLAIN, "%s  %s", or_dash(own), format_time(race->time_us).text);
    add(description, "", NULL, TONE_PLAIN, "%s  %s", or_dash(race->rival),
        format_time(race->rival_time_us).text);
    add(description, "", NULL, TONE_FAINT, "ratio %.3f (%.3f to %.3f); medians, %s timer",
        race->ratio, race->ratio_low, race->ratio_high, or_dash(race->timer));
}

static const char *dimensions(struct description *description, const struct counts *sizes)
{
    if (!sizes || sizes->len != 3)
        return "-";
    return arena_printf(&description->arena, "%lldx%lldx%lld", (long long)sizes->items[0],
                        (long long)sizes->items[1], (long long)sizes->items[2]);
}

static void add_launches(struct description *description, const struct launches *launches)
{
    for (size_t i = 0; i < MIN(launches->len, (size_t)LAUNCHES_SHOWN); i++) {
        const struct launch *kernel = &launches->items[i];
        struct str name = str_of(kernel->name);
        add(description, i ? "" : "kernels", NULL, kernel->own ? TONE_PLAIN : TONE_FAINT,
            "%3.0f%%  %s  %.*s%s", 100 * kernel->share, format_time(kernel->time_us).text,
            STR_ARG(str_slice(name, 0, KERNEL_NAME_SHOWN)),
            name.len > KERNEL_NAME_SHOWN ? "..." : "");
        if (kernel->grid)
            add(description, "", NULL, TONE_FAINT,
                "      grid %s, block %s, %s registers, shared %s, spills %s",
                dimensions(description, kernel->grid), dimensions(description, kernel->block),
                format_count(kernel->registers).text, format_bytes(kernel->shared_bytes).text,
                format_bytes(kernel->spill_bytes).text);
        if (kernel->possible_occupancy_pct < 100)
            add(description, "", NULL, TONE_FAINT, "      that allows an occupancy of %.0f%%",
                kernel->possible_occupancy_pct);
    }
    if (launches->len > LAUNCHES_SHOWN)
        add(description, "", NULL, TONE_FAINT, "and %zu more; --json has them all",
            launches->len - LAUNCHES_SHOWN);
}

static void add_findings(struct description *description, const struct replay_result *result)
{
    static const enum tone tones[] = {[SEVERITY_NOTE] = TONE_PLAIN,
                                      [SEVERITY_WARNING] = TONE_WARNING,
                                      [SEVERITY_FAILURE] = TONE_BAD};
    VEC_EACH (finding, &result->findings) {
        add(description, severity_names[finding->severity], NULL, tones[finding->severity],
            "%s: %s", or_dash(finding->check), or_dash(finding->detail));
        add_mismatch(description, finding->counterexample);
    }
    VEC_EACH (note, &result->claim.source_notes)
        add(description, "source", NULL, TONE_FAINT, "%s", *note);
}

static void add_profile(struct description *description, const struct replay_result *result)
{
    const struct rules *rules = &result->rules;
    struct buf text = {0};
    if (result->convention >= CONVENTION_COMMAND) {
        buf_puts(&text, "the exit status is the verdict");
    } else {
        if (result->convention <= CONVENTION_KERNELBENCH)
            buf_printf(&text, "%s, ", or_dash(rules->precision));
        if (result->convention == CONVENTION_GPUMODE)
            buf_puts(&text, "the task's own check");
        else if (isnan(rules->atol) && isnan(rules->rtol))
            buf_puts(&text, "each workload's tolerance");
        else
            buf_printf(&text, "atol %g, rtol %g", rules->atol, rules->rtol);
        buf_printf(&text, ", %d trial%s, seed %lld", (int)rules->trials,
                   rules->trials == 1 ? "" : "s", (long long)rules->seed);
    }
    add(description, "profile", NULL, TONE_FAINT, "%s%s: %s%s%s", or_dash(rules->name),
        rules->overridden ? " with overrides" : "", buf_cstr(&text),
        rules->guessed ? "; guessed: " : "", rules->guessed ? rules->guessed : "");
    buf_release(&text);
}

static void add_conditions(struct description *description, const struct replay_result *result)
{
    const struct environment *environment = result->environment;
    const struct strings *layers = &environment->sandbox;
    if (result->builder)
        add(description, "build", NULL, TONE_PLAIN, "%s, %s", builder_names[result->builder],
            result->cached ? "from the cache" : format_duration(result->build_s).text);
    if (result->fallback_reason)
        add(description, "", NULL, TONE_FAINT, "not the fast build: %s", result->fallback_reason);
    bool is_kernelbench = result->convention <= CONVENTION_KERNELBENCH;
    if (is_kernelbench && str_is(str_of(result->inputs_drawn_on), "gpu"))
        add(description, "inputs", NULL, TONE_FAINT, "the harness's values, drawn on the GPU");
    add_profile(description, result);
    if (result->gpu)
        add(description, "gpu", NULL, TONE_FAINT, "%s, driver %s (the log's: %s)", result->gpu,
            or_dash(environment->driver), or_dash(result->claim.logged.gpu));
    add(description, "software", NULL, layers->len == 2 ? TONE_FAINT : TONE_WARNING,
        "PyTorch %s, CUDA %s; sandbox: %s%s%s", or_dash(environment->torch),
        or_dash(environment->cuda), layers->len ? layers->items[0] : "none",
        layers->len > 1 ? ", " : "", layers->len > 1 ? layers->items[1] : "");
}

struct description replay_describe(const struct replay_result *result)
{
    struct description description = {0};
    add_verdict(&description, result);
    add_times(&description, result);
    if (result->race)
        add_race(&description, result->claim.address, result->race);
    if (result->cases.len > 1 || result->examined_case > 0)
        describe_cases(&description, result);
    if (result->examined_case > 0 && (result->precise || result->strict_verdict) &&
        result->convention != CONVENTION_COMMAND)
        add(&description, "", NULL, TONE_FAINT, "what follows is about case %lld",
            (long long)result->examined_case);
    if (result->precise)
        add_precise_time(&description, result->precise);
    if (result->footprint.launch_count >= 0)
        add_footprint(&description, result);
    add_findings(&description, result);
    if (result->launches)
        add_launches(&description, result->launches);
    if (result->environment)
        add_conditions(&description, result);
    description.output = arena_copy(&description.arena, result->output);
    return description;
}

/* A compiler's or a library's own message can tell people more than the cause does. */
static const char *finer_label(const struct replay_result *result)
{
    struct str message = str_of(result->reason);
    if (result->cause == CAUSE_EXCEPTION && str_contains(message, "captur"))
        return "CUDA graph capture";
    if (result->cause == CAUSE_EXCEPTION && str_contains(message, "on the same device"))
        return "tensors on two devices";
    bool quotes_one = result->cause == CAUSE_EXCEPTION || result->cause == CAUSE_BUILD_ERROR ||
                      result->cause == CAUSE_IMPORT_ERROR;
    return quotes_one ? diagnose(message, result->verdict).cause : NULL;
}

static struct explanation explain_blame(const struct replay_result *result)
{
    /* The check that found it, and the label. */
    static const char *const excuses[][2] = {
        {"true_dtypes", "the harness casts indices"},
        {"inexact_reference", "the reference is less exact"},
        {"unsteady_reference", "the reference fails against itself"},
        {"precision", "the tolerance is too tight"},
        {"toolchain", "written for another PyTorch or CUDA"},
    };
    for (size_t i = 0; i < COUNT_OF(excuses); i++)
        if (result_finding(result, excuses[i][0], SEVERITY_NOTE))
            return (struct explanation){excuses[i][1], result->reason};
    return (struct explanation){"not the kernel's fault", result->reason};
}

struct explanation explain_failure(const struct replay_result *result)
{
    const struct finding *failure = result_finding(result, NULL, SEVERITY_FAILURE);
    if (failure && (result->cause == CAUSE_STRICT_CHECK || result->blame))
        return (struct explanation){failure->check, failure->detail};
    if (result->blame)
        return explain_blame(result);
    const char *label = finer_label(result);
    if (!label)
        label = result->cause ? causes[result->cause].label : "only compiled";
    return (struct explanation){label, result->reason};
}

struct explanation explain_warning(const struct replay_result *result)
{
    /* The gravest first. Warnings about the machine or the task are not held against a kernel. */
    static const char *const checks[] = {
        "changed_task",     "slowed_reference", "memoised",      "persisting_l2", "timing",
        "constant_weights", "training_mode",    "signed_inputs", "larger_inputs", "precision",
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        const struct finding *warning = result_finding(result, checks[i], SEVERITY_WARNING);
        if (warning)
            return (struct explanation){warning->check, warning->detail};
    }
    return (struct explanation){0};
}
