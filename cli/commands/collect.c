/* warpback collect: takes in a cluster's results, and finds the job files that are missing. */
#include <stdio.h>

#include "cli/output/output.h"
#include "cli/replay/batch.h"
#include "cli/replay/batch_output.h"
#include "gpu/batch/slurm.h"

struct collection {
    struct cluster cluster;
    struct tally tally;
    struct counts missing, queued;
    size_t unreadable;
};

static void collect_file(struct collection *collection, struct store *store, size_t number,
                         struct counts *if_unfinished)
{
    struct error error;
    size_t lacking;
    if (!cluster_collect(&collection->cluster, number, store, &collection->tally, &lacking,
                         &error)) {
        complain("task %zu: %s", number, error.message);
        collection->unreadable++;
    } else if (lacking) {
        VEC_PUSH(if_unfinished, number);
    }
}

/* The queue is read first: a job file that ends in between is then not taken for missing. */
static bool collect_files(struct collection *collection, struct store *store)
{
    struct counts ended = {0}, queued = {0};
    struct error error;
    for (int64_t number = 1; number <= collection->cluster.files; number++)
        VEC_PUSH(&ended, number);
    bool knows_queue = slurm_take_queued(&collection->cluster, &ended, &queued, &error);
    VEC_EACH (number, &ended)
        collect_file(collection, store, *number, &collection->missing);
    VEC_EACH (number, &queued)
        collect_file(collection, store, *number, &collection->queued);
    if (!knows_queue && collection->missing.len)
        complain("cannot tell which tasks are still queued: %s", error.message);
    VEC_RELEASE(&ended);
    VEC_RELEASE(&queued);
    return knows_queue;
}

static void print_numbers(const char *label, const struct counts *files)
{
    struct buf numbers = {0};
    counts_write_ranges(&numbers, files);
    if (files->len)
        printf("%s: %s\n", label, buf_cstr(&numbers));
    buf_release(&numbers);
}

static void print_json(const struct collection *collection)
{
    json_t *record = json_object();
    json_put_count(record, "tasks", collection->cluster.files);
    json_put_count(record, "added", (int64_t)collection->tally.merges[MERGE_ADDED]);
    json_put_count(record, "known", (int64_t)collection->tally.merges[MERGE_KNOWN]);
    json_put_count(record, "left_out", (int64_t)collection->tally.merges[MERGE_NO_VERSION]);
    json_object_set_new(record, "queued", codec_write(&counts_codec, &collection->queued));
    json_object_set_new(record, "missing", codec_write(&counts_codec, &collection->missing));
    print_json_line(record);
}

static enum exit_status collect_and_tell(struct invocation *invocation,
                                         struct collection *collection)
{
    bool knows_queue = collect_files(collection, invocation->store);
    tally_print(&collection->tally);
    if (flag_given(invocation, "json")) {
        print_json(collection);
    } else {
        print_numbers("queued", &collection->queued);
        print_numbers("missing", &collection->missing);
    }
    if (collection->missing.len && !flag_given(invocation, "resubmit"))
        complain("--resubmit hands the missing tasks to Slurm; '%s/task.sh N' runs one anywhere",
                 collection->cluster.folder);
    else if (collection->missing.len &&
             (!knows_queue ||
              submit_files(invocation, &collection->cluster, &collection->missing) != EXIT_OK))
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
