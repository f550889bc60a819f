#include "cli/replay/output.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/output/sheet.h"
#include "core/base/display.h"
#include "core/explain/counters_sheet.h"

enum { LABEL_WIDTH = 11, LOGGED_WIDTH = 18 };

static atomic_bool interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    atomic_store(&interrupted, true);
}

void replay_clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void replay_show_progress(struct str text)
{
    struct winsize size = {0};
    struct buf line = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    display_line(&line, text, size.ws_col ? size.ws_col - 1U : 79);
    fprintf(stderr, "\r%s\033[K", buf_cstr(&line));
    buf_release(&line);
}

void replay_show_stage(const struct replay_progress *progress)
{
    static char told[sizeof progress->provisional];
    if (progress->provisional[0] && strcmp(told, progress->provisional) != 0) {
        replay_clear_progress();
        complain("provisional, until the stock build has run: %s", progress->provisional);
    }
    memcpy(told, progress->provisional, sizeof told);

    struct buf text = {0};
    buf_printf(&text, "%s%s%s", replay_stage_names[progress->stage],
               progress->detail[0] ? ": " : "", progress->detail);
    if (progress->total)
        buf_printf(&text, " (%d/%d)", progress->done, progress->total);
    replay_show_progress(buf_str(&text));
    buf_release(&text);
}

static void show_progress(void *context, const struct replay_progress *progress)
{
    (void)context;
    replay_show_stage(progress);
}

atomic_bool *replay_catch_interrupts(void)
{
    /* A second signal kills us at once; the worker then ends what is running. */
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}

struct replay_watcher replay_watch_from_terminal(void)
{
    return (struct replay_watcher){.on_progress = show_progress,
                                   .cancel = replay_catch_interrupts()};
}

static void print_cell(struct output *out, enum style style, const char *text, size_t width)
{
    output_str(out, style, str_of(text));
    output_pad(out, width - MIN(display_width(str_of(text)), width - 1));
}

static void print_for_people(struct output *out, const struct replay_result *result)
{
    struct description description = replay_describe(result);
    output_str(out, STYLE_NAME, str_of(result->claim.address));
    output_newline(out);
    output_pad(out, LABEL_WIDTH);
    print_cell(out, STYLE_HEADING, "LOGGED", LOGGED_WIDTH);
    output_str(out, STYLE_HEADING, str_of("HERE"));
    output_newline(out);
    VEC_EACH (row, &description.rows) {
        print_cell(out, STYLE_FAINT, row->label, LABEL_WIDTH);
        if (row->logged)
            print_cell(out, STYLE_PLAIN, row->logged, LOGGED_WIDTH);
        output_str(out, style_of_tone(row->tone), str_of(row->here));
        output_newline(out);
    }
    struct sheet counters = {0};
    sheet_add_counters_of_replay(&counters, result);
    if (counters.lines.len)
        output_newline(out);
    output_sheet(out, &counters);
    /* What a program or the user's own command prints is a part of its result. */
    bool is_wanted = result->convention >= CONVENTION_COMMAND && !result->samples && !result->race;
    if (description.output.len && (is_wanted || replay_exit_status(result) != EXIT_OK)) {
        output_newline(out);
        output_text(out, 2, STYLE_FAINT, description.output);
    }
    arena_release(&description.arena);
}

void replay_print(struct output *out, const struct replay_result *result, bool as_json)
{
    if (as_json)
        print_json_line(codec_write(&result_codec, result));
    else
        print_for_people(out, result);
    fflush(stdout);
}

enum exit_status replay_exit_status(const struct replay_result *result)
{
    const enum verdict verdicts[] = {result->verdict, result->strict_verdict,
                                     result->race ? result->race->rival_verdict : VERDICT_UNKNOWN};
    enum exit_status status = EXIT_OK;
    for (size_t i = 0; i < COUNT_OF(verdicts) && status == EXIT_OK; i++) {
        enum verdict verdict = verdicts[i];
        status = verdict == VERDICT_NOT_RUN    ? EXIT_TROUBLE
                 : verdict_is_failure(verdict) ? EXIT_NO
                                               : EXIT_OK;
    }
    return status;
}
