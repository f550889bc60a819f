/* Each harness's rules for judging and timing a kernel, by date. */
#ifndef GPU_RULES_H
#define GPU_RULES_H

#include "core/model/result.h"

/* What the user's flags replace. NAN and NULL leave a rule alone. */
struct overrides {
    double atol, rtol, seed, trials;
    const char *precision;
};

/*
 * The rules of the named profile, or else of the run's own, with what the log states and then
 * `overrides` put in. Either may be NULL. False for an unknown name. The strings are static.
 */
bool rules_for_run(struct rules *rules, const struct run *run, const char *profile_name,
                   const struct overrides *overrides, struct error *error);

#endif
