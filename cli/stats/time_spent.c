/* Where the runs' time went. */
#include "cli/stats/tables.h"

static const struct heading time_headings[] = {
    {.title = "SPENT ON", .least = 12},
    {.title = "TIME", .is_number = true},
    {.title = "SHARE", .is_number = true},
    {.title = "COUNT", .is_number = true},
    {.title = "EACH", .is_number = true},
    {.title = "IN FAILURES", .is_number = true},
    {0},
};

static void list_share(struct listing *listing, const struct time_share *share, double total_s)
{
    static const char *const kinds[] = {
        [SPENT_ON_MODEL] = "model", [SPENT_ON_TOOL] = "tool", [SPENT_ON_OTHER] = "other"};
    double failed_s = share->spender == SPENT_ON_TOOL ? share->failed_s : NAN;
    if (listing->format == LISTING_TABLE) {
        listing_cell(listing, share->spender == SPENT_ON_TOOL ? STYLE_NAME : STYLE_HEADING,
                     share->name);
        listing_cell(listing, STYLE_PLAIN, format_duration(share->seconds).text);
        listing_cell(listing, STYLE_PLAIN, format_share(share->seconds / total_s).text);
        listing_cell(listing, STYLE_PLAIN, format_count(share->count).text);
        listing_cell(
            listing, STYLE_PLAIN,
            format_duration(share->count > 0 ? share->seconds / (double)share->count : NAN).text);
        listing_cell(listing, STYLE_PLAIN, format_duration(failed_s).text);
        return;
    }
    json_t *record = json_object();
    json_put_string(record, "kind", kinds[share->spender]);
    json_put_string(record, "name", share->name);
    json_put_number(record, "seconds", share->seconds);
    json_put_number(record, "share", share->seconds / total_s);
    json_put_count(record, "count", share->count);
    json_put_number(record, "failed_s", failed_s);
    listing_record(listing, record);
}

void list_time_spent(struct listing *listing, struct store *store, const struct run_selection *runs)
{
    struct time_shares shares = {0};
    listing->headings = time_headings;
    stats_time(store, runs, &shares);
    if (!shares.len)
        complain("the logs of these runs hold no times");
    VEC_EACH (share, &shares)
        list_share(listing, share, shares.total_s);
    time_shares_release(&shares);
}
