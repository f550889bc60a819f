/* Makes a run of each SOL-ExecBench or FlashInfer solution, with its task and its traces. */
#ifndef IMPORT_TASKS_JOIN_H
#define IMPORT_TASKS_JOIN_H

#include "core/store/store.h"
#include "import/tasks/parts.h"

struct join_request {
    struct store *store; /* whose solutions may gain a task or traces too, or NULL */
    bool (*add_run)(void *context,
                    struct run *run); /* takes a finished run; false stops the join */
    void (*report)(void *context, const char *message);
    void *context;
};

/* A solution on disk also brings the files that its layout keeps near it. */
void join_parts(struct part_files *files, const struct join_request *request);

#endif
