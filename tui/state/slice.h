/* A share of time for a long job, short enough that a key never waits for it noticeably. */
#ifndef TUI_STATE_SLICE_H
#define TUI_STATE_SLICE_H

#include <stdbool.h>
#include <time.h>

struct slice {
    double end_s;
};

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline struct slice slice_start(void)
{
    return (struct slice){seconds_now() + 0.005};
}

static inline bool slice_is_over(struct slice slice)
{
    return seconds_now() > slice.end_s;
}

#endif
