/*
 * The times of slow references, shared among the kernels of one command. Only a time from a process
 * that has not yet run a candidate is shared, since a candidate can slow its reference down.
 */
#ifndef GPU_MEASURE_REFERENCE_TIMES_H
#define GPU_MEASURE_REFERENCE_TIMES_H

#include <pthread.h>

#include "core/base/hash.h"
#include "core/base/map.h"
#include "core/base/memory.h"

struct reference_time {
    bool is_slow;   /* an earlier kernel spent long on timing it */
    double time_us; /* NAN until there is one to share */
    double at;
};

/* Empty when zeroed, but for its lock. */
struct reference_times {
    pthread_mutex_t lock;
    struct map places; /* a key to its newest entry */
    VEC(struct reference_time) entries;
};

void reference_times_release(struct reference_times *times);

/* `key` stands for the task, the rules and the device. Any thread may call these. */
struct reference_time reference_times_get(struct reference_times *times, struct hash key);
/* Marks it as slow. `time_us` may be NAN. */
void reference_times_put(struct reference_times *times, struct hash key, double time_us);

#endif
