/* What a runner says of its task, once it has read it. gpu/runner/task.py is the other side. */
#ifndef GPU_CHECK_TASK_FACTS_H
#define GPU_CHECK_TASK_FACTS_H

#include "core/model/result.h"

struct case_facts {
    const char *name;
    bool is_timed;
    double atol, rtol; /* NAN where the task's own code checks */
    double share;      /* of an output's elements, that must be within them */
};

struct task_facts {
    struct counts seeds; /* of the trials */
    VEC(struct case_facts) cases;
    const char *timer;
    bool by_median; /* a case's time is its samples' median, not their mean */
    enum score score;
    bool times_reference;
};

#endif
