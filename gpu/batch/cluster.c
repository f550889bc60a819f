#include "gpu/batch/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/files.h"

/* A task pays once for importing PyTorch. Slurm's default limit on an array's indices is 1000. */
enum { CLUSTER_FORMAT = 1, USUAL_PER_TASK = 20, USUAL_MOST_TASKS = 1000, FILE_LIMIT = 1 << 30 };

static char *task_path(const struct cluster *cluster, const char *shelf, size_t task)
{
    return xasprintf("%s/%s/%zu.jsonl", cluster->folder, shelf, task);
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
    json_append(&text, cluster->manifest);
    buf_putc(&text, '\n');
    bool ok = write_named(cluster, "batch.json", buf_str(&text), 0, error);
    buf_release(&text);
    return ok;
}

static bool write_jobs(struct cluster *cluster, struct batch_plan *plan, size_t per_task,
                       struct error *error)
{
    struct buf lines = {0};
    bool ok = true;
    for (size_t i = 0, held = 0; ok && i < plan->jobs.len; i++) {
        json_t *job;
        ok = batch_plan_make_job(plan, i, &job, error) != TAKE_FAILED;
        if (job) {
            json_append(&lines, job);
            buf_putc(&lines, '\n');
            held++;
        }
        json_decref(job);
        if (ok && held && (held == per_task || i + 1 == plan->jobs.len)) {
            char *path = task_path(cluster, "jobs", ++cluster->tasks);
            ok = file_write(path, buf_str(&lines), error);
            free(path);
            buf_clear(&lines);
            held = 0;
        }
    }
    buf_release(&lines);
    return ok;
}

static bool make_shelves(const struct cluster *cluster, struct error *error)
{
    static const char *const shelves[] = {"jobs", "results", "logs"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(shelves); i++) {
        char *path = xasprintf("%s/%s", cluster->folder, shelves[i]);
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
                    size_t per_task, const char *python, struct error *error)
{
    *cluster = (struct cluster){0};
    if (!plan->jobs.len)
        return true;
    if (!make_new_folder(cluster, folder, error))
        return false;
    if (!per_task)
        per_task = MAX((plan->jobs.len - 1) / USUAL_MOST_TASKS + 1, (size_t)USUAL_PER_TASK);
    bool ok = make_shelves(cluster, error) && write_jobs(cluster, plan, per_task, error);
    cluster->manifest =
        json_pack("{si sI ss sb}", "format", CLUSTER_FORMAT, "tasks", (json_int_t)cluster->tasks,
                  "device", plan->options->device, "compile_only", plan->options->compile_only);
    ok = ok && write_script(cluster, python, error) && cluster_save_manifest(cluster, error);
    if (!ok || !cluster->tasks)
        tree_remove(cluster->folder);
    return ok;
}

bool cluster_open(struct cluster *cluster, const char *folder, struct error *error)
{
    char *path = xasprintf("%s/batch.json", folder);
    *cluster = (struct cluster){realpath(folder, NULL), json_load_file(path, 0, NULL), 0};
    int64_t format = json_get_count(cluster->manifest, "format"),
            tasks = json_get_count(cluster->manifest, "tasks");
    bool ok = true;
    if (!cluster->folder || !file_exists(path))
        ok = error_set(error,
                       "'%s' holds no batch; 'replay --all --slurm' or '--write-jobs' makes one",
                       folder);
    else if (format > CLUSTER_FORMAT)
        ok = error_set(error, "'%s' is from a newer warpback", path);
    else if (format < 1 || tasks < 1 || !json_get_string(cluster->manifest, "device"))
        ok = error_set(error, "'%s' is damaged", path);
    cluster->tasks = ok ? (size_t)tasks : 0;
    free(path);
    return ok;
}

void cluster_release(struct cluster *cluster)
{
    free(cluster->folder);
    json_decref(cluster->manifest);
}

static json_t *read_jobs(const struct cluster *cluster, size_t task, struct error *error)
{
    char *path = task_path(cluster, "jobs", task);
    struct buf text = {0};
    json_t *jobs = json_array();
    bool ok = file_read(path, FILE_LIMIT, &text, error);
    for (struct str rest = buf_str(&text), line; ok && str_next_line(&rest, &line);) {
        json_t *job = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
        if (!json_array_size(json_object_get(job, "claims")))
            ok = error_set(error, "%s:%zu: this is not a job", path, json_array_size(jobs) + 1);
        json_array_append_new(jobs, job);
    }
    if (ok && !json_array_size(jobs))
        ok = error_set(error, "'%s' holds no job", path);
    if (!ok)
        json_decref(jobs);
    buf_release(&text);
    free(path);
    return ok ? jobs : NULL;
}

/* Each job's last result, by its key. A line that a kill cut short is no result. */
static json_t *read_results(const struct cluster *cluster, size_t task, struct error *error)
{
    char *path = task_path(cluster, "results", task);
    struct buf text = {0};
    bool ok = !file_exists(path) || file_read(path, FILE_LIMIT, &text, error);
    json_t *results = ok ? json_object() : NULL;
    for (struct str rest = buf_str(&text), line; ok && str_next_line(&rest, &line);) {
        json_t *result = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
        if (json_get_string(result, "job_key") && json_get_string(result, "replayed_at") &&
            verdict_from_name(json_get_string(result, "verdict")) != VERDICT_UNKNOWN)
            json_object_set(results, json_get_string(result, "job_key"), result);
        json_decref(result);
    }
    buf_release(&text);
    free(path);
    return results;
}

static bool append_result(const char *path, const json_t *result, struct error *error)
{
    struct buf line = {0};
    char last = '\n';
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        buf_putc(&line, '\n');
    json_append(&line, result);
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
    json_t *jobs;
    struct task_numbers tasks; /* of each job */
};

static bool add_task(struct node *node, size_t task, struct error *error)
{
    json_t *jobs = read_jobs(node->cluster, task, error),
           *results = jobs ? read_results(node->cluster, task, error) : NULL, *job;
    size_t index;
    bool ok = results != NULL;
    json_array_foreach (jobs, index, job) {
        const json_t *result = json_object_get(results, job_key(job).text);
        if (batch_result_settles(result, job)) {
            tally_count(node->tally, result, MERGE_KNOWN);
        } else {
            json_array_append(node->jobs, job);
            VEC_PUSH(&node->tasks, task);
        }
    }
    json_decref(jobs);
    json_decref(results);
    return ok;
}

static enum take_outcome take(void *context, size_t index, json_t **job, struct error *error)
{
    const struct node *node = context;
    (void)error;
    *job = json_incref(json_array_get(node->jobs, index));
    return TAKE_JOB;
}

static bool finish(void *context, size_t index, const json_t *job, json_t *result,
                   struct error *error)
{
    const struct node *node = context;
    const json_t *claim = json_array_get(json_object_get(job, "claims"), 0);
    char *path = task_path(node->cluster, "results", node->tasks.items[index]);
    json_put_string(result, "problem", json_get_string(claim, "problem"));
    bool ok = append_result(path, result, error);
    if (ok)
        tally_count(node->tally, result, MERGE_ADDED);
    free(path);
    return ok;
}

bool cluster_run(const struct cluster *cluster, const struct task_numbers *tasks,
                 const struct batch *batch, struct tally *tally, struct error *error)
{
    struct node node = {cluster, tally, json_array(), {0}};
    bool ok = (*batch->devices.items[0] == 'c') == job_is_for_cpu(cluster->manifest) ||
              error_set(error, "these jobs are for %s",
                        job_is_for_cpu(cluster->manifest) ? "the CPU" : "a GPU");
    VEC_EACH (task, tasks)
        ok = ok && add_task(&node, *task, error);
    ok = ok && batch_run(batch, &(struct batch_source){node.tasks.len, &node, take, finish}, error);
    json_decref(node.jobs);
    VEC_RELEASE(&node.tasks);
    return ok;
}

bool cluster_collect(const struct cluster *cluster, size_t task, struct store *store,
                     struct tally *tally, size_t *missing, struct error *error)
{
    json_t *jobs = read_jobs(cluster, task, error),
           *results = jobs ? read_results(cluster, task, error) : NULL;
    bool ok = results != NULL;
    *missing = 0;
    for (size_t i = 0; ok && i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i),
                     *result = json_object_get(results, job_key(job).text);
        if (result)
            ok = tally_store(tally, store, job, result, error);
        else
            ++*missing;
    }
    json_decref(jobs);
    json_decref(results);
    return ok;
}

void task_numbers_write(struct buf *out, const struct task_numbers *tasks)
{
    for (size_t first = 0, last = 0; first < tasks->len; first = ++last) {
        while (last + 1 < tasks->len && tasks->items[last + 1] == tasks->items[last] + 1)
            last++;
        buf_printf(out, "%s%zu", first ? "," : "", tasks->items[first]);
        if (last > first)
            buf_printf(out, "-%zu", tasks->items[last]);
    }
}
