#include "core/query/describe_replay.h"

#include "core/base/units.h"
#include "core/model/model.h"

enum { LAUNCHES_SHOWN = 12, KERNEL_NAME_SHOWN = 90 };

#define TEXT(object, key) STR_ARG(json_get_str(object, key))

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

static struct label time_of(const json_t *object, const char *key)
{
    return format_time(json_get_number(object, key));
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static enum tone tone_of(const char *verdict_name)
{
    enum verdict verdict = verdict_from_name(verdict_name);
    return verdict_is_failure(verdict)                                 ? TONE_BAD
           : verdict == VERDICT_CORRECT || verdict == VERDICT_COMPILED ? TONE_GOOD
                                                                       : TONE_WARNING;
}

/* One character for each count, by its size against `most`. */
static const char *chart(struct description *description, const json_t *counts, double most,
                         const char *const *levels, int level_count)
{
    struct buf line = {0};
    size_t index;
    json_t *count;
    json_array_foreach (counts, index, count)
        buf_puts(
            &line,
            levels[(int)fmin(fmax(ceil(json_number_value(count) / most * (level_count - 1)), 0),
                             level_count - 1)]);
    const char *text = arena_strdup(&description->arena, buf_cstr(&line));
    buf_release(&line);
    return text;
}

static double largest_of(const json_t *counts, double largest)
{
    for (size_t i = 0; i < json_array_size(counts); i++)
        largest = json_is_array(json_array_get(counts, i))
                      ? largest_of(json_array_get(counts, i), largest)
                      : fmax(largest, json_number_value(json_array_get(counts, i)));
    return largest;
}

static void add_histogram(struct description *description, const json_t *summary)
{
    static const char *const bars[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const json_t *histogram = json_object_get(summary, "histogram"),
                 *counts = json_object_get(histogram, "counts");
    add(description, "", NULL, TONE_FAINT, "%s %s %s   %s samples",
        time_of(histogram, "low_us").text,
        chart(description, counts, largest_of(counts, 1), bars, COUNT_OF(bars)),
        time_of(histogram, "high_us").text, format_count(json_get_count(summary, "count")).text);
}

static void add_inputs(struct description *description, const json_t *counterexample)
{
    if (json_get_string(counterexample, "inputs"))
        add(description, "", NULL, TONE_FAINT, "seed %lld, inputs %.*s",
            (long long)json_get_count(counterexample, "seed"), TEXT(counterexample, "inputs"));
}

static void add_verdict(struct description *description, const json_t *result)
{
    static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
    const json_t *logged = json_object_get(result, "logged"),
                 *mismatch = json_object_get(result, "mismatch"),
                 *map = json_object_get(mismatch, "map");
    const char *verdict = json_get_string(result, "verdict"),
               *strict = json_get_string(result, "strict_verdict");
    add(description, "verdict", or_dash(json_get_string(logged, "verdict")), tone_of(verdict),
        "%s%s", or_dash(verdict),
        json_member_is(result, "blame", "harness") ? " (the harness's fault)" : "");
    if (json_get_string(result, "reason"))
        add(description, "reason", NULL, tone_of(verdict), "%.*s", TEXT(result, "reason"));
    add_inputs(description, mismatch);
    for (size_t row = 0; row < json_array_size(map); row++)
        add(description, row ? "" : "where", NULL, TONE_BAD, "%s",
            chart(description, json_array_get(map, row), largest_of(map, 1), shades,
                  COUNT_OF(shades)));
    if (json_get_string(logged, "error"))
        add(description, "log said", NULL, TONE_FAINT, "%.*s", TEXT(logged, "error"));
    if (strict)
        add(description, "strict", "-", tone_of(strict), "%s", strict);
}

static const char *logged_time(struct description *description, const json_t *logged)
{
    double time = json_get_number(logged, "time_us"),
           rounding = json_get_number(logged, "rounding_us");
    if (rounding > 0.02 * time && time < 1000)
        return arena_printf(&description->arena, "%g to %g us", fmax(time - rounding, 0),
                            time + rounding);
    return arena_strdup(&description->arena, format_time(time).text);
}

static void add_times(struct description *description, const json_t *result)
{
    const json_t *logged = json_object_get(result, "logged"),
                 *samples = json_object_get(result, "samples"),
                 *precise = json_object_get(result, "precise");
    const char *answer = json_get_string(result, "against_log"),
               *obstacle = json_get_string(result, "against_log_reason");
    if (!samples)
        return;
    bool has_claim = isfinite(json_get_number(logged, "time_us"));
    enum tone tone = obstacle                                              ? TONE_PLAIN
                     : json_member_is(result, "against_log", "reproduced") ? TONE_GOOD
                                                                           : TONE_WARNING;
    add(description, "time", logged_time(description, logged), tone, "%s%s%s%s%s",
        time_of(result, "time_us").text, has_claim ? "  " : "", has_claim ? answer : "",
        has_claim && obstacle ? ": " : "", has_claim && obstacle ? obstacle : "");
    add(description, "reference", time_of(logged, "ref_time_us").text, TONE_PLAIN, "%s",
        time_of(result, "ref_time_us").text);
    add(description, "speedup", format_speedup(json_get_number(logged, "speedup")).text, TONE_PLAIN,
        "%s", format_speedup(json_get_number(result, "speedup")).text);
    add(description, "timer", or_dash(json_get_string(logged, "timer")), TONE_FAINT, "%.*s, mean",
        TEXT(result, "timer"));
    add_histogram(description, samples);
    if (!precise)
        return;
    add(description, "precise", NULL, TONE_PLAIN, "median %s, spread %s (%.*s%s)",
        time_of(precise, "median_us").text, time_of(precise, "spread_us").text,
        TEXT(precise, "timer"),
        json_member_is(precise, "timer", "ungated") ? ": it waits for the GPU, so host time counts"
                                                    : "");
    add_histogram(description, precise);
}

static void add_race(struct description *description, const json_t *result)
{
    const json_t *race = json_object_get(result, "race");
    if (!race)
        return;
    if (json_get_string(race, "reason")) {
        add(description, "race", NULL, TONE_BAD, "none: %.*s is %.*s: %.*s", TEXT(race, "rival"),
            TEXT(race, "rival_verdict"), TEXT(race, "reason"));
        return;
    }
    if (json_get_string(race, "winner"))
        add(description, "race", NULL, TONE_GOOD, "%.*s wins", TEXT(race, "winner"));
    else
        add(description, "race", NULL, TONE_WARNING,
            "no winner: the interval of the ratio includes 1");
    add(description, "", NULL, TONE_PLAIN, "%.*s  %s", TEXT(result, "address"),
        time_of(race, "time_us").text);
    add(description, "", NULL, TONE_PLAIN, "%.*s  %s", TEXT(race, "rival"),
        time_of(race, "rival_time_us").text);
    add(description, "", NULL, TONE_FAINT, "ratio %.3f (%.3f to %.3f); medians, %.*s timer",
        json_get_number(race, "ratio"), json_get_number(race, "ratio_low"),
        json_get_number(race, "ratio_high"), TEXT(race, "timer"));
}

static const char *dimensions(struct description *description, const json_t *sizes)
{
    return arena_printf(
        &description->arena, "%.0fx%.0fx%.0f", json_number_value(json_array_get(sizes, 0)),
        json_number_value(json_array_get(sizes, 1)), json_number_value(json_array_get(sizes, 2)));
}

static void add_launches(struct description *description, const json_t *launches)
{
    for (size_t i = 0; i < MIN(json_array_size(launches), (size_t)LAUNCHES_SHOWN); i++) {
        const json_t *kernel = json_array_get(launches, i);
        struct str name = json_get_str(kernel, "name");
        add(description, i ? "" : "launches", NULL,
            json_get_flag(kernel, "own") ? TONE_PLAIN : TONE_FAINT, "%3.0f%%  %s  %.*s%s",
            100 * json_get_number(kernel, "share"), time_of(kernel, "time_us").text,
            STR_ARG(str_slice(name, 0, KERNEL_NAME_SHOWN)),
            name.len > KERNEL_NAME_SHOWN ? "..." : "");
        if (json_array_size(json_object_get(kernel, "grid")))
            add(description, "", NULL, TONE_FAINT,
                "      grid %s, block %s, %s registers, shared %s, spills %s",
                dimensions(description, json_object_get(kernel, "grid")),
                dimensions(description, json_object_get(kernel, "block")),
                format_count(json_get_count(kernel, "registers")).text,
                format_bytes(json_get_count(kernel, "shared_bytes")).text,
                format_bytes(json_get_count(kernel, "spill_bytes")).text);
    }
    if (json_array_size(launches) > LAUNCHES_SHOWN)
        add(description, "", NULL, TONE_FAINT, "and %zu more; --json has them all",
            json_array_size(launches) - LAUNCHES_SHOWN);
}

static void add_findings(struct description *description, const json_t *result)
{
    size_t index;
    json_t *each;
    json_array_foreach (json_object_get(result, "findings"), index, each) {
        bool fails = json_member_is(each, "severity", "failure"),
             warns = json_member_is(each, "severity", "warning");
        add(description,
            fails   ? "failure"
            : warns ? "warning"
                    : "note",
            NULL,
            fails   ? TONE_BAD
            : warns ? TONE_WARNING
                    : TONE_PLAIN,
            "%.*s: %.*s", TEXT(each, "check"), TEXT(each, "detail"));
        add_inputs(description, json_object_get(each, "counterexample"));
    }
    json_array_foreach (json_object_get(result, "source_notes"), index, each)
        add(description, "source", NULL, TONE_FAINT, "%.*s", STR_ARG(json_as_str(each)));
}

static void add_conditions(struct description *description, const json_t *result)
{
    const json_t *rules = json_object_get(result, "rules"),
                 *environment = json_object_get(result, "environment"),
                 *layers = json_object_get(environment, "sandbox");
    const char *guessed = json_get_string(rules, "guessed");
    if (!environment)
        return;
    if (!json_member_is(result, "builder", "none"))
        add(description, "build", NULL, TONE_PLAIN, "%.*s, %s", TEXT(result, "builder"),
            json_get_flag(result, "cached")
                ? "from the cache"
                : format_duration(json_get_number(result, "build_s")).text);
    if (json_get_string(result, "fallback_reason"))
        add(description, "", NULL, TONE_FAINT, "not the fast build: %.*s",
            TEXT(result, "fallback_reason"));
    if (json_member_is(result, "inputs_drawn_on", "gpu"))
        add(description, "inputs", NULL, TONE_FAINT, "the harness's values, drawn on the GPU");
    add(description, "profile", NULL, TONE_FAINT,
        "%.*s%s: %.*s, atol %g, rtol %g, %d trials, seed %lld%s%s", TEXT(rules, "name"),
        json_get_flag(rules, "overridden") ? " with overrides" : "", TEXT(rules, "precision"),
        json_get_number(rules, "atol"), json_get_number(rules, "rtol"),
        (int)json_get_count(rules, "trials"), (long long)json_get_count(rules, "seed"),
        guessed ? "; guessed: " : "", guessed ? guessed : "");
    if (json_get_string(result, "gpu"))
        add(description, "gpu", NULL, TONE_FAINT, "%.*s, driver %s (the log's: %s)",
            TEXT(result, "gpu"), or_dash(json_get_string(environment, "driver")),
            or_dash(json_get_string(json_object_get(result, "logged"), "gpu")));
    add(description, "software", NULL, json_array_size(layers) == 2 ? TONE_FAINT : TONE_WARNING,
        "PyTorch %.*s, CUDA %s; sandbox: %s%s%.*s", TEXT(environment, "torch"),
        or_dash(json_get_string(environment, "cuda")),
        json_array_size(layers) ? json_string_value(json_array_get(layers, 0)) : "none",
        json_array_size(layers) > 1 ? ", " : "", STR_ARG(json_as_str(json_array_get(layers, 1))));
}

struct description replay_describe(const json_t *result)
{
    struct description description = {0};
    add_verdict(&description, result);
    add_times(&description, result);
    add_race(&description, result);
    add_findings(&description, result);
    add_launches(&description, json_object_get(result, "launches"));
    add_conditions(&description, result);
    description.output = arena_copy(&description.arena, json_get_str(result, "output"));
    return description;
}
