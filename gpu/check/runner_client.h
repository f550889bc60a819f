/* A session in which a task's models run: serves its builds, and says whose fault a failure is. */
#ifndef GPU_CHECK_RUNNER_CLIENT_H
#define GPU_CHECK_RUNNER_CLIENT_H

#include "gpu/check/evaluation.h"
#include "gpu/sandbox/session.h"

/* The models that a runner can hold. */
#define REFERENCE "reference"
#define CANDIDATE "candidate"
#define RIVAL "rival"

struct runner {
    struct evaluation *evaluation;
    struct session *session;
    struct worker *traced_worker; /* set before runner_open to run under compute-sanitizer */
    bool is_main; /* set before runner_open: its builds and output are the result's */

    /* Why the last request failed. */
    enum verdict verdict;
    struct error reason;
    struct buf details; /* the compiler's log, or a traceback */

    bool in_reference, loading;
    bool awaits_queued_work;  /* a trial's call has returned, and the GPU has not finished */
    double queued_at;         /* moved on while others use the GPU */
    bool holds_little;        /* of the GPU's memory, during the build in hand */
    bool has_mailbox;         /* see gpu/check/compare.h */
    struct error inputs;      /* the dtypes and shapes last drawn */
    struct error build_error; /* the compiler's, which the candidate may have swallowed */
    struct error build_trouble;
};

/* Starts it and loads the reference. Close it also after a failure. */
bool runner_open(struct runner *runner, struct evaluation *evaluation);
void runner_close(struct runner *runner);

/* Runs the source of CANDIDATE or RIVAL, which makes its builds. */
bool runner_load(struct runner *runner, const char *model);
bool runner_construct(struct runner *runner, const char *model);

/* Every request that times a model needs this first. */
bool runner_draw_timed_inputs(struct runner *runner);

/* Takes over `request`. The answer is new, or NULL with the runner's verdict and reason set. */
json_t *runner_ask(struct runner *runner, json_t *request);
/* The same, for a request that went out with session_send. */
json_t *runner_await(struct runner *runner);
/* Whether there is an answer, which it releases. */
bool succeeded(json_t *answer);

/* Makes the runner's failure the result's verdict. */
void runner_conclude(struct runner *runner);

#endif
