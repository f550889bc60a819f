/* replay --watch. It polls, since inotify misses what another machine saves over NFS. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/replay/keep.h"
#include "core/system/thread.h"
#include "gpu/replay_thread.h"
#include "import/tasks/tree.h"

enum { POLL_US = 15000 };
/* A kernel that hangs must not hold up its repair. */
static const double LONGEST_WAIT_S = 3;

struct file_state {
    ino_t inode;
    off_t size; /* 0 if it is missing */
    struct timespec modified;
};

struct watched_file {
    const char *path;
    struct file_state replayed, seen;
};

struct save {
    struct target target;
    struct kept_state state;
    struct job *job; /* until it is started */
    double seen_s;
};

struct watch {
    const struct invocation *invocation;
    struct replay_settings *settings;
    struct replayer *replayer;
    struct output *out;
    struct arena arena;             /* of the files */
    VEC(struct watched_file) files; /* the kernel's own first */
    VEC(struct save) saves;         /* not yet answered, the oldest first */
    struct replay_thread *thread;   /* of the oldest */
    struct replay_progress shown;
    char announced[RUN_ID_LEN + 1];
    bool has_failed;
};

static struct file_state state_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0
               ? (struct file_state){status.st_ino, status.st_size, status.st_mtim}
               : (struct file_state){0};
}

static bool states_differ(struct file_state a, struct file_state b)
{
    return a.inode != b.inode || a.size != b.size || a.modified.tv_sec != b.modified.tv_sec ||
           a.modified.tv_nsec != b.modified.tv_nsec;
}

/* It stays watched even once the kernel no longer uses it. */
static void watch_file(struct watch *watch, const char *path)
{
    VEC_EACH (file, &watch->files)
        if (strcmp(file->path, path) == 0)
            return;
    struct file_state state = state_of(path);
    ARENA_PUSH(&watch->arena, &watch->files,
               (struct watched_file){arena_strdup(&watch->arena, path), state, state});
}

static void watch_neighbours(struct watch *watch, const struct save *save)
{
    struct arena *arena = &save->target.run->arena;
    const char *path = watch->files.items[0].path, *dot = strrchr(path, '.');
    struct bundle files = source_files(save->target.run, save->target.kernel, save->state.source);
    for (size_t i = 1; i < files.len; i++)
        watch_file(watch, path_in(arena, path_folder(arena, path), files.items[i].path));
    if (dot)
        watch_file(watch, arena_printf(arena, "%.*s.ref.py", (int)(dot - path), path));
    if (watch->settings->task.layout == TASK_FILE)
        watch_file(watch, watch->settings->task.path);
}

/* An editor saves in steps, so a change counts once it has stood for one poll. */
static bool was_saved(struct watch *watch)
{
    bool has_changed = false, has_settled = true;
    VEC_EACH (file, &watch->files) {
        struct file_state now = state_of(file->path);
        has_settled &= !states_differ(now, file->seen);
        has_changed |= states_differ(now, file->replayed);
        file->seen = now;
    }
    if (!has_changed || !has_settled || !watch->files.items[0].seen.size)
        return false;
    VEC_EACH (file, &watch->files)
        file->replayed = file->seen;
    return true;
}

static bool read_task_again(struct watch *watch)
{
    struct replay_settings *settings = watch->settings;
    struct task task = {0};
    if (settings->task.layout != TASK_FILE || settings->options.check)
        return true;
    if (!replay_read_ref(&task, settings->task.path, false)) {
        task_release(&task);
        return false;
    }
    task_release(&settings->task);
    settings->task = task;
    settings->options.reference = task.text;
    settings->options.task_path = task.path;
    return true;
}

static bool take_save(struct watch *watch)
{
    struct save save = {.seen_s = seconds_now()};
    save.job = replay_job_for(watch->invocation, watch->settings, watch->files.items[0].path, false,
                              &save.target);
    if (!save.job) {
        target_release(&save.target);
        return false;
    }
    save.state = kept_state_of(&save.target, save.job);
    watch_neighbours(watch, &save);
    VEC_PUSH(&watch->saves, save);
    return true;
}

static void announce(struct watch *watch, const struct kept_place *place)
{
    if (strcmp(watch->announced, place->id) != 0)
        complain("each save is kept in run %s, which 'warpback %.6s' browses; Ctrl-C ends",
                 place->id, place->id);
    memcpy(watch->announced, place->id, sizeof watch->announced);
}

/* Keeps and prints the oldest save, and takes over its result. */
static void answer(struct watch *watch, struct replay_result *result)
{
    struct save *save = watch->saves.items;
    struct kept_place place;
    save->state.result = result->cancelled ? NULL : result;
    replay_clear_progress();
    if (!keep_state(watch->invocation->store, &save->state, &place)) {
        watch->has_failed = true;
    } else {
        announce(watch, &place);
        if (!flag_given(watch->invocation, "json"))
            print_kept_briefly(watch->out, save->state.result, &place);
        else
            print_kept(watch->out, result, &place, true);
    }
    result_free(result);
    job_free(save->job);
    target_release(&save->target);
    memmove(save, save + 1, --watch->saves.len * sizeof *save);
}

static void advance(struct watch *watch, bool is_ending)
{
    struct save *saves = watch->saves.items;
    if (!watch->thread) {
        watch->thread = replay_thread_start(watch->replayer, saves[0].job);
        saves[0].job = NULL;
    }
    struct replay_progress progress = replay_thread_progress(watch->thread);
    /* No stock build ends within the longest wait. */
    double wait_s = progress.provisional[0] ? 0 : LONGEST_WAIT_S;
    if (is_ending || (watch->saves.len > 1 && seconds_now() - saves[1].seen_s > wait_s))
        replay_thread_cancel(watch->thread);
    struct replay_result *result = replay_thread_take_result(watch->thread);
    if (!result) {
        if (memcmp(&progress, &watch->shown, sizeof progress) != 0)
            replay_show_stage(&progress);
        watch->shown = progress;
        return;
    }
    replay_thread_free(watch->thread);
    watch->thread = NULL;
    answer(watch, result);
}

enum exit_status replay_on_save(const struct invocation *invocation,
                                struct replay_settings *settings, struct replayer *replayer,
                                struct output *out)
{
    struct watch watch = {invocation, settings, replayer, .out = out};
    const atomic_bool *interrupted = replay_catch_interrupts();
    watch_file(&watch, invocation->args.items[0]);
    watch.has_failed = !take_save(&watch);
    for (bool is_ending; !(is_ending = watch.has_failed || *interrupted) || watch.saves.len;
         usleep(POLL_US)) {
        if (!is_ending && was_saved(&watch) && read_task_again(&watch))
            take_save(&watch);
        if (watch.saves.len)
            advance(&watch, is_ending);
    }
    VEC_RELEASE(&watch.saves);
    arena_release(&watch.arena);
    return watch.has_failed ? EXIT_TROUBLE : EXIT_OK;
}
