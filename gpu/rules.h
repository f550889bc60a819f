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
 * `overrides` put in. Either may be NULL. False for a name that is unknown, or is that of another
 * convention's profile. The strings are static.
 */
bool rules_for_run(struct rules *rules, const struct run *run, enum convention convention,
                   const char *profile_name, const struct overrides *overrides,
                   struct error *error);

enum convention convention_of_rules(const struct rules *rules);
/* Whether they are those of a harness of KernelBench's kind, and not our own. */
bool rules_are_logged_kernelbench(const struct rules *rules);

#endif
