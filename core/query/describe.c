#include "core/query/describe.h"

#include "core/base/units.h"
#include "core/store/replays.h"

int64_t run_tokens(const struct run_summary *run)
{
    if (run->tokens_in < 0 || run->tokens_out < 0)
        return MAX(run->tokens_in, run->tokens_out);
    return run->tokens_in + MIN(run->tokens_out, INT64_MAX - run->tokens_in);
}

void describe_logged(struct buf *out, const struct logged *logged)
{
    size_t start = out->len;
    if (logged->verdict != VERDICT_UNKNOWN)
        buf_puts(out, verdict_names[logged->verdict]);
    if (!isnan(logged->time_us))
        buf_printf(out, "%s%s", out->len > start ? ", " : "",
                   format_logged_time(logged->time_us, logged->rounding_us).text);
    if (!isnan(logged->speedup))
        buf_printf(out, "%s%s", out->len > start ? ", " : "", format_speedup(logged->speedup).text);
}

void describe_results(struct buf *out, struct store *store, const struct run *run,
                      const struct kernel *kernel)
{
    struct buf logged = {0};
    describe_logged(&logged, &kernel->logged);
    if (logged.len)
        buf_printf(out, "logged %s", logged.data);
    json_t *replay = store_latest_replay(store, run, kernel);
    if (replay) {
        buf_puts(out, logged.len ? "; replayed " : "replayed ");
        describe_logged(out, &(struct logged){
                                 .verdict = verdict_from_name(json_get_string(replay, "verdict")),
                                 .time_us = json_get_number(replay, "time_us"),
                                 .speedup = json_get_number(replay, "speedup"),
                             });
    }
    json_decref(replay);
    buf_release(&logged);
}
