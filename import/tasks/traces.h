/* What a solution's traces say of it: a verdict, a time, and figures for each workload. */
#ifndef IMPORT_TASKS_TRACES_H
#define IMPORT_TASKS_TRACES_H

#include "import/tasks/parts.h"

/* Appends the traces that traces_judge has left in a run's metrics. They borrow from the run. */
void traces_recall(struct traces *traces, const struct run *run);

/*
 * The newest trace of each workload counts, and the first that fails, in the order of the run's
 * task, gives the verdict. A time needs a pass of every workload, on one GPU.
 */
void traces_judge(struct run *run, const struct traces *traces);

#endif
