#include "core/model/counters.h"

#include <math.h>

enum { STALL_FLOOR = 4 };

/* clang-format off */
const struct counter_traits counter_traits[COUNTER_COUNT] = {
#define X(name, field, label, unit, merge, floor) \
    [COUNTER_##name] = {field, label, UNIT_##unit, COMBINE_##merge, floor},
    PLAIN_COUNTERS(X) CALL_FIGURES(X)
#undef X
#define X(name, field, label) \
    [STALL_##name] = {field, label, UNIT_NUMBER, COMBINE_BY_INSTRUCTION, STALL_FLOOR},
    STALLS(X)
#undef X
};

#define RECORD hot_line
static const struct codec hot_line_codec =
    RECORD_CODEC(FIELDS_OF(place, &source_place_codec), FIELD(share));
#undef RECORD

#define RECORD counters
#define FIGURE(field, counter, is_optional) \
    {field, offsetof(struct RECORD, values[counter]), &number_codec, is_optional},
#define PLAIN(name, field, label, unit, merge, floor) FIGURE(field, COUNTER_##name, false)
#define STALL(name, field, label) FIGURE(field, STALL_##name, false)
#define PLAIN_IF_KNOWN(name, field, label, unit, merge, floor) FIGURE(field, COUNTER_##name, true)
#define STALL_IF_KNOWN(name, field, label) FIGURE(field, STALL_##name, true)
static const struct codec stalls_codec = RECORD_CODEC(STALLS(STALL));
const struct codec counters_codec = RECORD_CODEC(
    PLAIN_COUNTERS(PLAIN) CALL_FIGURES(PLAIN_IF_KNOWN) FIELD_NAMED("stalls", values, &stalls_codec),
    FIELD(peak_gflops), FIELD(peak_gbs), FIELD_AS(hot_lines, LIST_OF(&hot_line_codec)));
const struct codec known_figures_codec = RECORD_CODEC(
    PLAIN_COUNTERS(PLAIN_IF_KNOWN) STALLS(STALL_IF_KNOWN) CALL_FIGURES(PLAIN_IF_KNOWN));
#undef RECORD
/* clang-format on */

struct counters counters_unknown(void)
{
    struct counters counters = {.peak_gflops = NAN, .peak_gbs = NAN};
    for (int i = 0; i < COUNTER_COUNT; i++)
        counters.values[i] = NAN;
    return counters;
}

static double total_of(const struct counted_launch *launch, enum counter counter)
{
    return launch->times * launch->counters->values[counter];
}

/* Launches that lack the figure are left out of it. */
static double merge_one(const struct counted_launch *launches, size_t count, enum counter counter)
{
    enum combining merge = counter_traits[counter].merge;
    enum counter by = merge == COMBINE_BY_INSTRUCTION ? COUNTER_INSTRUCTIONS : COUNTER_TIME;
    double sum = 0, weights = 0;
    for (const struct counted_launch *launch = launches; launch < launches + count; launch++) {
        double weight = merge == COMBINE_SUM ? launch->times : total_of(launch, by);
        double weighted = weight * launch->counters->values[counter];
        sum += isnan(weighted) ? 0 : weighted;
        weights += isnan(weighted) ? 0 : weight;
    }
    return !(weights > 0) ? NAN : merge == COMBINE_SUM ? sum : sum / weights;
}

struct counters counters_merge(const struct counted_launch *launches, size_t count)
{
    struct counters merged = counters_unknown();
    const struct counted_launch *longest = launches;
    for (const struct counted_launch *launch = launches; launch < launches + count; launch++) {
        if (total_of(launch, COUNTER_TIME) > total_of(longest, COUNTER_TIME))
            longest = launch;
        merged.peak_gflops = fmax(merged.peak_gflops, launch->counters->peak_gflops);
        merged.peak_gbs = fmax(merged.peak_gbs, launch->counters->peak_gbs);
    }
    for (int i = 0; count && i < END_OF_STALLS; i++)
        merged.values[i] = counter_traits[i].merge == COMBINE_LONGEST
                               ? longest->counters->values[i]
                               : merge_one(launches, count, i);
    return merged;
}
