#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output/output.h"
#include "cli/replay/resolve.h"
#include "core/base/json.h"
#include "core/base/units.h"
#include "core/store/overrides.h"
#include "import/additions/baseline.h"
#include "import/additions/examples.h"
#include "import/flags.h"
#include "import/import.h"
#include "import/measure/metric.h"
#include "import/references.h"

enum { BAR_CELLS = 24 };

/* What the flags add to the runs, once those are in. */
struct additions {
    struct baseline baseline;
    const char *model, *sweep; /* NULL if not given, and empty for the log's own */
    size_t references, baselines;
};

struct progress_bar {
    bool shows_bar;
};

static void erase_bar(struct progress_bar *screen)
{
    if (screen->shows_bar)
        fputs("\r\033[K", stderr);
    screen->shows_bar = false;
}

static void report(void *screen, const char *message)
{
    erase_bar(screen);
    complain("%s", message);
}

static void draw_bar(void *context, const struct import_progress *progress)
{
    struct progress_bar *screen = context;
    struct buf line = {0};
    if (progress->bytes_done <= progress->bytes && progress->bytes) {
        double share = (double)progress->bytes_done / (double)progress->bytes;
        buf_putc(&line, '[');
        for (int cell = 0; cell < BAR_CELLS; cell++)
            buf_putc(&line, cell < share * BAR_CELLS ? '#' : '.');
        buf_printf(&line, "] %3.0f%%  ", share * 100);
    }
    buf_printf(&line, "%s  %s of %s files", format_bytes((int64_t)progress->bytes_done).text,
               format_count((int64_t)progress->files_done).text,
               format_count((int64_t)progress->files).text);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col ? size.ws_col - 1 : 79, line.data);
    screen->shows_bar = true;
    buf_release(&line);
}

/* With no runs, this only checks the flags. */
static bool attach_references(struct invocation *invocation, const struct replay_settings *settings,
                              const struct import_summary *summary, size_t *attached)
{
    const int64_t *keys = summary->run_keys.items;
    size_t count = summary->run_keys.len;
    struct attach_outcome outcome = {0};
    struct error error;
    bool ok = true;
    if (flag_given(invocation, "ref") && flag_given(invocation, "tasks"))
        ok = error_set(&error, "give --ref or --tasks, not both");
    else if (settings->task.layout == TASK_FOLDER)
        ok = error_set(&error, "'%s' is no task of a known layout; give it to replay, with --check",
                       flag_value(invocation, "ref"));
    else if (settings->task.layout)
        ok = reference_attach_task(invocation->store, keys, count, &settings->task, count == 1,
                                   &outcome.attached, &error);
    else if (settings->tasks)
        ok = reference_attach_checkout(invocation->store, keys, count, settings->tasks->folder,
                                       &outcome, &error);
    *attached = outcome.attached;
    if (!ok || outcome.missing == 1)
        complain("%s", error.message);
    else if (outcome.missing)
        complain("%zu runs still have no reference; the first: %s", outcome.missing, error.message);
    return ok;
}

static bool read_additions(const struct invocation *invocation, struct additions *additions)
{
    struct error error;
    for (struct flag_reader set = {invocation, "set", 0, NULL}; flag_next(&set);) {
        struct str rest = str_of(set.value);
        const char **name = str_consume(&rest, "model=")   ? &additions->model
                            : str_consume(&rest, "sweep=") ? &additions->sweep
                                                           : NULL;
        if (!name)
            return !complain("--set takes model=NAME or sweep=NAME, not '%s'", set.value);
        if (*name)
            return !complain("--set names the %s twice",
                             name == &additions->model ? "model" : "sweep");
        *name = rest.data;
    }
    const char *path = flag_value(invocation, "baseline");
    return !path || baseline_read(&additions->baseline, path, &error) ||
           !complain("%s", error.message);
}

static bool apply_additions(const struct invocation *invocation,
                            const struct import_options *options,
                            const struct import_summary *summary, struct additions *additions)
{
    struct store *store = invocation->store;
    struct error error;
    if (!flag_given(invocation, "set") && !flag_given(invocation, "baseline"))
        return true;
    store_begin(store);
    VEC_EACH (key, &summary->run_keys) {
        if (additions->model)
            store_set_name(store, *key, "model", *additions->model ? additions->model : NULL);
        if (additions->sweep)
            store_set_name(store, *key, "sweep", *additions->sweep ? additions->sweep : NULL);
    }
    if (flag_given(invocation, "baseline"))
        additions->baselines = baseline_apply(&additions->baseline, store, summary->run_keys.items,
                                              summary->run_keys.len, options);
    return store_commit(store, &error) || !complain("%s", error.message);
}

static void print_record(const struct import_summary *summary, const struct additions *additions)
{
    json_t *record = json_object();
    json_put_count(record, "added", (int64_t)summary->added);
    json_put_count(record, "updated", (int64_t)summary->updated);
    json_put_count(record, "unchanged", (int64_t)summary->unchanged);
    json_put_count(record, "refused", (int64_t)summary->refused);
    json_put_count(record, "skipped", (int64_t)summary->skipped);
    json_put_count(record, "references", (int64_t)additions->references);
    json_put_count(record, "baselines", (int64_t)additions->baselines);
    json_put_count(record, "notes", (int64_t)summary->new_notes);
    print_json_line(record);
}

static void print_summary(const struct import_summary *summary, const struct additions *additions)
{
    fprintf(stderr, "runs: %zu added, %zu updated, %zu unchanged; files: %zu refused, %zu skipped",
            summary->added, summary->updated, summary->unchanged, summary->refused,
            summary->skipped);
    if (additions->references)
        fprintf(stderr, "; references: %zu attached", additions->references);
    if (additions->baselines)
        fprintf(stderr, "; baseline times: %zu given", additions->baselines);
    if (summary->notes)
        fprintf(stderr, "; notes: %zu merged, %zu unchanged", summary->new_notes,
                summary->notes - summary->new_notes);
    fputc('\n', stderr);
    if (summary->skipped && !summary->run_keys.len && !summary->refused && !summary->notes)
        complain("no log found; to import plain kernel files, name them or give --ref");
}

/* An empty value forgets the flag. The caller frees *repository. */
static bool read_flags(const struct invocation *invocation, struct import_flags *given,
                       char **repository)
{
    struct error error;
    *given = (struct import_flags){flag_value(invocation, "metric"),
                                   flag_value(invocation, "metric-unit"),
                                   flag_value(invocation, "repo")};
    bool ok = metric_rule_check(&(struct metric_rule){given->metric, given->unit}, &error);
    if (ok && flag_is_on(given->repository)) {
        given->repository = *repository = repository_find(given->repository, &error);
        ok = *repository;
    }
    if (!ok)
        complain("%s", error.message);
    return ok;
}

static enum exit_status import_all(struct invocation *invocation,
                                   const struct replay_settings *settings,
                                   struct additions *additions)
{
    struct progress_bar screen = {0};
    struct import_summary summary = {0};
    if (!attach_references(invocation, settings, &summary, &additions->references))
        return EXIT_TROUBLE;
    bool can_draw = isatty(STDERR_FILENO) && !str_is(str_of(getenv("TERM")), "dumb");
    struct import_options options = {.report = report,
                                     .progress = can_draw ? draw_bar : NULL,
                                     .context = &screen,
                                     .all_files = flag_given(invocation, "all-files"),
                                     .has_reference = settings->task.layout != TASK_NONE,
                                     .python = flag_value(invocation, "python")};
    char *repository = NULL;
    if (!read_flags(invocation, &options.flags, &repository))
        return EXIT_TROUBLE;
    if (flag_given(invocation, "examples"))
        import_examples(invocation->store, &options, &summary);
    else
        import_with_tasks(invocation, settings, &options, &summary);
    free(repository);
    erase_bar(&screen);
    bool ok = !summary.failed &&
              attach_references(invocation, settings, &summary, &additions->references) &&
              apply_additions(invocation, &options, &summary, additions);
    bool refusal_says_all =
        summary.refused == 1 && !summary.run_keys.len && invocation->args.len == 1;
    if (flag_given(invocation, "json"))
        print_record(&summary, additions);
    else if (!refusal_says_all)
        print_summary(&summary, additions);
    import_summary_release(&summary);
    return !ok ? EXIT_TROUBLE : summary.refused ? EXIT_NO : EXIT_OK;
}

static enum exit_status run_import(struct invocation *invocation)
{
    struct replay_settings settings;
    struct additions additions = {0};
    if (flag_given(invocation, "examples") == (invocation->args.len > 0))
        return complain("usage: warpback import %s; see --help", invocation->command->arguments);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes is reported like a full disk */
    if (!invocation_store(invocation))
        return EXIT_TROUBLE;
    enum exit_status status =
        replay_settings_read(&settings, invocation) && read_additions(invocation, &additions)
            ? import_all(invocation, &settings, &additions)
            : EXIT_TROUBLE;
    baseline_release(&additions.baseline);
    replay_settings_release(&settings);
    return status;
}

static const struct flag flags[] = {
    {"ref", 0, "PATH", "a reference or a task's folder, for a single run or those that have none"},
    {"tasks", 0, "DIR", "find missing references in this checkout of the benchmark"},
    {"baseline", 0, "FILE",
     "KernelBench's baseline_time_torch.json, to give a run folder speedups"},
    {"set", 0, "FIELD=NAME...", "name the runs' model or sweep; an empty NAME restores the log's"},
    {"examples", 0, NULL, "import the example logs, as the sweep '" EXAMPLES_SWEEP "'"},
    {"all-files", 0, NULL, "version every file that an agent edits, not only kernel files"},
    {"repo", 0, "DIR", "the git repository that the agent worked in, for what its log never shows"},
    {"metric", 0, "REGEX", "find times in tools' outputs; the first group is the figure"},
    {"metric-unit", 0, "UNIT", "that figure's unit: us, ms, ns or s"},
    {"python", 0, "EXE", "a Python with pyarrow, for Parquet files"},
    {"json", 0, NULL, "print the summary as a JSON object"},
    {0},
};

const struct command import_command = {
    .name = "import",
    .arguments = "PATH... | - | --examples",
    .summary = "read logs into the database",
    .details = "A path is a log, a folder or an archive (gz, zst, tar, zip); - is standard input.\n"
               "Formats are found by content. Importing again changes nothing, and a log that has\n"
               "grown updates its run. A folder's other files are skipped.\n"
               "What 'warpback notes --json' wrote is merged into your notes.\n"
               "--set, --baseline, --repo, --metric and its unit are remembered; an empty "
               "value\nforgets one.\n"
               "The status is 1 if a file was refused; the rest are still imported.",
    .examples =
        "warpback import runs/ sweep.tar.gz\n"
        "warpback import runs/my_run --tasks ~/KernelBench --baseline baseline_time_torch.json\n"
        "warpback import chats/ --set model=my-model --set sweep=trial\n"
        "warpback import kernel.py --ref task.py\n"
        "warpback import session.jsonl --repo ~/work --metric 'time: ([0-9.]+)'\n"
        "ssh box cat trajectory.json | warpback import -",
    .flags = {flags},
    .max_args = ANY_NUMBER,
    .run = run_import,
};
