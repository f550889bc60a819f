/* All the figures that there are of one version, logged and replayed. */
#ifndef CORE_EXPLAIN_FIGURES_H
#define CORE_EXPLAIN_FIGURES_H

#include "core/base/units.h"
#include "core/model/result.h"
#include "core/store/store.h"

enum figure_origin { FROM_LOG, FROM_REPLAY, FIGURE_ORIGIN_COUNT };

/* Borrows the name and the replay. */
struct version_figures {
    const char *name;
    struct counters of[FIGURE_ORIGIN_COUNT]; /* of a whole call */
    double logged_rounding_us;
    const struct replay_result *replay; /* or NULL */
};

/* `figures` and `replay` may be NULL. */
struct version_figures version_figures_of(const char *name, const struct logged *logged,
                                          const struct counters *figures,
                                          const struct replay_result *replay);

/* Of a version of a loaded run, with its most detailed replay, which the caller frees. */
struct version_figures stored_figures(struct store *store, const struct run *run,
                                      const struct kernel *kernel, const char *name,
                                      struct replay_result **replay);

/* With its unit; "-" if it is unknown. */
struct label format_counter(enum counter counter, double value);
/* The same, but a logged time that is coarse shows that. */
struct label format_counter_of(const struct version_figures *version, enum figure_origin origin,
                               enum counter counter);
/* A stall's label starts with "wait:". */
struct label counter_label(enum counter counter);

/* Sorts `stalls` so that those of which `weights` has most come first. Gives how many are above 0.
 */
size_t rank_stalls(const double weights[COUNTER_COUNT], enum counter stalls[COUNTER_COUNT]);

#endif
