/* warpback collect: takes in a cluster's results, and finds the tasks that are missing. */
#include <stdio.h>

#include "cli/replay/batch.h"
#include "cli/replay/batch_output.h"
#include "gpu/batch/slurm.h"

struct collection {
    struct cluster cluster;
    struct tally tally;
    struct task_numbers missing, queued;
    size_t unreadable;
};

static void collect_task(struct collection *collection, struct store *store, size_t task,
                         struct task_numbers *if_unfinished)
{
    struct error error;
    size_t lacking;
    if (!cluster_collect(&collection->cluster, task, store, &collection->tally, &lacking, &error)) {
        complain("task %zu: %s", task, error.message);
        collection->unreadable++;
    } else if (lacking) {
        VEC_PUSH(if_unfinished, task);
    }
}

/* The queue is read first: a task that ends in between is then not taken for a missing one. */
static bool collect_tasks(struct collection *collection, struct store *store)
{
    struct task_numbers ended = {0}, queued = {0};
    struct error error;
    for (size_t task = 1; task <= collection->cluster.tasks; task++)
        VEC_PUSH(&ended, task);
    bool knows_queue = slurm_take_queued(&collection->cluster, &ended, &queued, &error);
    VEC_EACH (task, &ended)
        collect_task(collection, store, *task, &collection->missing);
    VEC_EACH (task, &queued)
        collect_task(collection, store, *task, &collection->queued);
    if (!knows_queue && collection->missing.len)
        complain("cannot tell which tasks are still queued: %s", error.message);
    VEC_RELEASE(&ended);
    VEC_RELEASE(&queued);
    return knows_queue;
}

static void print_tasks(const char *label, const struct task_numbers *tasks)
{
    struct buf numbers = {0};
    task_numbers_write(&numbers, tasks);
    if (tasks->len)
        printf("%s: %s\n", label, buf_cstr(&numbers));
    buf_release(&numbers);
}

static json_t *json_of_tasks(const struct task_numbers *tasks)
{
    json_t *numbers = json_array();
    VEC_EACH (task, tasks)
        json_array_append_new(numbers, json_of_count((int64_t)*task));
    return numbers;
}

static void print_json(const struct collection *collection)
{
    struct buf line = {0};
    json_t *record = json_object();
    json_put_count(record, "tasks", (int64_t)collection->cluster.tasks);
    json_put_count(record, "added", (int64_t)collection->tally.merges[MERGE_ADDED]);
    json_put_count(record, "known", (int64_t)collection->tally.merges[MERGE_KNOWN]);
    json_put_count(record, "left_out", (int64_t)collection->tally.merges[MERGE_NO_VERSION]);
    json_object_set_new(record, "queued", json_of_tasks(&collection->queued));
    json_object_set_new(record, "missing", json_of_tasks(&collection->missing));
    json_append(&line, record);
    puts(line.data);
    json_decref(record);
    buf_release(&line);
}

static enum exit_status collect_and_tell(struct invocation *invocation,
                                         struct collection *collection)
{
    bool knows_queue = collect_tasks(collection, invocation->store);
    tally_print(&collection->tally);
    if (flag_given(invocation, "json")) {
        print_json(collection);
    } else {
        print_tasks("queued", &collection->queued);
        print_tasks("missing", &collection->missing);
    }
    if (collection->missing.len && !flag_given(invocation, "resubmit"))
        complain("--resubmit hands the missing tasks to Slurm; '%s/task.sh N' runs one anywhere",
                 collection->cluster.folder);
    else if (collection->missing.len &&
             (!knows_queue ||
              submit_tasks(invocation, &collection->cluster, &collection->missing) != EXIT_OK))
        return EXIT_TROUBLE;
    if (collection->unreadable)
        return EXIT_TROUBLE;
    return collection->missing.len || collection->queued.len ||
                   collection->tally.merges[MERGE_NO_VERSION]
               ? EXIT_NO
               : EXIT_OK;
}

static enum exit_status collect(struct invocation *invocation)
{
    size_t own = invocation->args_before_dashes;
    if (own > 1 || (invocation->args.len > own && !flag_given(invocation, "resubmit")))
        return complain("usage: warpback collect %s", invocation->command->arguments);
    struct collection collection = {0};
    struct error error;
    enum exit_status status = EXIT_TROUBLE;
    if (!cluster_open(&collection.cluster, own ? invocation->args.items[0] : CLUSTER_FOLDER,
                      &error))
        complain("%s", error.message);
    else if (invocation_store(invocation))
        status = collect_and_tell(invocation, &collection);
    VEC_RELEASE(&collection.missing);
    VEC_RELEASE(&collection.queued);
    cluster_release(&collection.cluster);
    return status;
}

static const struct flag flags[] = {
    {"resubmit", 0, NULL, "submit the missing tasks to Slurm again"},
    {"json", 0, NULL, "print the counts and the tasks as one JSON object"},
    {0},
};

const struct command collect_command = {
    .name = "collect",
    .arguments = "[DIR] [--resubmit [-- SBATCH_ARGS]]",
    .summary = "take in the results of a batch that ran on a cluster",
    .details =
        "DIR is the folder of job files (default: " CLUSTER_FOLDER "). It is safe to repeat.\n"
        "A task is missing if it lacks results and Slurm no longer has it. Resubmitted, it\n"
        "goes on where it stopped, with the earlier SBATCH_ARGS unless you give new ones.\n"
        "Exit status: 0 every result is in, 1 some are not.",
    .examples = "warpback collect\n"
                "warpback collect --resubmit -- --partition=gpu --time=2:00:00",
    .flags = {flags},
    .max_args = ANY_NUMBER,
    .run = collect,
};
