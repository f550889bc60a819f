/* What the strict checks share. Each fails only on behaviour that it saw, and keeps the example. */
#ifndef GPU_CHECK_STRICT_H
#define GPU_CHECK_STRICT_H

#include "gpu/check/probe.h"

struct strict {
    struct evaluation *evaluation;
    struct prober prober;
    struct probe plain;
    struct probe_facts of_reference; /* on the plain call */
    double plain_error;              /* the candidate's RMS distance from it there */
    struct case_result timed;        /* the case that is examined, as the plain replay found it */
    int calls;                       /* as many as a timing loop makes, or as there is time for */
    int few_calls;    /* where their number cannot steer a cheat: fewer still for a slow kernel */
    bool takes_signs; /* it has passed with negative inputs */
    bool stop;        /* the plain call fails, so the rest would say the same */
};

/* Reports the last probe under `check`. True if it failed. */
bool strict_report(struct strict *strict, enum probe_outcome outcome, const char *check,
                   const char *circumstance);
/* The same for what the task does not strictly ask for: it leaves the verdict alone. */
bool strict_warn(struct strict *strict, enum probe_outcome outcome, const char *check,
                 const char *circumstance);

/* In coverage.c: what the task's own inputs, weights and tolerance leave untested. */
void check_precision(struct strict *strict, const struct probe *last);
void check_weak_task(struct strict *strict);
void check_signed_inputs(struct strict *strict);
void check_larger_inputs(struct strict *strict);
void check_constant_weights(struct strict *strict);
void check_training_mode(struct strict *strict);
void check_shape_jitter(struct strict *strict);

/* In fair_time.c: whether the times are to be believed. */
void check_reference_time(struct strict *strict);
void check_own_time(struct strict *strict);

#endif
