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

/* "ID" or "ID;CLUSTER". A site's warnings may come before that line. */
static long id_in(struct str output, struct str *site)
{
    long id = 0;
    for (struct str line; str_next_line(&output, &line);) {
        char *end;
        long number = strtol(line.data, &end, 10);
        if (number > 0 && (*end == '\n' || *end == ';' || !*end)) {
            id = number;
            *site = str_trim(str_from(line, (size_t)(end - line.data) + 1));
        }
    }
    return id;
}

static void remember_job(struct cluster *cluster, long id, struct str site)
{
    while (cluster->slurm_clusters.len < cluster->slurm_jobs.len) /* an older folder names none */
        ARENA_PUSH(&cluster->arena, &cluster->slurm_clusters, "");
    ARENA_PUSH(&cluster->arena, &cluster->slurm_jobs, id);
    ARENA_PUSH(&cluster->arena, &cluster->slurm_clusters, arena_copy(&cluster->arena, site).data);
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
    struct str site = {0};
    long id =
        id_in(buf_str(&output), &site); /* with --wait, a failed job is sbatch's failure too */
    if (ok && !id)
        error_set(error, "sbatch named no job: %.*s", STR_ARG(str_trim(buf_str(&output))));
    if (id)
        remember_job(cluster, id, site);
    buf_release(&output);
    return id && cluster_save_manifest(cluster, error) ? id : 0;
}

static struct str site_of(const struct cluster *cluster, size_t job)
{
    return str_of(job < cluster->slurm_clusters.len ? cluster->slurm_clusters.items[job] : "");
}

/* Lists each task as "[CLUSTER JOB_TASK]", as two clusters may give the same id. */
static bool read_queue(struct str site, struct buf *queue, struct error *error)
{
    struct words argv = {0};
    words_split(&argv, "squeue --noheader --all --array");
    words_addf(&argv, "--format=[%.*s %%F_%%K]", STR_ARG(site));
    /* By user: asked for a job that it has forgotten, squeue fails. */
    words_addf(&argv, "--user=%u", getuid());
    if (site.len)
        words_addf(&argv, "--clusters=%.*s", STR_ARG(site));
    return run_tool(&argv, queue, error);
}

static bool is_queued(const struct cluster *cluster, size_t number, struct str queue)
{
    bool found = false;
    for (size_t i = 0; !found && i < cluster->slurm_jobs.len; i++) {
        char *entry = xasprintf("[%.*s %lld_%zu]", STR_ARG(site_of(cluster, i)),
                                (long long)cluster->slurm_jobs.items[i], number);
        found = str_contains(queue, entry);
        free(entry);
    }
    return found;
}

bool slurm_take_queued(const struct cluster *cluster, struct counts *files, struct counts *queued,
                       struct error *error)
{
    struct buf queue = {0};
    bool ok = true;
    for (size_t i = 0; ok && files->len && i < cluster->slurm_jobs.len; i++)
        if (!i || !str_equal(site_of(cluster, i), site_of(cluster, i - 1)))
            ok = read_queue(site_of(cluster, i), &queue, error);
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
