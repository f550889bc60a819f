#include "core/query/timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/map.h"

enum { MANY_STATES = 10, MANY_TURNS = 50 };

static struct state *add_state(struct timeline *timeline, enum state_kind kind, int64_t number)
{
    struct state *state = &timeline->items[timeline->len++];
    *state = (struct state){.kind = kind, .number = number, .turn = NO_TURN};
    if (kind == STATE_VERSION)
        timeline->versions[number] = state;
    else if (kind == STATE_GAP)
        ARENA_PUSH(&timeline->arena, &timeline->gaps, state);
    return state;
}

static struct state *start_of(const struct timeline *timeline)
{
    return timeline->items && timeline->len && timeline->items->kind == STATE_START
               ? timeline->items
               : NULL;
}

/* `held` is the state that the use's file was in, or NULL. */
static const struct state *parent_of(const struct timeline *timeline, const struct use *use,
                                     const struct state *held)
{
    /* `previous` can only name a version, so it passes over a gap. */
    if (!(held && held->kind == STATE_GAP) && run_kernel(timeline->run, use->previous) &&
        timeline->versions[use->previous])
        return timeline->versions[use->previous];
    if (held)
        return held;
    const char *main_file = run_main_file(timeline->run);
    return !main_file || str_is(str_of(use->path), main_file) ? start_of(timeline) : NULL;
}

/* NULL if there is no such use, or none so far. */
static struct state *state_at(const struct timeline *timeline, int64_t turn, int64_t use)
{
    if ((size_t)turn >= timeline->run->turns.len)
        return NULL;
    return (size_t)use < timeline->uses[turn].len ? timeline->uses[turn].items[use] : NULL;
}

/* `files` gives the index of the state that each file is in. */
static void follow_use(struct timeline *timeline, struct map *files, size_t turn,
                       const struct use *use)
{
    struct str path = str_of(use->path ? use->path : "");
    bool is_version = run_kernel(timeline->run, use->kernel);
    struct state *state = is_version ? timeline->versions[use->kernel]
                                     : state_at(timeline, use->restored_turn, use->restored_use);
    if (!state) {
        int64_t held = map_get(files, path);
        const struct state *parent =
            parent_of(timeline, use, held < 0 ? NULL : &timeline->items[held]);
        state = is_version ? add_state(timeline, STATE_VERSION, use->kernel)
                           : add_state(timeline, STATE_GAP, (int64_t)timeline->gaps.len + 1);
        state->parent = parent;
        state->use = use;
        state->turn = turn;
    }
    int64_t number = timeline->run->turns.items[turn]->number;
    if (!state->turns.len || state->turns.items[state->turns.len - 1] != number)
        ARENA_PUSH(&timeline->arena, &state->turns, number);
    ARENA_PUSH(&timeline->arena, &timeline->uses[turn], state);
    map_put(files, path, state - timeline->items);
}

static void list_states(struct timeline *timeline)
{
    const struct run *run = timeline->run;
    struct map files = {0};
    VEC_EACH (measurement, &run->measurements)
        if (measurement->use_turn == UNKNOWN && !timeline->len && run_main_file(run))
            add_state(timeline, STATE_START, 0);
    for (size_t turn = 0; turn < run->turns.len; turn++)
        VEC_EACH (use, &run->turns.items[turn]->uses)
            follow_use(timeline, &files, turn, *use);
    for (size_t number = 1; number <= run->kernels.len; number++)
        if (!timeline->versions[number])
            add_state(timeline, STATE_VERSION, (int64_t)number);
    map_release(&files);
}

static struct state *measured_state(const struct timeline *timeline,
                                    const struct measurement *measurement)
{
    return measurement->use_turn == UNKNOWN
               ? start_of(timeline)
               : state_at(timeline, measurement->use_turn, measurement->use);
}

const struct state *timeline_state_of(const struct timeline *timeline,
                                      const struct measurement *measurement)
{
    return measured_state(timeline, measurement);
}

struct measurement_span timeline_printed_in(const struct timeline *timeline, size_t turn)
{
    const struct measurement *all = timeline->run->measurements.items;
    size_t count = timeline->run->measurements.len, start = 0, len = 0;
    for (size_t end = count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (all[middle].turn < (int64_t)turn)
            start = middle + 1;
        else
            end = middle;
    }
    while (start + len < count && all[start + len].turn == (int64_t)turn)
        len++;
    return (struct measurement_span){len ? all + start : NULL, len};
}

static bool can_rank(const struct measurement *measurement)
{
    return measurement->series && !measurement->caveat && measurement->value > 0;
}

struct series_count {
    const struct measurement *first;
    size_t count;
};

/* The user's own metric comes first, then the series with the most figures. */
static int by_telling(const void *left, const void *right)
{
    const struct series_count *a = left, *b = right;
    int order =
        str_is(str_of(b->first->origin), "metric") - str_is(str_of(a->first->origin), "metric");
    if (!order)
        order = (b->count > a->count) - (b->count < a->count);
    return order ? order : (a->first > b->first) - (a->first < b->first);
}

static void attach_measurements(struct timeline *timeline)
{
    struct map known = {0};
    VEC(struct series_count) counts = {0};
    VEC_EACH (measurement, &timeline->run->measurements) {
        struct state *state = measured_state(timeline, measurement);
        if (state)
            ARENA_PUSH(&timeline->arena, &state->measurements, measurement);
        if (!state || !can_rank(measurement))
            continue;
        struct str series = str_of(measurement->series);
        size_t index = (size_t)map_get(&known, series);
        if (index >= counts.len) {
            index = counts.len;
            map_put(&known, series, (int64_t)index);
            VEC_PUSH(&counts, (struct series_count){measurement, 0});
        }
        counts.items[index].count++;
    }
    if (counts.len)
        qsort(counts.items, counts.len, sizeof *counts.items, by_telling);
    VEC_EACH (each, &counts)
        ARENA_PUSH(&timeline->arena, &timeline->series, each->first->series);
    VEC_RELEASE(&counts);
    map_release(&known);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The first figure sets the timeline's unit. */
static double median_of(struct timeline *timeline, const struct state *state)
{
    VEC(double) values = {0};
    VEC_EACH (each, &state->measurements) {
        if (!can_rank(*each) ||
            strcmp((*each)->series, timeline->series.items[timeline->chosen]) != 0)
            continue;
        if (!timeline->measured.len && !values.len)
            timeline->unit = (*each)->unit;
        if (str_equal(str_of((*each)->unit), str_of(timeline->unit)))
            VEC_PUSH(&values, (*each)->value);
    }
    if (!values.len)
        return NAN;
    qsort(values.items, values.len, sizeof *values.items, by_value);
    double median = (values.items[(values.len - 1) / 2] + values.items[values.len / 2]) / 2;
    VEC_RELEASE(&values);
    return median;
}

static void find_ancestors(struct state *state)
{
    const struct state *parent = state->parent;
    bool is_measured = parent && !isnan(parent->figure);
    state->base = is_measured ? parent : parent ? parent->base : NULL;
    state->fastest = parent ? parent->fastest : NULL;
    if (is_measured && (!state->fastest || parent->figure < state->fastest->figure))
        state->fastest = parent;
    state->edits = 1 + (parent && !is_measured ? parent->edits : 0);
    state->is_adrift = (state->kind == STATE_GAP && !state->use->edit) ||
                       (parent && !is_measured && parent->is_adrift);
}

/*
 * A loss is reckoned from the base. A gain is only what goes beyond the fastest ancestor, since the
 * rest wins back a loss. A change that the log does not show may have restored any ancestor.
 */
static void reckon_gain(struct state *state)
{
    state->against = NULL;
    state->gain = NAN;
    if (!state->base || isnan(state->figure))
        return;
    bool is_loss = state->figure >= state->base->figure;
    state->against = is_loss && !state->is_adrift ? state->base : state->fastest;
    state->gain = 1 - state->figure / state->against->figure;
    if (!is_loss && !state->is_adrift)
        state->gain = fmax(state->gain, 0);
}

static int by_gain(const void *left, const void *right)
{
    const struct state *a = *(struct state *const *)left, *b = *(struct state *const *)right;
    int order = by_value(&b->gain, &a->gain);
    return order ? order : (a > b) - (a < b);
}

void timeline_rank(struct timeline *timeline, size_t series)
{
    timeline->chosen = series;
    timeline->measured.len = timeline->gains.len = 0;
    timeline->lowest = NULL;
    VEC_EACH (state, timeline) {
        state->figure = median_of(timeline, state);
        find_ancestors(state);
        reckon_gain(state);
        state->rank = 0;
        state->is_record = state->figure < (timeline->lowest ? timeline->lowest->figure : INFINITY);
        if (state->is_record)
            timeline->lowest = state;
        if (!isnan(state->figure))
            ARENA_PUSH(&timeline->arena, &timeline->measured, state);
        if (state->gain > 0)
            ARENA_PUSH(&timeline->arena, &timeline->gains, state);
    }
    if (timeline->gains.len)
        qsort(timeline->gains.items, timeline->gains.len, sizeof *timeline->gains.items, by_gain);
    for (size_t i = 0; i < timeline->gains.len; i++)
        timeline->gains.items[i]->rank = i + 1;
}

void timeline_init(struct timeline *timeline, const struct run *run)
{
    *timeline = (struct timeline){.run = run};
    struct arena *arena = &timeline->arena;
    size_t most = run->kernels.len + 1;
    VEC_EACH (turn, &run->turns)
        VEC_EACH (use, &(*turn)->uses)
            most += !run_kernel(run, (*use)->kernel);
    timeline->items = arena_alloc(arena, most * sizeof *timeline->items);
    timeline->versions = arena_alloc(arena, (run->kernels.len + 1) * sizeof *timeline->versions);
    timeline->uses = arena_alloc(arena, run->turns.len * sizeof *timeline->uses);
    list_states(timeline);
    attach_measurements(timeline);
    timeline_rank(timeline, 0);
}

void timeline_release(struct timeline *timeline)
{
    arena_release(&timeline->arena);
}

const struct state *timeline_best(const struct timeline *timeline)
{
    const struct kernel *passed = run_kernel(timeline->run, timeline->run->summary.best_kernel);
    return passed ? timeline->versions[passed->number] : timeline->lowest;
}

bool timeline_lacks_figures(const struct timeline *timeline)
{
    const struct run *run = timeline->run;
    bool is_long =
        timeline->len >= MANY_STATES || (timeline->len > 1 && run->turns.len >= MANY_TURNS);
    return is_long && timeline->measured.len < 2 && isnan(run->summary.best_us) &&
           run_main_file(run) && !run_is_kept(&run->summary);
}

bool timeline_is_history(const struct timeline *timeline)
{
    return timeline->gaps.len || timeline->run->measurements.len ||
           timeline_lacks_figures(timeline);
}

struct label state_name(const struct state *state)
{
    struct label name = {"start"};
    if (state->kind != STATE_START)
        snprintf(name.text, sizeof name.text, "%c%" PRId64, state->kind == STATE_GAP ? 'g' : 'k',
                 state->number);
    return name;
}

const char *state_path(const struct timeline *timeline, const struct state *state)
{
    if (state->kind == STATE_VERSION)
        return run_kernel(timeline->run, state->number)->path;
    return state->use ? state->use->path : run_main_file(timeline->run);
}

struct label format_figure(double value, const char *unit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct label label = {"-"};
    for (size_t i = 0; i + 1 < COUNT_OF(units); i++)
        if (str_is(str_of(unit), units[i]) && value >= 1e4)
            value /= 1e3, unit = units[i + 1];
    for (size_t i = COUNT_OF(units) - 1; i; i--)
        if (str_is(str_of(unit), units[i]) && value < 1)
            value *= 1e3, unit = units[i - 1];
    int decimals = value < 10 ? 3 : value < 100 ? 2 : value < 1000;
    if (value >= 1 && value < 1e9)
        snprintf(label.text, sizeof label.text, "%.*f", decimals, value);
    else if (isfinite(value))
        snprintf(label.text, sizeof label.text, "%.4g", value);
    size_t len = strlen(label.text);
    if (unit && isfinite(value))
        snprintf(label.text + len, sizeof label.text - len, " %s", unit);
    return label;
}

struct label format_gain(double gain)
{
    struct label label = {"-"};
    double percent = 100 * gain;
    if (fabs(percent) < 0.005)
        return (struct label){"0%"};
    if (isfinite(gain))
        snprintf(label.text, sizeof label.text, "%+.*f%%",
                 fabs(percent) < 1 ? 2 : fabs(percent) < 100, percent);
    return label;
}

bool state_only_regains(const struct state *state)
{
    return state->gain == 0 && state->figure < state->base->figure;
}

struct label state_gain(const struct state *state)
{
    return state_only_regains(state) ? (struct label){"regains"} : format_gain(state->gain);
}
