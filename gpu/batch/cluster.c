#include "gpu/batch/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/files.h"
#include "core/system/process.h"

/* A job file pays once for importing PyTorch. By default, Slurm takes arrays of up to 1000. */
enum { CLUSTER_FORMAT = 1, USUAL_PER_FILE = 20, USUAL_MOST_FILES = 1000, FILE_LIMIT = 1 << 30 };

#define RECORD cluster
static const struct codec manifest_codec = RECORD_CODEC(
    FIELD(format), FIELD_NAMED("tasks", files, &count_codec), FIELD(device), FIELD(compile_only),
    FIELD(sbatch_arguments), FIELD(slurm_jobs), FIELD(slurm_clusters));

static char *numbered_path(const struct cluster *cluster, const char *subfolder, size_t number)
{
    return xasprintf("%s/%s/%zu.jsonl", cluster->folder, subfolder, number);
}

static bool write_named(const struct cluster *cluster, const char *name, struct str bytes,
                        mode_t mode, struct error *error)
{
    char *path = xasprintf("%s/%s", cluster->folder, name);
    bool ok = file_write(path, bytes, error);
    struct stat status;
    if (ok && mode && stat(path, &status) == 0)
        chmod(path, status.st_mode | mode);
    free(path);
    return ok;
}

static void add_shell_word(struct buf *out, const char *word)
{
    buf_puts(out, " '");
    for (; *word; word++) {
        if (*word == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, *word);
    }
    buf_putc(out, '\'');
}

static bool write_script(const struct cluster *cluster, const char *python, struct error *error)
{
    struct buf script = {0};
    char *program = own_executable(), *here = getcwd(NULL, 0);
    buf_puts(&script, "#!/bin/sh\n# Runs one task of a warpback batch: task.sh NUMBER\nexec");
    add_shell_word(&script, program);
    buf_puts(&script, " run-job");
    if (python) {
        /* Not realpath: a virtual environment's interpreter is a link that must not be followed. */
        bool is_relative = here && strchr(python, '/') && *python != '/';
        char *word =
            xasprintf("--python=%s%s%s", is_relative ? here : "", is_relative ? "/" : "", python);
        add_shell_word(&script, word);
        free(word);
    }
    add_shell_word(&script, cluster->folder);
    buf_puts(&script, " \"${1:-$SLURM_ARRAY_TASK_ID}\"\n");
    bool ok = write_named(cluster, "task.sh", buf_str(&script), S_IXUSR, error);
    buf_release(&script);
    free(program);
    free(here);
    return ok;
}

bool cluster_save_manifest(const struct cluster *cluster, struct error *error)
{
    struct buf text = {0};
    codec_append(&text, &manifest_codec, cluster);
    buf_putc(&text, '\n');
    bool ok = write_named(cluster, "batch.json", buf_str(&text), 0, error);
    buf_release(&text);
    return ok;
}

static bool write_jobs(struct cluster *cluster, struct batch_plan *plan, size_t per_file,
                       struct error *error)
{
    struct buf lines = {0};
    bool ok = true;
    for (size_t i = 0, held = 0; ok && i < plan->jobs.len; i++) {
        struct job *job;
        ok = batch_plan_make_job(plan, i, &job, error) != TAKE_FAILED;
        if (job) {
            codec_append(&lines, &job_codec, job);
            buf_putc(&lines, '\n');
            held++;
        }
        job_free(job);
        if (ok && held && (held == per_file || i + 1 == plan->jobs.len)) {
            char *path = numbered_path(cluster, "jobs", (size_t)++cluster->files);
            ok = file_write(path, buf_str(&lines), error);
            free(path);
            buf_clear(&lines);
            held = 0;
        }
    }
    buf_release(&lines);
    return ok;
}

static bool make_subfolders(const struct cluster *cluster, struct error *error)
{
    static const char *const subfolders[] = {"jobs", "results", "logs"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(subfolders); i++) {
        char *path = xasprintf("%s/%s", cluster->folder, subfolders[i]);
        ok = folder_make(path, error);
        free(path);
    }
    return ok;
}

static bool make_new_folder(struct cluster *cluster, const char *folder, struct error *error)
{
    rmdir(folder); /* an empty one will do */
    if (folder_exists(folder))
        return error_set(error,
                         "'%s' is in use: 'warpback collect' takes in an earlier batch, and then "
                         "you can remove it; or pass --job-dir DIR",
                         folder);
    if (!folder_make(folder, error))
        return false;
    cluster->folder = realpath(folder, NULL);
    return cluster->folder || error_set(error, "cannot use '%s': %s", folder, strerror(errno));
}

bool cluster_create(struct cluster *cluster, const char *folder, struct batch_plan *plan,
                    size_t per_file, const char *python, struct error *error)
{
    *cluster = (struct cluster){.format = CLUSTER_FORMAT,
                                .device = plan->options->device,
                                .compile_only = plan->options->compile_only};
    if (!plan->jobs.len)
        return true;
    if (!make_new_folder(cluster, folder, error))
        return false;
    if (!per_file)
        per_file = MAX((plan->jobs.len - 1) / USUAL_MOST_FILES + 1, (size_t)USUAL_PER_FILE);
    bool ok = make_subfolders(cluster, error) && write_jobs(cluster, plan, per_file, error);
    ok = ok && write_script(cluster, python, error) && cluster_save_manifest(cluster, error);
    if (!ok || !cluster->files)
        tree_remove(cluster->folder);
    return ok;
}

bool cluster_open(struct cluster *cluster, const char *folder, struct error *error)
{
    char *path = xasprintf("%s/batch.json", folder);
    struct buf text = {0};
    *cluster = (struct cluster){.folder = realpath(folder, NULL)};
    file_read(path, FILE_LIMIT, &text, error);
    codec_parse(&manifest_codec, buf_str(&text), &cluster->arena, cluster);
    buf_release(&text);
    bool ok = true;
    if (!cluster->folder || !file_exists(path))
        ok = error_set(error,
                       "'%s' holds no batch; 'replay --all --slurm' or '--write-jobs' makes one",
                       folder);
    else if (cluster->format > CLUSTER_FORMAT)
        ok = error_set(error, "'%s' is from a newer warpback", path);
    else if (cluster->format < 1 || cluster->files < 1 || !cluster->device)
        ok = error_set(error, "'%s' is damaged", path);

    free(path);
    return ok;
}

void cluster_release(struct cluster *cluster)
{
    free(cluster->folder);
    arena_release(&cluster->arena);
}

/* A job, and its last result or NULL. */
struct filed_job {
    struct job *job;
    struct replay_result *result;
    size_t number; /* of its file */
};

struct filed_jobs {
    struct filed_job *items;
    size_t len, capacity;
};

static void filed_jobs_release(struct filed_jobs *jobs)
{
    VEC_EACH (filed, jobs) {
        job_free(filed->job);
        result_free(filed->result);
    }
    VEC_RELEASE(jobs);
}

static bool read_jobs(const struct cluster *cluster, size_t number, struct filed_jobs *jobs,
                      struct error *error)
{
    char *path = numbered_path(cluster, "jobs", number);
    struct buf text = {0};
    bool ok = file_read(path, FILE_LIMIT, &text, error);
    for (struct str rest = buf_str(&text), line; ok && str_next_line(&rest, &line);) {
        struct job *job = job_parse(line);
        VEC_PUSH(jobs, (struct filed_job){job, NULL, number});
        ok = job || error_set(error, "%s:%zu: this is not a job", path, jobs->len);
    }
    if (ok && !jobs->len)
        error_set(error, "'%s' holds no job", path);
    buf_release(&text);
    free(path);
    return ok && jobs->items;
}

/* A line that a kill cut short is no result. */
static bool read_results(const struct cluster *cluster, size_t number, struct filed_jobs *jobs,
                         struct error *error)
{
    char *path = numbered_path(cluster, "results", number);
    struct buf text = {0};
    struct map places = {0};
    bool ok = !file_exists(path) || file_read(path, FILE_LIMIT, &text, error);
    for (size_t i = 0; text.len && i < jobs->len; i++)
        map_put(&places, str_of(job_key(jobs->items[i].job).text), (int64_t)i);
    for (struct str rest = buf_str(&text), line; ok && str_next_line(&rest, &line);) {
        struct replay_result *result = result_parse(line);
        int64_t place =
            result && result->replayed_at ? map_get(&places, str_of(result->job_key)) : -1;
        result_free(place < 0 ? result : jobs->items[place].result);
        if (place >= 0)
            jobs->items[place].result = result;
    }
    map_release(&places);
    buf_release(&text);
    free(path);
    return ok;
}

static bool append_result(const char *path, const struct replay_result *result, struct error *error)
{
    struct buf line = {0};
    char last = '\n';
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        buf_putc(&line, '\n');
    codec_append(&line, &result_codec, result);
    buf_putc(&line, '\n');
    bool ok = (fd >= 0 && fd_write(fd, buf_str(&line)) && fsync(fd) == 0) ||
              error_set(error, "cannot write '%s': %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    buf_release(&line);
    return ok;
}

struct node {
    const struct cluster *cluster;
    struct tally *tally;
    struct filed_jobs jobs; /* that are left to run */
};

static bool add_file(struct node *node, size_t number, struct error *error)
{
    struct filed_jobs jobs = {0};
    bool ok = read_jobs(node->cluster, number, &jobs, error) &&
              read_results(node->cluster, number, &jobs, error);
    for (struct filed_job *filed = jobs.items; ok && filed < jobs.items + jobs.len; filed++) {
        if (batch_result_settles(filed->result, filed->job)) {
            tally_count(node->tally, filed->result, MERGE_KNOWN);
        } else {
            VEC_PUSH(&node->jobs, *filed);
            *filed = (struct filed_job){0};
        }
    }
    filed_jobs_release(&jobs);
    return ok;
}

static enum take_outcome take(void *context, size_t index, struct job **job, struct error *error)
{
    struct filed_job *filed = &((struct node *)context)->jobs.items[index];
    (void)error;
    *job = filed->job;
    filed->job = NULL;
    return TAKE_JOB;
}

static bool finish(void *context, size_t index, const struct job *job, struct replay_result *result,
                   struct error *error)
{
    const struct node *node = context;
    char *path = numbered_path(node->cluster, "results", node->jobs.items[index].number);
    result->problem = job->claims.items[0].problem;
    bool ok = append_result(path, result, error);
    if (ok)
        tally_count(node->tally, result, MERGE_ADDED);
    free(path);
    return ok;
}

bool cluster_run(const struct cluster *cluster, const struct counts *files,
                 const struct batch *batch, struct tally *tally, struct error *error)
{
    struct node node = {cluster, tally, {0}};
    bool ok = device_is_cpu(batch->devices.items[0]) == device_is_cpu(cluster->device) ||
              error_set(error, "these jobs are for %s",
                        device_is_cpu(cluster->device) ? "the CPU" : "a GPU");
    VEC_EACH (number, files)
        ok = ok && add_file(&node, *number, error);
    ok = ok && batch_run(batch, &(struct batch_source){node.jobs.len, &node, take, finish}, error);
    filed_jobs_release(&node.jobs);
    return ok;
}

bool cluster_collect(const struct cluster *cluster, size_t number, struct store *store,
                     struct tally *tally, size_t *missing, struct error *error)
{
    struct filed_jobs jobs = {0};
    bool ok =
        read_jobs(cluster, number, &jobs, error) && read_results(cluster, number, &jobs, error);
    *missing = 0;
    VEC_EACH (filed, &jobs) {
        ok = ok && (!filed->result || tally_store(tally, store, filed->job, filed->result, error));
        *missing += !filed->result;
    }
    filed_jobs_release(&jobs);
    return ok;
}
