#include "cli/replay/keep.h"

#include <stdio.h>

#include "core/query/describe.h"
#include "core/query/describe_replay.h"
#include "import/text/text.h"

struct kept_state kept_state_of(const struct target *target, const struct job *job)
{
    struct arena *arena = &target->run->arena;
    const char *path = target->kernel->path;
    return (struct kept_state){.origin = target->run,
                               .path = path == target->name ? path_part(path, 0).data : path,
                               .source = target->source->text.body,
                               .reference = arena_copy(arena, job->reference),
                               .task_path = arena_strdup(arena, job->task_path),
                               .only_case = job->only_case};
}

bool keep_state(struct store *store, const struct kept_state *state, struct kept_place *place)
{
    struct error error;
    return store_keep(store, state, place, &error) || !complain("not kept: %s", error.message);
}

static void add_change(struct output *out, const struct kept_place *place)
{
    double change = place->time_us / place->best_us - 1;
    if (isnan(place->time_us))
        return;
    if (isnan(change))
        output_str(out, STYLE_FAINT, str_of("  the first time to beat"));
    else
        output_printf(out, change < 0 ? STYLE_GOOD : STYLE_PLAIN,
                      "  %.1f%% %s time than k%d (%s)%s", 100 * fabs(change),
                      change < 0 ? "less" : "more", (int)place->best_kernel,
                      format_time(place->best_us).text,
                      change < 0 && place->best_kernel != place->kernel ? ": new best" : "");
}

static json_t *kept_record(const struct replay_result *result, const struct kept_place *place)
{
    json_t *record = codec_write(&result_codec, result);
    json_object_set_new(record, "kept_as", json_sprintf("%s:k%d", place->id, (int)place->kernel));
    json_put_count(record, "best_kernel", place->best_kernel);
    json_put_number(record, "best_us", place->best_us);
    return record;
}

void print_kept(struct output *out, const struct replay_result *result,
                const struct kept_place *place, bool as_json)
{
    if (as_json) {
        print_json_line(kept_record(result, place));
        return;
    }
    replay_print(out, result, false);
    output_newline(out);
    output_printf(out, STYLE_NAME, "kept as %s:k%d", place->id, (int)place->kernel);
    add_change(out, place);
    output_newline(out);
    fflush(stdout);
}

static void add_result(struct output *out, const struct replay_result *result,
                       const struct kept_place *place)
{
    enum verdict verdict = verdict_that_counts(result->verdict, result->strict_verdict);
    struct buf words = {0};
    describe_verdict(&words, result);
    output_str(out, verdict_style(verdict), buf_str(&words));
    buf_release(&words);
    if (!isnan(place->time_us))
        output_printf(out, STYLE_HEADING, "  %s", format_time(place->time_us).text);
    if (!isnan(place->time_us) && !isnan(speedup_that_counts(result)))
        output_printf(out, STYLE_PLAIN, "  %s", format_speedup(speedup_that_counts(result)).text);
    add_change(out, place);
    if (result->cause)
        output_printf(out, STYLE_PLAIN, "  %s",
                      explain_failure(result).detail ? explain_failure(result).detail
                                                     : explain_failure(result).label);
}

void print_kept_briefly(struct output *out, const struct replay_result *result,
                        const struct kept_place *place)
{
    output_printf(out, STYLE_NAME, "k%-3d ", (int)place->kernel);
    if (result)
        add_result(out, result, place);
    else
        output_str(out, STYLE_FAINT, str_of("kept without a result"));
    output_newline(out);
    fflush(stdout);
}
