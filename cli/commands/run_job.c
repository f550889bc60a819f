/* What a cluster's node runs: one job file in, one result file out. */
#include "cli/replay/batch.h"

static enum exit_status run(struct invocation *invocation)
{
    struct cluster cluster;
    struct output out = {0};
    struct error error;
    char *end;
    unsigned long number = strtoul(invocation->args.items[1], &end, 10);
    enum exit_status status = EXIT_TROUBLE;
    if (!cluster_open(&cluster, invocation->args.items[0], &error))
        complain("%s", error.message);
    else if (*end || number < 1 || number > (size_t)cluster.files)
        complain("the tasks go from 1 to %zu; there is no '%s'", (size_t)cluster.files,
                 invocation->args.items[1]);
    else if (output_init(&out, invocation))
        status = replay_files(invocation, &cluster, number, (size_t)cluster.files, &out);
    output_release(&out);
    cluster_release(&cluster);
    return status;
}

static const struct flag flags[] = {
    {"python", 0, "EXE", "the interpreter"},
    {0},
};

const struct command run_job_command = {
    .name = "run-job",
    .arguments = "DIR TASK",
    .summary = "run one task of a folder of job files",
    .flags = {flags},
    .min_args = 2,
    .max_args = 2,
    .hidden = true,
    .run = run,
};
