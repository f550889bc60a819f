#include "cli/replay/flags.h"

#include "core/system/files.h"
#include "import/references.h"
#include "import/tasks/tree.h"

enum { MOST_CASES = 1000000 };

const struct flag task_flags[] = {
    {"ref", 0, "PATH", "the task: a reference file, or a task's folder"},
    {"tasks", 0, "DIR", "a benchmark's checkout, for runs that lack a reference"},
    {"check", 0, "COMMAND", "with --ref DIR: judge by this command's exit status"},
    {"include", 0, "DIR...", "headers that a kernel expects, such as CUTLASS"},
    {0},
};

const struct flag replay_flags[] = {
    {"case", 0, "N", "only this shape or workload of the task, from 1"},
    {"strict", 0, NULL, "also check whether the log's rules were fooled"},
    {"sanitize", 0, NULL, "--strict, and run compute-sanitizer"},
    {"precise", 0, NULL, "add the gated timer, the launches and peak memory"},
    {"counters", 0, NULL, "--precise, and hardware counters from Nsight Compute"},
    {"compile-only", 0, NULL, "build it and stop; needs no GPU"},
    {"builder", 0, "NAME", "auto (the default), nvrtc or stock"},
    {"no-cache", 0, NULL, "build the kernel again"},
    {"host-inputs", 0, NULL, "draw inputs and weights on the CPU, as the harness did"},
    {"device", 0, "N|cpu", "where to run (default: 0); --all takes a list (default: all)"},
    {"arch", 0, "SM", "the target where there is no GPU to ask (default: sm_90)"},
    {"profile", 0, "NAME", "a harness's rules, in place of the run's own"},
    {"tolerance", 0, "X", "atol and rtol, in place of the profile's"},
    {"atol", 0, "X", "the absolute tolerance alone"},
    {"rtol", 0, "X", "the relative tolerance alone"},
    {"seed", 0, "N", "in place of the profile's"},
    {"trials", 0, "N", "correctness trials, in place of the profile's"},
    {"precision", 0, "NAME", "fp32, fp16 or bf16, in place of the run's"},
    {"timeout", 0, "S", "seconds that it may run, builds apart (default: 300)"},
    {"memory", 0, "GB", "host memory that it may hold (default: 3/4 of all)"},
    {"python", 0, "EXE", "the interpreter (default: $WARPBACK_PYTHON, else one with PyTorch)"},
    {"no-sandbox", 0, NULL, "go on where the kernel offers no sandbox"},
    {0},
};

static bool read_overrides(const struct invocation *invocation, struct overrides *overrides)
{
    static const char *const precisions[] = {"fp32", "fp16", "bf16", NULL};
    const char *precision = flag_value(invocation, "precision");
    *overrides = (struct overrides){NAN, NAN, NAN, NAN, precision};
    if (precision && !str_is_any(str_of(precision), precisions)) {
        complain("--precision takes fp32, fp16 or bf16, not '%s'", precision);
        return false;
    }
    return flag_number(invocation, "tolerance", 0, 1e9, &overrides->atol) &&
           flag_number(invocation, "tolerance", 0, 1e9, &overrides->rtol) &&
           flag_number(invocation, "atol", 0, 1e9, &overrides->atol) &&
           flag_number(invocation, "rtol", 0, 1e9, &overrides->rtol) &&
           flag_number(invocation, "seed", 0, UINT32_MAX, &overrides->seed) &&
           flag_number(invocation, "trials", 1, 1000, &overrides->trials);
}

static bool ref_holds_many(const struct invocation *invocation)
{
    const char *path = flag_value(invocation, "ref");
    return path && !flag_given(invocation, "check") && reference_is_checkout(path);
}

bool keeps_files(const struct invocation *invocation)
{
    return flag_given(invocation, "keep") || flag_given(invocation, "watch");
}

bool replay_read_ref(struct task *task, const char *path, bool whole_folder)
{
    struct error error;
    if (!task_read(task, path, whole_folder, &error))
        return !complain("%s", error.message);
    return str_trim(task->text).len || !complain("--ref: '%s' is empty", path);
}

static bool read_task(const struct invocation *invocation, struct replay_settings *settings)
{
    struct replay_options *options = &settings->options;
    struct task *task = &settings->task;
    const char *path = flag_value(invocation, "ref"), *folder = flag_value(invocation, "tasks");
    if (path && !*path)
        return !complain("--ref is empty; it takes a reference file or a task's folder");
    if (folder && !folder_exists(folder))
        return !complain("--tasks: '%s' is not a folder", folder);
    if (options->check && !str_trim(str_of(options->check)).len)
        return !complain("--check needs a command, such as 'python test.py'");
    if (options->check && (!path || file_exists(path)))
        return !complain("--check needs --ref DIR, the folder in which the command runs");
    if (ref_holds_many(invocation)) {
        folder = path;
        path = NULL;
    }
    if (folder) {
        settings->tasks = arena_alloc(&settings->arena, sizeof *settings->tasks);
        settings->tasks->folder = path_absolute(&settings->arena, folder);
    }
    if (!path)
        return true;
    if (!replay_read_ref(task, path, options->check))
        return false;
    if (task->left_out.len)
        complain("left out of the task: %zu with a space or a special character in the name; the "
                 "first is '%s'",
                 task->left_out.len, task->left_out.items[0]);
    options->reference = task->text;
    options->task_path = task->path;
    return true;
}

static bool read_includes(const struct invocation *invocation, struct replay_settings *settings)
{
    for (struct flag_reader folder = {invocation, "include", 0, NULL}; flag_next(&folder);) {
        if (!folder_exists(folder.value))
            return !complain("--include: '%s' is not a folder", folder.value);
        ARENA_PUSH(&settings->arena, &settings->options.includes,
                   path_absolute(&settings->arena, folder.value));
    }
    return true;
}

static bool read_case(const struct invocation *invocation, int64_t *only_case)
{
    double number = 0;
    if (!flag_number(invocation, "case", 1, MOST_CASES, &number))
        return false;
    *only_case = (int64_t)number;
    if ((double)*only_case != number)
        return !complain("--case takes a whole number, not '%s'", flag_value(invocation, "case"));
    if (*only_case && flag_given(invocation, "all"))
        return !complain("--case is for kernels that you name, not for --all");
    return true;
}

bool replay_settings_read(struct replay_settings *settings, const struct invocation *invocation)
{
    *settings = (struct replay_settings){.options = {
                                             .profile = flag_value(invocation, "profile"),
                                             .builder = flag_value(invocation, "builder"),
                                             .device = flag_value(invocation, "device"),
                                             .arch = flag_value(invocation, "arch"),
                                             .compile_only = flag_given(invocation, "compile-only"),
                                             .no_cache = flag_given(invocation, "no-cache"),
                                             .no_sandbox = flag_given(invocation, "no-sandbox"),
                                             .strict = flag_given(invocation, "strict"),
                                             .sanitize = flag_given(invocation, "sanitize"),
                                             .precise = flag_given(invocation, "precise"),
                                             .counters = flag_given(invocation, "counters"),
                                             .host_inputs = flag_given(invocation, "host-inputs"),
                                             .check = flag_value(invocation, "check"),
                                             .overrides = &settings->overrides,
                                         }};
    struct replay_options *options = &settings->options;
    if (options->counters && (options->compile_only || flag_given(invocation, "race")))
        return !complain("--counters goes with neither --compile-only nor --race");
    return read_case(invocation, &options->only_case) && read_includes(invocation, settings) &&
           read_task(invocation, settings) &&
           flag_number(invocation, "timeout", 0.001, 1e7, &options->limits.timeout_s) &&
           flag_number(invocation, "memory", 0.1, 1e6, &options->limits.memory_gb) &&
           read_overrides(invocation, &settings->overrides);
}

void replay_settings_release(struct replay_settings *settings)
{
    if (settings->tasks)
        task_finder_release(settings->tasks);
    task_release(&settings->task);
    arena_release(&settings->arena);
}

bool replay_supply_reference(const struct invocation *invocation,
                             const struct replay_options *options, struct run *run,
                             struct error *error)
{
    if (!options->reference.data || (text_exists(&run->reference.text) &&
                                     !str_starts_with(str_of(run->reference.note), "attached")))
        return true;
    /* It would take the place of a task that can be replayed. */
    if (!options->check && task_layout_of(flag_value(invocation, "ref")) == TASK_FOLDER)
        return true;
    store_begin(invocation->store);
    store_attach_reference(invocation->store, run->summary.key, options->reference,
                           options->task_path);
    return store_commit(invocation->store, error);
}

bool replay_attach_tasks(const struct invocation *invocation, const struct run_selection *runs,
                         struct error *error)
{
    struct arena arena = {0};
    const char *folder = flag_value(invocation, ref_holds_many(invocation) ? "ref" : "tasks");
    if (!folder)
        return true;
    folder = path_absolute(&arena, folder);
    struct attach_outcome outcome = {0};
    int64_t *keys = xcalloc(runs->len + 1, sizeof *keys);
    for (size_t i = 0; i < runs->len; i++)
        keys[i] = runs->items[i]->key;
    bool ok =
        reference_attach_checkout(invocation->store, keys, runs->len, folder, &outcome, error);
    if (ok && outcome.missing)
        complain("runs still without a reference: %zu; %s", outcome.missing, error->message);
    free(keys);
    arena_release(&arena);
    return ok;
}
