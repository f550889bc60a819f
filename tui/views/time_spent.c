#include "tui/views/time_spent.h"

#include "core/base/display.h"
#include "core/tally/stats.h"
#include "tui/widgets/chart.h"

struct time_spent_work {
    struct run_set runs;
    struct time_shares shares;
};

static void add_up(struct store *store, void *argument)
{
    struct time_spent_work *work = argument;
    stats_time(store, &work->runs.runs, &work->shares);
}

static void release(void *argument)
{
    struct time_spent_work *work = argument;
    run_set_release(&work->runs);
    time_shares_release(&work->shares);
}

struct background *time_spent_start(const struct store *store, struct run_set runs)
{
    static const struct background_ops ops = {add_up, release};
    struct time_spent_work *work = xmalloc(sizeof *work);
    *work = (struct time_spent_work){.runs = runs};
    return background_start(store, &ops, work);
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

void time_spent_describe(struct document *document, struct background *time_spent)
{
    enum { WIDEST_LABEL = 32 };
    const struct time_spent_work *work = background_result(time_spent);
    struct line *heading = &document_heading(document, "where the time went")->title;
    if (!work || !(work->shares.total_s > 0)) {
        line_puts(heading, ROLE_FAINT, work ? "  no times are logged" : "  adding up…");
        return;
    }
    line_printf(heading, ROLE_FAINT, "  %s in all", format_duration(work->shares.total_s).text);
    size_t width = 0;
    VEC_EACH (share, &work->shares)
        width = MAX(width, display_width(str_of(share->name)));
    VEC_EACH (share, &work->shares)
        add_share(document, share, work->shares.total_s, (int)MIN(width, WIDEST_LABEL));
}
