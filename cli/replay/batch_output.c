#include "cli/replay/batch_output.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/replay/output.h"
#include "core/base/display.h"
#include "core/base/units.h"
#include "core/query/describe_replay.h"

enum { ADDRESS_WIDTH = 17, VERDICT_WIDTH = 14, SPEEDUP_WIDTH = 8, PROBLEM_WIDTH = 28 };
enum { LOG_INTERVAL_S = 60 };

static void show_progress(const struct batch_progress *progress)
{
    static double logged_at;
    struct buf text = {0};
    buf_printf(&text, "%zu/%zu done, %zu building, %zu running; %s gone", progress->done,
               progress->total, progress->building, progress->running,
               format_duration(progress->elapsed_s).text);
    if (isfinite(progress->left_s))
        buf_printf(&text, ", about %s left", format_duration(progress->left_s).text);
    if (isatty(STDERR_FILENO)) {
        replay_show_progress(buf_str(&text));
    } else if (progress->elapsed_s - logged_at >= LOG_INTERVAL_S) {
        logged_at = progress->elapsed_s;
        complain("%s", text.data);
    }
    buf_release(&text);
}

struct batch batch_from_terminal(const struct invocation *invocation)
{
    return (struct batch){.python = flag_value(invocation, "python"),
                          .cancel = replay_catch_interrupts(),
                          .on_progress = show_progress};
}

static void print_cell(struct output *out, enum style style, struct str text, size_t width)
{
    struct buf cut = {0};
    size_t used = display_line(&cut, text, width - 1);
    output_str(out, style, buf_str(&cut));
    output_pad(out, width - used);
    buf_release(&cut);
}

static void print_line(void *context, const struct replay_result *result)
{
    struct output *out = context;
    enum verdict verdict = verdict_that_counts(result->verdict, result->strict_verdict);
    size_t used = ADDRESS_WIDTH + VERDICT_WIDTH + SPEEDUP_WIDTH + PROBLEM_WIDTH;
    struct buf why = {0}, cut = {0};
    struct explanation warning = explain_warning(result);
    if (result_fails_only_strictly(result)) {
        struct explanation strict = explain_failure(result);
        buf_printf(&why, "strict: %s: %.*s", strict.label, STR_ARG(str_of(strict.detail)));
    } else if (result->blame) {
        buf_printf(&why, "%s: ", explain_failure(result).label);
    } else if (verdict == VERDICT_CORRECT && warning.label) {
        buf_printf(&why, "warning: %s: %.*s", warning.label, STR_ARG(str_of(warning.detail)));
    }
    buf_add(&why, str_of(result->reason));
    replay_clear_progress();
    print_cell(out, STYLE_NAME, str_of(result->claim.address), ADDRESS_WIDTH + 1);
    print_cell(out, verdict_style(verdict), str_of(verdict_names[verdict]), VERDICT_WIDTH);
    print_cell(out, STYLE_PLAIN, str_of(format_speedup(speedup_that_counts(result)).text),
               SPEEDUP_WIDTH);
    if (why.len)
        print_cell(out, STYLE_PLAIN, str_of(result->problem), PROBLEM_WIDTH - 1);
    else
        output_str(out, STYLE_PLAIN, str_of(result->problem));
    display_line(&cut, buf_str(&why), MAX(out->width, used + 12) - used);
    output_str(out, STYLE_FAINT, buf_str(&cut));
    output_newline(out);
    fflush(stdout);
    buf_release(&why);
    buf_release(&cut);
}

static void print_json(void *context, const struct replay_result *result)
{
    replay_clear_progress();
    replay_print(context, result, true);
}

struct tally tally_to_output(struct output *out, bool as_json)
{
    return (struct tally){.on_added = as_json ? print_json : print_line, .context = out};
}

enum exit_status tally_print(const struct tally *tally)
{
    struct buf verdicts = {0};
    size_t added = tally->merges[MERGE_ADDED], known = tally->merges[MERGE_KNOWN];
    for (int verdict = VERDICT_CORRECT; verdict < VERDICT_COUNT; verdict++)
        if (tally->verdicts[verdict])
            buf_printf(&verdicts, "%s%zu %s", verdicts.len ? ", " : ": ", tally->verdicts[verdict],
                       verdict_names[verdict]);
    complain("%zu new result%s, %zu from before%s", added, added == 1 ? "" : "s", known,
             buf_cstr(&verdicts));
    if (tally->merges[MERGE_NO_VERSION])
        complain("left out, as their runs have changed or are not in this database: %zu",
                 tally->merges[MERGE_NO_VERSION]);
    buf_release(&verdicts);
    return tally->verdicts[VERDICT_CORRECT] + tally->verdicts[VERDICT_COMPILED] == added + known &&
                   !tally->merges[MERGE_NO_VERSION]
               ? EXIT_OK
               : EXIT_NO;
}

enum exit_status batch_conclude(const struct batch *batch, const struct tally *tally,
                                const struct error *error)
{
    replay_clear_progress();
    enum exit_status status =
        !error || tally->merges[MERGE_ADDED] ? tally_print(tally) : EXIT_TROUBLE;
    if (error)
        return complain("%s", error->message);
    if (atomic_load(batch->cancel))
        return complain("stopped; the same command goes on from here");
    return status;
}
