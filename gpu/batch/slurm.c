#include "gpu/batch/slurm.h"

#include <unistd.h>

/* Releases `argv`. */
static bool run_tool(struct words *argv, struct buf *output, struct error *error)
{
    struct capture tool = capture_start(argv);
    return capture_finish(&tool, output) ||
           error_set(error, "Slurm: %.*s", STR_ARG(str_trim(buf_str(output))));
}

/* Slurm refuses some requests together, so ours are left out where the user makes one. */
static bool mentions(const json_t *arguments, const char *const *prefixes)
{
    for (size_t i = 0; i < json_array_size(arguments); i++)
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (str_starts_with(json_as_str(json_array_get(arguments, i)), *prefix))
                return true;
    return false;
}

static struct words sbatch_words(const struct cluster *cluster, const struct task_numbers *tasks)
{
    static const char *const gpus[] = {"--gres", "--gpus", "-G", "--tres-per-task", NULL};
    static const char *const cores[] = {"--cpus-per", "-c", "--tres-per-task", NULL};
    const json_t *arguments = json_object_get(cluster->manifest, "sbatch_arguments");
    struct words argv = {0};
    struct buf array = {0};
    words_split(&argv,
                "sbatch --parsable --job-name=warpback --output=logs/%a.txt --open-mode=append");
    words_addf(&argv, "--chdir=%s", cluster->folder);
    if (!job_is_for_cpu(cluster->manifest)) {
        if (!json_get_flag(cluster->manifest, "compile_only") && !mentions(arguments, gpus))
            words_add(&argv, "--gres=gpu:1");
        if (!mentions(arguments, cores))
            words_add(&argv, "--cpus-per-task=4");
    }
    task_numbers_write(&array, tasks);
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        struct str word = json_as_str(json_array_get(arguments, i));
        if (str_consume(&word, "--array=%"))
            buf_printf(&array, "%%%.*s", STR_ARG(word));
        else
            words_addf(&argv, "%.*s", STR_ARG(word));
    }
    words_addf(&argv, "--array=%s", buf_cstr(&array));
    words_addf(&argv, "%s/task.sh", cluster->folder);
    buf_release(&array);
    return argv;
}

/* A site's warnings may come before the line with the id. */
static long id_in(struct str output)
{
    long id = 0;
    for (struct str line; str_next_line(&output, &line);) {
        char *end;
        long number = strtol(line.data, &end, 10);
        if (number > 0 && (*end == '\n' || *end == ';' || !*end))
            id = number;
    }
    return id;
}

long slurm_submit(struct cluster *cluster, const struct task_numbers *tasks,
                  const char *const *arguments, size_t argument_count, struct error *error)
{
    json_t *manifest = cluster->manifest;
    if (argument_count)
        json_object_set_new(manifest, "sbatch_arguments", json_array());
    for (size_t i = 0; i < argument_count; i++)
        json_array_append_new(json_object_get(manifest, "sbatch_arguments"),
                              json_of_string(arguments[i]));
    struct words argv = sbatch_words(cluster, tasks);
    struct buf output = {0};
    bool ok = run_tool(&argv, &output, error);
    long id = id_in(buf_str(&output)); /* with --wait, a failed task is sbatch's failure too */
    if (ok && !id)
        error_set(error, "sbatch named no job: %.*s", STR_ARG(str_trim(buf_str(&output))));
    buf_release(&output);
    if (!id)
        return 0;
    if (!json_is_array(json_object_get(manifest, "slurm_jobs")))
        json_object_set_new(manifest, "slurm_jobs", json_array());
    json_array_append_new(json_object_get(manifest, "slurm_jobs"), json_integer(id));
    return cluster_save_manifest(cluster, error) ? id : 0;
}

static bool is_queued(const struct cluster *cluster, size_t task, struct str queue)
{
    const json_t *ids = json_object_get(cluster->manifest, "slurm_jobs");
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(ids); i++) {
        char *entry = xasprintf("[%lld_%zu]", json_integer_value(json_array_get(ids, i)), task);
        found = str_contains(queue, entry);
        free(entry);
    }
    return found;
}

bool slurm_take_queued(const struct cluster *cluster, struct task_numbers *tasks,
                       struct task_numbers *queued, struct error *error)
{
    if (!tasks->len || !json_array_size(json_object_get(cluster->manifest, "slurm_jobs")))
        return true;
    struct words argv = {0};
    struct buf queue = {0};
    /* By user: asked for a job that it has forgotten, squeue fails. */
    words_split(&argv, "squeue --noheader --all --array --format=[%F_%K]");
    words_addf(&argv, "--user=%u", getuid());
    bool ok = run_tool(&argv, &queue, error);
    size_t kept = 0;
    VEC_EACH (task, tasks) {
        if (ok && is_queued(cluster, *task, buf_str(&queue)))
            VEC_PUSH(queued, *task);
        else
            tasks->items[kept++] = *task;
    }
    tasks->len = kept;
    buf_release(&queue);
    return ok;
}
