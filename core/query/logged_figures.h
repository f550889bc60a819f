/* What a log's own profiles say of a version, in the terms of a replay's counters. */
#ifndef CORE_QUERY_LOGGED_FIGURES_H
#define CORE_QUERY_LOGGED_FIGURES_H

#include "core/model/counters.h"
#include "core/model/model.h"

/* Of each figure, the last that the log gives. NULL if it gives none; else in the arena. */
const struct counters *logged_figures(const struct run *run, const struct kernel *kernel,
                                      struct arena *arena);

/* Whether they are a profile, and not merely a few figures in a longer answer. */
bool metrics_are_a_profile(const struct metrics *metrics);

#endif
