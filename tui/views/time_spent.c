#include "tui/views/time_spent.h"

#include "core/base/display.h"
#include "core/query/stats.h"
#include "tui/widgets/chart.h"

struct job {
    struct run_set runs;
    struct time_shares shares;
};

static void add_up(struct store *store, void *argument)
{
    struct job *job = argument;
    stats_time(store, &job->runs.runs, &job->shares);
}

static void release(void *argument)
{
    struct job *job = argument;
    run_set_release(&job->runs);
    time_shares_release(&job->shares);
}

struct errand *time_spent_start(const struct store *store, struct run_set runs)
{
    static const struct errand_ops ops = {add_up, release};
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){.runs = runs};
    return errand_start(store, &ops, job);
}

static void add_share(struct document *document, const struct time_share *share, double total_s,
                      int label_width)
{
    static const enum role roles[] = {[SPENT_ON_MODEL] = ROLE_VERSION,
                                      [SPENT_ON_TOOL] = ROLE_ACCENT,
                                      [SPENT_ON_OTHER] = ROLE_FAINT};
    struct bar bar = {share->name, label_width, share->seconds / total_s, roles[share->spender]};
    struct line *line = &document_bar(document, 1, bar)->title;
    line_printf(line, ROLE_STRONG, "%3.0f%%", 100 * bar.share);
    line_printf(line, ROLE_PLAIN, " %6s", format_duration(share->seconds).text);
    if (share->count != UNKNOWN)
        line_printf(line, ROLE_FAINT, "  %s×", format_count(share->count).text);
    if (share->failed_s > 0)
        line_printf(line, ROLE_FAINT, ", %s failing", format_duration(share->failed_s).text);
}

void time_spent_describe(struct document *document, struct errand *time_spent)
{
    enum { WIDEST_LABEL = 32 };
    const struct job *job = errand_result(time_spent);
    struct line *heading = &document_heading(document, "where the time went")->title;
    if (!job || !(job->shares.total_s > 0)) {
        line_puts(heading, ROLE_FAINT, job ? "  no times are logged" : "  adding up…");
        return;
    }
    line_printf(heading, ROLE_FAINT, "  %s in all", format_duration(job->shares.total_s).text);
    size_t width = 0;
    VEC_EACH (share, &job->shares)
        width = MAX(width, display_width(str_of(share->name)));
    VEC_EACH (share, &job->shares)
        add_share(document, share, job->shares.total_s, (int)MIN(width, WIDEST_LABEL));
}
