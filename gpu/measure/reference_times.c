#include "gpu/measure/reference_times.h"

#include <math.h>

#include "core/system/thread.h"

/* A GPU's clocks drift with its heat, and the browser may stay open for days. */
enum { GOOD_FOR_S = 1800 };

void reference_times_release(struct reference_times *times)
{
    pthread_mutex_destroy(&times->lock);
    map_release(&times->places);
    VEC_RELEASE(&times->entries);
}

struct reference_time reference_times_get(struct reference_times *times, struct hash key)
{
    pthread_mutex_lock(&times->lock);
    int64_t place = map_get(&times->places, str_of(hash_hex(key).text));
    struct reference_time known =
        place < 0 ? (struct reference_time){0} : times->entries.items[place];
    pthread_mutex_unlock(&times->lock);
    if (!known.is_slow || seconds_now() - known.at >= GOOD_FOR_S)
        known.time_us = NAN;
    return known;
}

void reference_times_put(struct reference_times *times, struct hash key, double time_us)
{
    pthread_mutex_lock(&times->lock);
    map_put(&times->places, str_of(hash_hex(key).text), (int64_t)times->entries.len);
    VEC_PUSH(&times->entries, (struct reference_time){true, time_us, seconds_now()});
    pthread_mutex_unlock(&times->lock);
}
