/* The supervisor's side of a runner: serves its builds, and says whose fault a failure is. */
#ifndef GPU_CHECK_RUNNER_CLIENT_H
#define GPU_CHECK_RUNNER_CLIENT_H

#include "gpu/check/evaluation.h"
#include "gpu/sandbox/session.h"

struct runner {
    struct evaluation *evaluation;
    struct session *session;
    struct worker *traced_worker;   /* set before runner_open to run under compute-sanitizer */
    const struct strings *profiler; /* likewise: Nsight Compute's command, to run under that */
    bool is_main;  /* set before runner_open: its builds and output are the result's */
    bool is_judge; /* likewise: it shares no folder with a candidate */

    struct failure failure; /* of the last request */
    struct buf details;     /* the compiler's log, or a traceback */

    size_t case_index;
    bool has_candidate, has_rival, has_raised;
    bool is_spoiled; /* a request has failed in a way that may have left its context dead */
    bool in_reference;
    bool awaits_queued_work;      /* a trial's call has returned, and the GPU has not finished */
    double queued_at;             /* moved on while others use the GPU */
    bool holds_little;            /* of the GPU's memory, while it waits for a build */
    bool has_mailbox;             /* shared with another runner; see gpu/check/compare.h */
    const char *inputs;           /* the dtypes and shapes last drawn */
    struct error build_error;     /* the compiler's, which the candidate may have swallowed */
    struct failure build_trouble; /* why a build could not be judged */
};

/* Starts its process, for runner_open. */
bool runner_start(struct runner *runner, struct evaluation *evaluation);
void runner_close(struct runner *runner);

/*
 * Waits for the answer to a request. With a codec it reads the answer's `member`, or for NULL all
 * of it, into `value`. False, with the runner's failure set and `value` untouched, if there is
 * none.
 */
bool runner_await(struct runner *runner, const char *member, const struct codec *codec,
                  void *value);

#endif
