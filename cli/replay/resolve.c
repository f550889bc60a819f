#include "cli/replay/resolve.h"

#include <sys/stat.h>

#include "cli/output/output.h"
#include "core/lex/bundle.h"
#include "core/store/kept.h"
#include "core/system/files.h"
#include "gpu/task_data.h"
#include "import/references.h"
#include "import/tasks/solution_file.h"
#include "import/tasks/tree.h"
#include "import/text/text.h"

static void report(void *context, const char *message)
{
    (void)context;
    complain("%s", message);
}

static bool read_file(struct store *store, const char *path, struct target *target,
                      struct error *error)
{
    struct run *run;
    if (!solution_file_read(path, store, report, &run, error))
        return false;
    if (run) {
        struct kernel *kernel = run_kernel(run, 1);
        *target = (struct target){.kind = TARGET_KERNEL,
                                  .run = run,
                                  .kernel = kernel,
                                  .source = &kernel->source,
                                  .name = arena_strdup(&run->arena, path),
                                  .is_file = true};
        return true;
    }
    if (!address_resolve_source(store, path, target, error))
        return false;
    run = target->run;
    run->summary.source = path_absolute(&run->arena, path);
    run->summary.problem = path_part(run->summary.source, 0).data;
    return true;
}

/* The task stays empty if the file has its own, or if none is found. */
static bool find_task(const struct replay_settings *settings, const struct target *target,
                      struct task *task, struct error *missing, struct error *error)
{
    struct run *run = target->run;
    if (settings->options.reference.data || text_exists(&run->reference.text))
        return true;
    if (settings->tasks) {
        bool ok =
            reference_find(settings->tasks, &run->summary, target->source->text.body, task, error);
        if (!ok || task->layout)
            return ok;
        *missing = *error;
    }
    return task_read_beside(task, run->summary.source, error);
}

static bool resolve_stored(const struct invocation *invocation,
                           const struct replay_settings *settings, const char *address,
                           struct target *target, struct error *error)
{
    if (!address_resolve_source(invocation->store, address, target, error))
        return false;
    if (settings->tasks) {
        const struct run_summary *run = &target->run->summary;
        if (!replay_attach_tasks(invocation, &(struct run_selection){&run, 1, 1}, error))
            return false;
        target_release(target);
        if (!address_resolve_source(invocation->store, address, target, error))
            return false;
    }
    warn_of_caveat(target);
    return true;
}

/* A kept file is known by its real path, and with no other task it takes that of its run. */
static bool prepare_to_keep(struct store *store, const char *path, struct run *run,
                            struct replay_options *options, struct error *error)
{
    struct stat status;
    char *real = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    run->summary.source = arena_strdup(&run->arena, real);
    free(real);
    if (!run->summary.source)
        return error_set(error, "'%s' is no regular file, so it has no history to keep", path);
    int64_t key = options->reference.data || text_exists(&run->reference.text)
                      ? UNKNOWN
                      : store_kept_run_of(store, path);
    struct run *kept = key == UNKNOWN ? NULL : store_load_run(store, key);
    if (kept) {
        options->reference =
            arena_copy(&run->arena, store_text(store, kept, &kept->reference.text));
        options->task_path = arena_strdup(&run->arena, task_path_of(kept, NULL));
    }
    run_free(kept);
    return store_check(store, error);
}

static struct job *job_for_file(const struct invocation *invocation,
                                const struct replay_settings *settings, const char *path,
                                struct target *target, struct error *error)
{
    struct replay_options options = settings->options;
    struct task task = {0};
    struct error missing = {{0}};
    struct job *job = NULL;
    if (read_file(invocation->store, path, target, error) &&
        find_task(settings, target, &task, &missing, error)) {
        if (task.layout) {
            options.reference = task.text;
            options.task_path = task.path;
        } else if (*missing.message) {
            complain("%s", missing.message);
        }
        if (!keeps_files(invocation) ||
            prepare_to_keep(invocation->store, path, target->run, &options, error))
            job = job_new(invocation->store, target->run, target->kernel, &options, error);
    }
    if (job)
        job->claim.address = arena_strdup(&job->arena, path);
    task_release(&task);
    return job;
}

struct job *replay_job_for(const struct invocation *invocation,
                           const struct replay_settings *settings, const char *address,
                           bool remember, struct target *target)
{
    const struct replay_options *options = &settings->options;
    struct error error;
    struct job *job = NULL;
    *target = (struct target){0};
    if (file_exists(address))
        job = job_for_file(invocation, settings, address, target, &error);
    else if (resolve_stored(invocation, settings, address, target, &error) &&
             (target->kernel ||
              error_set(&error, "%s is the reference, not a kernel", target->name)) &&
             (!remember || replay_supply_reference(invocation, options, target->run, &error)))
        job = job_new(invocation->store, target->run, target->kernel, options, &error);
    if (!job)
        complain("%s", error.message);
    return job;
}

static bool is_source_file(const char *path)
{
    static const char *const endings[] = {".py", ".py.txt", ".cu", ".cpp"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends_with(str_of(path), endings[i]))
            return file_exists(path);
    return false;
}

/* A kernel file is stored as import/benchmarks/kernel_file.c would store it. */
static bool save_file(struct store *store, struct run *run, const struct task *task,
                      struct import_summary *summary, struct error *error)
{
    if (!run->summary.id) {
        struct kernel *kernel = run_kernel(run, 1);
        run->summary.id = run_id_for(run, kernel->source.text.body);
        run->summary.format = "kernel-file";
        run->summary.final_kernel = kernel->number;
        kernel->path = run->summary.problem;
        run_finish(run);
    }
    store_begin(store);
    enum save_outcome outcome = store_save_run(store, run);
    if (task)
        store_attach_reference(store, run->summary.key, task->text, task->path);
    if (!store_commit(store, error))
        return false;
    VEC_PUSH(&summary->run_keys, run->summary.key);
    summary->added += outcome == SAVE_ADDED;
    summary->updated += outcome == SAVE_UPDATED;
    summary->unchanged += outcome == SAVE_UNCHANGED || outcome == SAVE_OLDER;
    return true;
}

/* False for a file that is left to the formats, which may know more of it. */
static bool import_file(const struct invocation *invocation, const struct replay_settings *settings,
                        const char *path, const struct import_options *options,
                        struct import_summary *summary)
{
    struct target target = {0};
    struct task found = {0};
    struct error missing, error;
    const struct task *task = settings->task.layout ? &settings->task : &found;
    if (!read_file(invocation->store, path, &target, &error))
        return false;
    bool is_faulty = !find_task(settings, &target, &found, &missing, &error);
    bool is_ours = is_faulty || target.run->summary.id ||
                   (is_bundle(task->text) && task->layout != TASK_ROBUST);
    bool is_kept =
        !is_faulty && task->layout && (task->layout != TASK_FOLDER || settings->options.check);
    if (is_faulty && !settings->tasks) /* else it is said with the other runs that lack a task */
        options->report(options->context, error.message);
    if (is_ours &&
        !save_file(invocation->store, target.run, is_kept ? task : NULL, summary, &error)) {
        summary->failed = true;
        options->report(options->context, error.message);
    }
    task_release(&found);
    target_release(&target);
    return is_ours;
}

void import_with_tasks(const struct invocation *invocation, const struct replay_settings *settings,
                       const struct import_options *options, struct import_summary *summary)
{
    struct strings rest = {0};
    VEC_EACH (path, &invocation->args)
        if (summary->failed || !is_source_file(*path) ||
            !import_file(invocation, settings, *path, options, summary))
            VEC_PUSH(&rest, *path);
    import_paths(invocation->store, rest.items, rest.len, options, summary);
    VEC_RELEASE(&rest);
}
