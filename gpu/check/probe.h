/* One strict comparison: the reference and the candidate each run in a process of their own. */
#ifndef GPU_CHECK_PROBE_H
#define GPU_CHECK_PROBE_H

#include "gpu/check/compare.h"

/* How the call that counts is made. All zero is a plain call with true dtypes and nominal sizes. */
struct probe {
    int64_t seed;
    bool jitter, signed_inputs;
    int earlier_calls;   /* on other values */
    bool same_addresses; /* as those calls had */
    int poison;          /* the byte that free memory is filled with, or 0 */
    bool at_return; /* inputs arrive late on the stream, and the output is read there at once */
    int repeats;    /* further calls; the output furthest from the first is judged */
};

enum probe_outcome {
    PROBE_PASSED,
    PROBE_ROUNDING, /* outside the harness's tolerance, but by no more than rounding explains */
    PROBE_SKIPPED,  /* the reference fails it too, or it could not be run */
    PROBE_FAILED,
};

struct prober {
    struct evaluation *evaluation;
    struct runner reference_runner, candidate_runner;
    struct kept reference, candidate, exact; /* the last is the reference in float64 */

    /* Of the last probe. */
    enum verdict verdict;
    struct error detail;
    json_t *counterexample;
    double largest_error; /* relative to the output's RMS */
};

void prober_init(struct prober *prober, struct evaluation *evaluation);
void prober_release(struct prober *prober);

enum probe_outcome probe_compare(struct prober *prober, const struct probe *probe);
/* Judges the outputs of the last probe_compare again, by another tolerance. */
enum probe_outcome probe_judge(struct prober *prober, const struct probe *probe,
                               struct tolerance tolerance);
/* The largest errors of those outputs against float64, relative to their RMS. */
bool probe_errors(struct prober *prober, const struct probe *probe, double *of_reference,
                  double *of_candidate);

/* Runs one model and keeps its outputs under `kept->name`. */
bool probe_run(struct kept *kept, const char *model, const struct probe *probe, bool float64);
struct tolerance harness_tolerance(const struct evaluation *evaluation);

#endif
