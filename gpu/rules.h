/* Each harness's rules for judging and timing a kernel, by date. */
#ifndef GPU_RULES_H
#define GPU_RULES_H

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/model/model.h"

struct profile {
    const char *name;
    const char *harness; /* as runs name it */
    const char *since;   /* the first day that it applies to; NULL: always */
    const char *guessed; /* the fields that no source confirms, between spaces */
    int trials;
    double tolerance;    /* atol and rtol at fp32; 16-bit precisions have 1e-2 */
    bool cast_inputs;    /* every tensor is cast to the precision, integers too */
    bool same_dtype;     /* an output of another dtype fails */
    bool jitter;         /* popcorn_pri varies the sizes */
    bool reseed_forward; /* the generator is seeded again before each forward */
    bool clone_inputs;   /* each side gets its own copy */
    bool candidate_first;
    bool eval_mode;      /* checked in evaluation mode; timed as constructed, like the others */
    bool shared_globals; /* the candidate sees the reference's names */
    int warmups, timed_trials;
    bool flush; /* L2 is flushed before each timed call */
    bool clone_when_timed;
};

/* Within one harness, newest first. */
extern const struct profile profiles[];
extern const size_t profile_count;

/*
 * The rules for a run, as a new object: the profile `name`, or else the run's own, with what the
 * log states and then `overrides` put in. Either may be NULL. NULL for an unknown name.
 */
json_t *profile_rules(const struct run *run, const char *name, const json_t *overrides,
                      struct error *error);

#endif
