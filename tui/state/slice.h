/* A share of time for long work, short enough that a key never waits for it noticeably. */
#ifndef TUI_STATE_SLICE_H
#define TUI_STATE_SLICE_H

#include <stdbool.h>

#include "core/system/thread.h"

struct slice {
    double end_s;
};

static inline struct slice slice_start(void)
{
    return (struct slice){seconds_now() + 0.005};
}

static inline bool slice_is_over(struct slice slice)
{
    return seconds_now() > slice.end_s;
}

#endif
