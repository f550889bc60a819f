/* One strict comparison: the reference and the candidate each run in a process of their own. */
#ifndef GPU_CHECK_PROBE_H
#define GPU_CHECK_PROBE_H

#include "gpu/check/compare.h"

enum probe_outcome {
    PROBE_PASSED,
    PROBE_ROUNDING, /* outside the harness's tolerance, but by no more than rounding explains */
    PROBE_SKIPPED,  /* the reference fails it too, or it could not be run */
    PROBE_FAILED,
};

struct prober {
    struct evaluation *evaluation;
    struct runner reference_runner, candidate_runner;
    struct kept_outputs reference, candidate;
    struct kept_outputs exact;   /* the reference in float64 */
    bool no_tf32;                /* for the reference, as the candidate is closer to it so */
    bool reference_is_steady;    /* another process has given the same output */
    bool reference_is_stateless; /* repeated calls have given the same bytes */
    bool sets_l2_aside;          /* the candidate has changed how much of L2 may persist */

    /* Of the last probe. */
    struct failure failure; /* why it failed, or was skipped */
    struct mismatch *counterexample;
    struct difference difference;
};

void prober_init(struct prober *prober, struct evaluation *evaluation);
void prober_release(struct prober *prober);
/* These start the runner, unless it is open. The candidate's is also loaded. */
bool prober_open_reference(struct prober *prober);
bool prober_open_candidate(struct prober *prober);
/* Takes over the failure of one of its runners, and closes that. */
enum probe_outcome prober_give_up(struct prober *prober, struct runner *runner);

/* Runs both. PROBE_FAILED only if the candidate fails to give an output, or the task's check. */
enum probe_outcome probe_run(struct prober *prober, const struct probe *probe);
/* The same, and then judges the outputs by the harness's tolerance. */
enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe);
/* Judges the outputs of the last probe_compare again, by another tolerance. */
enum probe_outcome probe_judge(struct prober *prober, const struct probe *probe,
                               struct tolerance tolerance);
/* The errors of those outputs against float64. */
bool probe_errors(struct prober *prober, const struct probe *probe, struct difference *of_reference,
                  struct difference *of_candidate);
/* Runs the reference once more, and compares that output with `other`, which is one of those. */
bool probe_reference_again(struct prober *prober, struct probe probe, struct tolerance tolerance,
                           const struct kept_outputs *other, struct difference *difference);

/* For a call whose fault is not in its output. */
struct mismatch *counterexample_of(struct evaluation *evaluation, int64_t seed, const char *inputs);
/* Whether the convention allows it. */
bool check_applies(const struct evaluation *evaluation, enum strict_check check);
struct tolerance harness_tolerance(const struct evaluation *evaluation);

#endif
