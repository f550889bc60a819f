#include "core/query/describe.h"

#include "core/base/scan.h"
#include "core/base/units.h"
#include "core/store/replays.h"

int64_t run_tokens(const struct run_summary *run)
{
    if (run->tokens_in < 0 || run->tokens_out < 0)
        return MAX(run->tokens_in, run->tokens_out);
    return run->tokens_in + MIN(run->tokens_out, INT64_MAX - run->tokens_in);
}

static void describe_speed(struct buf *out, size_t start, const struct logged *logged)
{
    if (!isnan(logged->time_us))
        buf_printf(out, "%s%s", out->len > start ? ", " : "",
                   format_logged_time(logged->time_us, logged->rounding_us).text);
    if (!isnan(logged->speedup))
        buf_printf(out, "%s%s", out->len > start ? ", " : "", logged_speedup_label(logged).text);
}

void describe_logged(struct buf *out, const struct logged *logged)
{
    size_t start = out->len;
    if (logged->verdict != VERDICT_UNKNOWN)
        buf_puts(out, verdict_names[logged->verdict]);
    describe_speed(out, start, logged);
}

void describe_verdict(struct buf *out, const struct replay_result *result)
{
    buf_printf(out, "%s%s",
               verdict_names[verdict_that_counts(result->verdict, result->strict_verdict)],
               result_fails_only_strictly(result) ? " (strict)" : "");
}

void describe_results(struct buf *out, struct store *store, const struct run *run,
                      const struct kernel *kernel)
{
    struct buf logged = {0};
    describe_logged(&logged, &kernel->logged);
    if (logged.len)
        buf_printf(out, "logged %s", logged.data);
    struct replay_result *replay = store_counted_replay(store, run, kernel);
    if (replay) {
        buf_puts(out, logged.len ? "; replayed " : "replayed ");
        describe_verdict(out, replay);
        describe_speed(out, 0,
                       &(struct logged){.time_us = replay->time_us, .speedup = replay->speedup});
    }
    result_free(replay);
    buf_release(&logged);
}

void describe_race(struct buf *out, const struct replay_result *result)
{
    const struct race *race = result->race;
    bool rival_leads = race->ratio > 1;
    buf_printf(out, "%s %s %s: %s against %s, on %s, %s",
               rival_leads ? race->rival : result->claim.address,
               race->winner ? "beat" : "tied with",
               rival_leads ? result->claim.address : race->rival,
               format_time(rival_leads ? race->rival_time_us : race->time_us).text,
               format_time(rival_leads ? race->time_us : race->rival_time_us).text,
               result->gpu ? result->gpu : "the CPU", result->replayed_at);
}

void describe_notes(struct buf *out, const struct run_summary *run)
{
    enum { LONGEST_EXCERPT = 60 };
    size_t start = out->len, texts = 0;
    note_describe(out, &(struct note){.tags = run->tags});
    VEC_EACH (note, &run->notes) {
        if (!note->text || texts++)
            continue;
        struct str text = str_of(note->text),
                   shown = str_head(text_before(text, "\n"), LONGEST_EXCERPT);
        struct label part = note_part(note);
        buf_printf(out, "%s%s%s%.*s%s", out->len > start ? " " : "", part.text + !!*part.text,
                   *part.text ? ": " : "", STR_ARG(shown), shown.len < text.len ? "…" : "");
    }
    if (texts > 1)
        buf_printf(out, " (+%zu)", texts - 1);
}
