#include "gpu/measure/reference_times.h"

#include <math.h>

#include "core/system/process.h"
#include "core/system/thread.h"

/* A GPU's clocks drift with its heat, and the browser may stay open for days. */
enum { GOOD_FOR_S = 1800 };

void reference_times_init(struct reference_times *times)
{
    pthread_mutex_init(&times->lock, NULL);
    times->entries = json_object();
}

void reference_times_release(struct reference_times *times)
{
    pthread_mutex_destroy(&times->lock);
    json_decref(times->entries);
}

struct reference_time reference_times_get(struct reference_times *times, struct hash key)
{
    pthread_mutex_lock(&times->lock);
    const json_t *entry = json_object_get(times->entries, hash_hex(key).text);
    bool is_fresh = seconds_now() - json_get_number(entry, "at") < GOOD_FOR_S;
    struct reference_time known = {entry != NULL,
                                   is_fresh ? json_get_number(entry, "time_us") : NAN};
    pthread_mutex_unlock(&times->lock);
    return known;
}

void reference_times_put(struct reference_times *times, struct hash key, double time_us)
{
    pthread_mutex_lock(&times->lock);
    json_object_set_new(
        times->entries, hash_hex(key).text,
        json_pack("{so sf}", "time_us", json_of_number(time_us), "at", seconds_now()));
    pthread_mutex_unlock(&times->lock);
}
