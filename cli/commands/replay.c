#include "cli/replay/batch.h"
#include "cli/replay/keep.h"
#include "core/query/filter.h"
#include "core/store/replays.h"
#include "core/system/files.h"

struct replaying {
    struct invocation *invocation;
    struct store *store;
    struct replay_settings settings;
    struct output out;
    struct replayer *replayer;
    struct replay_watcher watcher;
};

static struct job *job_for(struct replaying *command, const char *address, struct target *target)
{
    return replay_job_for(command->invocation, &command->settings, address, true, target);
}

static struct replay_result *run_job(struct replaying *command, const struct job *job)
{
    struct replay_result *result = replayer_run(command->replayer, job, &command->watcher);
    replay_clear_progress();
    return result;
}

/* The result of one case is not the kernel's. */
static enum exit_status replay_one(struct replaying *command, const struct job *job,
                                   const struct target *target)
{
    struct replay_result *result = run_job(command, job);
    enum exit_status status = replay_exit_status(result);
    bool as_json = flag_given(command->invocation, "json");
    bool keeps = target->is_file && keeps_files(command->invocation);
    struct kept_state state = keeps ? kept_state_of(target, job) : (struct kept_state){0};
    struct kept_place place;
    struct error error;
    state.result = result;
    if (keeps && keep_state(command->store, &state, &place)) {
        print_kept(&command->out, result, &place, as_json);
    } else {
        replay_print(&command->out, result, as_json);
        status = keeps ? EXIT_TROUBLE : status;
    }
    if (!target->is_file && !result->cancelled && job->only_case <= 0 &&
        !store_save_replay(command->store, target->run->summary.key, target->source->text.body,
                           result, &error))
        status = complain("%s", error.message);
    result_free(result);
    return status;
}

static enum exit_status replay_each(struct replaying *command)
{
    enum exit_status worst = EXIT_OK;
    for (size_t i = 0; i < command->invocation->args.len && !atomic_load(command->watcher.cancel);
         i++) {
        struct target target;
        struct job *job = job_for(command, command->invocation->args.items[i], &target);
        if (i && job && !flag_given(command->invocation, "json"))
            output_newline(&command->out);
        enum exit_status status = job ? replay_one(command, job, &target) : EXIT_TROUBLE;
        worst = MAX(worst, status);
        job_free(job);
        target_release(&target);
    }
    return worst;
}

/* A file that is kept races under its version's address. False if it cannot be kept. */
static bool enter(struct replaying *command, const struct target *target, struct job *job,
                  struct race_entrant *entrant)
{
    *entrant = (struct race_entrant){target->is_file ? 0 : target->run->summary.key,
                                     target->source->text.body};
    if (!target->is_file || !keeps_files(command->invocation))
        return true;
    struct kept_state state = kept_state_of(target, job);
    struct kept_place place;
    if (!keep_state(command->store, &state, &place))
        return false;
    entrant->run_key = place.key;
    job->claim.address = arena_printf(&job->arena, "%s:k%d", place.id, (int)place.kernel);
    return true;
}

/* The race stands even where it cannot be stored, as in a database that is only read. */
static enum exit_status run_race(struct replaying *command, const struct job *job,
                                 const struct race_entrant entrants[2])
{
    struct replay_result *result = run_job(command, job);
    enum exit_status status = replay_exit_status(result);
    struct error error;
    replay_print(&command->out, result, flag_given(command->invocation, "json"));
    if (race_was_run(result) && job->only_case <= 0 &&
        (entrants[0].run_key || entrants[1].run_key) &&
        !store_save_race(command->store, entrants, result, &error))
        complain("the race was not stored: %s", error.message);
    result_free(result);
    return status;
}

static enum exit_status race(struct replaying *command)
{
    if (command->invocation->args.len != 2 || command->settings.options.compile_only)
        return complain("--race takes two kernels, and runs them");
    struct target targets[2] = {{0}};
    struct job *job = job_for(command, command->invocation->args.items[0], &targets[0]);
    struct job *rival =
        job ? job_for(command, command->invocation->args.items[1], &targets[1]) : NULL;
    enum exit_status status = EXIT_TROUBLE;
    struct race_entrant entrants[2];
    if (rival && enter(command, &targets[0], job, &entrants[0]) &&
        enter(command, &targets[1], rival, &entrants[1])) {
        job_add_rival(job, rival);
        status = run_race(command, job, entrants);
    }
    job_free(job);
    job_free(rival);
    target_release(&targets[0]);
    target_release(&targets[1]);
    return status;
}

static enum exit_status replay_chosen(struct replaying *command)
{
    struct invocation *invocation = command->invocation;
    if (flag_given(invocation, "all"))
        return replay_all(invocation, &command->settings.options, &command->out);
    if (flag_given(invocation, "shard"))
        return replay_shard(invocation, &command->out);
    if (!invocation->args.len)
        return complain("usage: warpback replay %s; see --help", invocation->command->arguments);
    if (!(command->store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    command->replayer = replayer_new(flag_value(invocation, "python"));
    if (flag_given(invocation, "watch"))
        return replay_on_save(invocation, &command->settings, command->replayer, &command->out);
    command->watcher = replay_watch_from_terminal();
    return flag_given(invocation, "race") ? race(command) : replay_each(command);
}

static bool keep_flags_fit(const struct invocation *invocation)
{
    bool watches = flag_given(invocation, "watch");
    if (keeps_files(invocation) &&
        (flag_given(invocation, "all") || flag_given(invocation, "shard")))
        return !complain("--keep and --watch are for files that you name");
    if (watches && (invocation->args.len != 1 || flag_given(invocation, "race")))
        return !complain("--watch takes one file");
    return !watches || file_exists(invocation->args.items[0]) ||
           !complain("--watch: '%s' is no file; 'warpback cat ADDRESS > FILE' makes one of a "
                     "stored version",
                     invocation->args.items[0]);
}

static enum exit_status run(struct invocation *invocation)
{
    struct replaying command = {.invocation = invocation};
    enum exit_status status = EXIT_TROUBLE;
    if (batch_flags_fit(invocation) && keep_flags_fit(invocation) &&
        replay_settings_read(&command.settings, invocation) &&
        output_init(&command.out, invocation))
        status = replay_chosen(&command);
    replayer_free(command.replayer);
    output_release(&command.out);
    replay_settings_release(&command.settings);
    return status;
}

static const struct flag flags[] = {
    {"keep", 0, NULL, "keep a file's state and result as a version of its run"},
    {"watch", 0, NULL, "--keep, at each save of the file, with one line for each"},
    {"race", 0, NULL, "time two kernels against each other"},
    {"json", 0, NULL, "print each result as one line of JSON"},
    {0},
};

const struct command replay_command = {
    .name = "replay",
    .arguments = "ADDRESS... | --all [FILTER...]",
    .summary = "rebuild and rerun kernels, and check them against their reference",
    .details =
        "Each runs in a sandbox, under the rules of the harness that made the log. The result is\n"
        "stored beside the logged one. Exit status: 0 it passed, 1 it failed, 2 it could not be "
        "run.\n\n"
        "An ADDRESS may be a kernel's file or a solution's JSON. With no --ref, it takes the task\n"
        "in whose folder it lies. A run that lacks a reference keeps the one that it is given.\n\n"
        "--all builds on every core, runs one kernel at a time on each GPU, does identical work\n"
        "once and skips what has a stored result, so it goes on where it stopped. Exit status:\n"
        "0 all passed, 1 some did not, 2 it stopped early. 'warpback report' gives the "
        "audit.\n\n" FILTER_HELP,
    .examples = "warpback replay distance:k5\n"
                "warpback replay distance:final --strict\n"
                "warpback replay distance:k2 distance:k4 --race\n"
                "warpback replay distance:k2 distance:k4 --counters\n"
                "warpback replay my_kernel.py --ref task.py\n"
                "warpback replay my_kernel.py --ref task.py --watch\n"
                "warpback replay submission.py --ref problems/pmpp_v2/histogram_py\n"
                "warpback replay solution.json --case 3\n"
                "warpback replay kernel.py --ref my_task --check 'python test.py'\n"
                "warpback replay --all level=1 --device 0,1\n"
                "warpback replay --all --slurm -- --partition=gpu --time=1:00:00",
    .flags = {flags, task_flags, replay_flags, batch_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = run,
};
