#include "gpu/batch/slurm.h"

#include <unistd.h>

#include "core/system/process.h"

/* Releases `argv`. */
static bool run_tool(struct words *argv, struct buf *output, struct error *error)
{
    struct capture tool = capture_start(argv);
    return capture_finish(&tool, output) ||
           error_set(error, "Slurm: %.*s", STR_ARG(str_trim(buf_str(output))));
}

/* Slurm refuses some requests together, so ours are left out where the user makes one. */
static bool mentions(const struct strings *arguments, const char *const *prefixes)
{
    VEC_EACH (argument, arguments)
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (str_starts_with(str_of(*argument), *prefix))
                return true;
    return false;
}

static struct words sbatch_words(const struct cluster *cluster, const struct counts *files)
{
    static const char *const gpus[] = {"--gres", "--gpus", "-G", "--tres-per-task", NULL};
    static const char *const cores[] = {"--cpus-per", "-c", "--tres-per-task", NULL};
    const struct strings *arguments = &cluster->sbatch_arguments;
    struct words argv = {0};
    struct buf array = {0};
    words_split(&argv,
                "sbatch --parsable --job-name=warpback --output=logs/%a.txt --open-mode=append");
    words_addf(&argv, "--chdir=%s", cluster->folder);
    if (!device_is_cpu(cluster->device)) {
        if (!cluster->compile_only && !mentions(arguments, gpus))
            words_add(&argv, "--gres=gpu:1");
        if (!mentions(arguments, cores))
            words_add(&argv, "--cpus-per-task=4");
    }
    counts_write_ranges(&array, files);
    VEC_EACH (argument, arguments) {
        struct str word = str_of(*argument);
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

long slurm_submit(struct cluster *cluster, const struct counts *files, const char *const *arguments,
                  size_t argument_count, struct error *error)
{
    if (argument_count)
        cluster->sbatch_arguments.len = 0;
    for (size_t i = 0; i < argument_count; i++)
        ARENA_PUSH(&cluster->arena, &cluster->sbatch_arguments, arguments[i]);
    struct words argv = sbatch_words(cluster, files);
    struct buf output = {0};
    bool ok = run_tool(&argv, &output, error);
    long id = id_in(buf_str(&output)); /* with --wait, a failed job is sbatch's failure too */
    if (ok && !id)
        error_set(error, "sbatch named no job: %.*s", STR_ARG(str_trim(buf_str(&output))));
    buf_release(&output);
    if (!id)
        return 0;
    ARENA_PUSH(&cluster->arena, &cluster->slurm_jobs, id);
    return cluster_save_manifest(cluster, error) ? id : 0;
}

static bool is_queued(const struct cluster *cluster, size_t number, struct str queue)
{

    bool found = false;
    for (size_t i = 0; !found && i < cluster->slurm_jobs.len; i++) {
        char *entry = xasprintf("[%lld_%zu]", (long long)cluster->slurm_jobs.items[i], number);
        found = str_contains(queue, entry);
        free(entry);
    }
    return found;
}

bool slurm_take_queued(const struct cluster *cluster, struct counts *files, struct counts *queued,
                       struct error *error)
{
    if (!files->len || !cluster->slurm_jobs.len)
        return true;
    struct words argv = {0};
    struct buf queue = {0};
    /* By user: asked for a job that it has forgotten, squeue fails. */
    words_split(&argv, "squeue --noheader --all --array --format=[%F_%K]");
    words_addf(&argv, "--user=%u", getuid());
    bool ok = run_tool(&argv, &queue, error);
    size_t kept = 0;
    VEC_EACH (number, files) {
        if (ok && is_queued(cluster, *number, buf_str(&queue)))
            VEC_PUSH(queued, *number);
        else
            files->items[kept++] = *number;
    }
    files->len = kept;
    buf_release(&queue);
    return ok;
}
