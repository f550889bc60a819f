#include "core/query/describe.h"

#include "core/base/units.h"
#include "core/store/replays.h"

int64_t run_tokens(const struct run_summary *run)
{
    if (run->tokens_in < 0 || run->tokens_out < 0)
        return MAX(run->tokens_in, run->tokens_out);
    return run->tokens_in + MIN(run->tokens_out, INT64_MAX - run->tokens_in);
}

static void describe_speed(struct buf *out, size_t start, double time_us, double rounding_us,
                           double speedup)
{
    if (!isnan(time_us))
        buf_printf(out, "%s%s", out->len > start ? ", " : "",
                   format_logged_time(time_us, rounding_us).text);
    if (!isnan(speedup))
        buf_printf(out, "%s%s", out->len > start ? ", " : "", format_speedup(speedup).text);
}

void describe_logged(struct buf *out, const struct logged *logged)
{
    size_t start = out->len;
    if (logged->verdict != VERDICT_UNKNOWN)
        buf_puts(out, verdict_names[logged->verdict]);
    describe_speed(out, start, logged->time_us, logged->rounding_us, logged->speedup);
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
        describe_speed(out, 0, replay->time_us, 0, replay->speedup);
    }
    result_free(replay);
    buf_release(&logged);
}
