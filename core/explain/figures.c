#include "core/explain/figures.h"

#include "core/query/logged_figures.h"
#include "core/store/replays.h"

static double known_count(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

/* What the launches' own shapes say, where no counters were read. */
static struct counters figures_of_shapes(const struct launches *launches)
{
    struct counters *each = xcalloc(launches->len + 1, sizeof *each);
    struct counted_launch *counted = xcalloc(launches->len + 1, sizeof *counted);
    size_t count = 0;
    VEC_EACH (launch, launches) {
        if (!launch->grid || !launch->block || !(launch->calls > 0))
            continue;
        each[count] = counters_unknown();
        double *values = each[count].values;
        values[COUNTER_TIME] = launch->time_us / launch->calls;
        values[COUNTER_POSSIBLE] = launch->possible_occupancy_pct;
        values[COUNTER_BLOCKS] = counts_product(launch->grid);
        values[COUNTER_BLOCK_SIZE] = counts_product(launch->block);
        values[COUNTER_THREADS] = values[COUNTER_BLOCKS] * values[COUNTER_BLOCK_SIZE];
        values[COUNTER_REGISTERS] = known_count(launch->registers);
        values[COUNTER_SHARED] = known_count(launch->shared_bytes);
        counted[count] = (struct counted_launch){&each[count], launch->calls};
        count++;
    }
    struct counters merged = counters_merge(counted, count);
    free(counted);
    free(each);
    return merged;
}

static struct counters figures_of_replay(const struct replay_result *replay)
{
    struct counters figures = replay->counters   ? *replay->counters
                              : replay->launches ? figures_of_shapes(replay->launches)
                                                 : counters_unknown();
    figures.values[COUNTER_CALL_TIME] =
        replay->precise ? replay->precise->median_us : replay->time_us;
    figures.values[COUNTER_LAUNCHES] = known_count(replay->footprint.launch_count);
    figures.values[COUNTER_PEAK_BYTES] = known_count(replay->footprint.peak_bytes);
    figures.values[COUNTER_REF_LAUNCHES] = known_count(replay->ref_footprint.launch_count);
    figures.values[COUNTER_REF_PEAK_BYTES] = known_count(replay->ref_footprint.peak_bytes);
    return figures;
}

struct version_figures version_figures_of(const char *name, const struct logged *logged,
                                          const struct counters *figures,
                                          const struct replay_result *replay)
{
    struct version_figures version = {
        name,
        {figures ? *figures : counters_unknown(),
         replay ? figures_of_replay(replay) : counters_unknown()},
        logged->rounding_us,
        replay,
    };
    if (!str_is(str_of(logged->timer), "profiler")) /* which is the profiled time */
        version.of[FROM_LOG].values[COUNTER_CALL_TIME] = logged->time_us;
    return version;
}

struct version_figures stored_figures(struct store *store, const struct run *run,
                                      const struct kernel *kernel, const char *name,
                                      struct replay_result **replay)
{
    struct arena arena = {0};
    *replay = store_most_detailed_replay(store, run, kernel);
    struct version_figures version =
        version_figures_of(name, &kernel->logged, logged_figures(run, kernel, &arena), *replay);
    arena_release(&arena);
    return version;
}

struct label format_counter(enum counter counter, double value)
{
    if (!(value >= 0 && value < 0x1p62))
        return label_of("-");
    switch (counter_traits[counter].unit) {
    case UNIT_US:
        return format_time(value);
    case UNIT_BYTES:
        return format_bytes(llround(value));
    case UNIT_COUNT:
        return value < 1e5 ? format_count(llround(value)) : format_short_count(llround(value));
    case UNIT_MIB:
        return format_mebibytes(value);
    case UNIT_PERCENT:
        return label_of("%.*f%%", value >= 0.05 && value < 9.95, value);
    case UNIT_GBS:
        return label_of("%.*f GB/s", value < 99.95, value);
    case UNIT_NUMBER:
        break;
    }
    return label_of("%.*f", value < 9.995 ? 2 : 1, value);
}

struct label format_counter_of(const struct version_figures *version, enum figure_origin origin,
                               enum counter counter)
{
    double value = version->of[origin].values[counter];
    return origin == FROM_LOG && counter == COUNTER_CALL_TIME
               ? format_logged_time(value, version->logged_rounding_us)
               : format_counter(counter, value);
}

struct label counter_label(enum counter counter)
{
    return label_of("%s%s", counter_is_stall(counter) ? "wait: " : "",
                    counter_traits[counter].label);
}

size_t rank_stalls(const double weights[COUNTER_COUNT], enum counter stalls[COUNTER_COUNT])
{
    size_t count = 0;
    for (int stall = FIRST_STALL; stall < END_OF_STALLS; stall++) {
        if (!(weights[stall] > 0))
            continue;
        size_t at = count++;
        for (; at && weights[stalls[at - 1]] < weights[stall]; at--)
            stalls[at] = stalls[at - 1];
        stalls[at] = stall;
    }
    return count;
}
