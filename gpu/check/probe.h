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
    struct kept_outputs reference, candidate, exact; /* the last is the reference in float64 */

    /* Of the last probe. */
    struct failure failure; /* why it failed, or was skipped */
    struct mismatch *counterexample;
    double largest_error; /* relative to the output's RMS */
};

void prober_init(struct prober *prober, struct evaluation *evaluation);
void prober_release(struct prober *prober);
/* Starts the candidate's runner and loads it, unless that is open. */
bool prober_open_candidate(struct prober *prober);
/* Takes over the failure of one of its runners, and closes that. */
enum probe_outcome prober_give_up(struct prober *prober, struct runner *runner);

enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe);
/* Judges the outputs of the last probe_compare again, by another tolerance. */
enum probe_outcome probe_judge(struct prober *prober, const struct probe *probe,
                               struct tolerance tolerance);
/* The largest errors of those outputs against float64, relative to their RMS. */
bool probe_errors(struct prober *prober, const struct probe *probe, double *of_reference,
                  double *of_candidate);

/* For a call whose fault is not in its output. */
struct mismatch *counterexample_of(struct evaluation *evaluation, int64_t seed, const char *inputs);
/* Whether the convention allows it. */
bool check_applies(const struct evaluation *evaluation, enum strict_check check);
struct tolerance harness_tolerance(const struct evaluation *evaluation);

#endif
