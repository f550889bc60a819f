#include "gpu/sandbox/warm.h"
#include "cli/output/output.h"
#include "core/base/units.h"

static void print_worker(struct output *out, const struct warm_worker *worker, bool stop)
{
    int64_t users = worker->commands;
    char *state = users > 0 ? xasprintf("in use%s", stop ? ", then stops" : "")
                  : stop    ? xstrdup("stopped")
                            : xasprintf("stops in %s", format_duration(worker->idle_left_s).text);
    output_printf(out, STYLE_PLAIN, "%-8lld %-20s %-14.*s %.*s", (long long)worker->pid, state,
                  STR_ARG(str_of(worker->torch)), STR_ARG(str_of(worker->python)));
    output_newline(out);
    free(state);
}

static void print_for_people(struct output *out, const struct warm_workers *workers, bool stop)
{
    if (workers->len)
        output_printf(out, STYLE_HEADING, "%-8s %-20s %-14s %s", "PID", "STATE", "PYTORCH",
                      "PYTHON");
    else
        output_printf(out, STYLE_PLAIN, "No Python is being kept warm.");
    output_newline(out);
    VEC_EACH (worker, workers)
        print_worker(out, worker, stop);
    if (warm_minutes() > 0)
        output_printf(
            out, STYLE_FAINT,
            "A replay leaves one for %g idle minutes; WARPBACK_WARM_MINUTES=0 leaves none.",
            warm_minutes());
    else
        output_printf(out, STYLE_FAINT, "$WARPBACK_WARM_MINUTES has switched this off.");
    output_newline(out);
}

static enum exit_status run(struct invocation *invocation)
{
    struct output out;
    if (!output_init(&out, invocation))
        return EXIT_TROUBLE;
    bool stop = flag_given(invocation, "stop");
    struct arena arena = {0};
    struct warm_workers workers = warm_list(stop, &arena);
    if (!flag_given(invocation, "json"))
        print_for_people(&out, &workers, stop);
    else
        VEC_EACH (worker, &workers)
            print_json_line(codec_write(&warm_worker_codec, worker));
    arena_release(&arena);
    output_release(&out);
    return EXIT_OK;
}

static const struct flag flags[] = {
    {"stop", 0, NULL, "stop them; one that is in use stops when its commands end"},
    {"json", 0, NULL, "print one line of JSON for each"},
    {0},
};

const struct command warm_command = {
    .name = "warm",
    .arguments = "",
    .summary = "show or stop the Python that replay keeps warm",
    .details = "A replay leaves its Python running, with PyTorch imported and no hold on the GPU, "
               "so that\n"
               "the next starts at once. It stops after $WARPBACK_WARM_MINUTES idle minutes "
               "(default: 10;\n"
               "0 keeps none).",
    .examples = "warpback warm\nwarpback warm --stop",
    .flags = {flags, colour_flags},
    .run = run,
};
