#include "tui/views/version_chart.h"

#include "tui/views/labels.h"
#include "tui/widgets/chart.h"

struct timing {
    struct version version;
    double us, rounding_us;
    const struct replay_result *replay; /* NULL for a logged time */
};

typedef VEC(struct timing) timing_list;

static bool timed_alike(const struct replay_result *a, const struct replay_result *b)
{
    return a == b || (str_equal(str_of(a->gpu), str_of(b->gpu)) &&
                      str_equal(str_of(a->timer), str_of(b->timer)) &&
                      str_equal(str_of(a->rules.name), str_of(b->rules.name)));
}

/* Of the versions in [start, end) that have a time from that source. */
static timing_list timings_of(struct open_run *run, size_t start, size_t end, bool replayed)
{
    timing_list timings = {0};
    for (size_t row = start; row < end; row++) {
        struct version version = version_of(run, (int64_t)row + 1);
        const struct logged *logged = &version_kernel(version)->logged;
        struct timing timing = {version, logged->time_us, logged->rounding_us, NULL};
        const struct replay_result *replay = replayed ? version_replay(version) : NULL;
        if (replayed)
            timing = (struct timing){version, replay ? replay->time_us : NAN, 0, replay};
        if (isfinite(timing.us))
            VEC_PUSH(&timings, timing);
    }
    return timings;
}

static void draw_timing(struct area row, const struct timing *timing, double longest_us,
                        bool is_lowest)
{
    enum { NAME_WIDTH = 6, TIME_WIDTH = 18 };
    struct line line = {0};
    say_version(&line, timing->version);
    area_put(area_take_left(&row, NAME_WIDTH), &line);
    struct area track = row;
    area_take_right(&track, TIME_WIDTH);
    area_take_left(
        &row, 1 + chart_bar(track, timing->us / longest_us, is_lowest ? ROLE_GOOD : ROLE_ACCENT));
    area_printf(row, is_lowest ? ROLE_GOOD : ROLE_PLAIN, "%s%s",
                format_logged_time(timing->us, timing->rounding_us).text,
                is_lowest ? " lowest" : "");
    line_release(&line);
}

static void draw_timings(struct area area, const timing_list *timings, int64_t cursor, bool are_all)
{
    const struct timing *lowest = timings->items;
    double longest_us = 0;
    size_t first = 0, rows = (size_t)area.height - 1;
    bool alike = true;
    VEC_EACH (timing, timings) {
        lowest = timing->us < lowest->us ? timing : lowest;
        longest_us = fmax(longest_us, timing->us);
        alike &= timed_alike(timing->replay, timings->items->replay);
        first += timing->version.kernel < cursor;
    }
    struct area heading = area_take_top(&area, 1);
    area_fill(heading, L'─', ROLE_RULE);
    area_printf(heading, ROLE_FAINT, "─ time by version, %s%s ",
                lowest->replay ? "replayed" : "logged", alike ? "" : " under different conditions");
    area_take_left(&area, PANE_LEFT_MARGIN);
    first = MIN(first - MIN(first, rows / 2), timings->len - rows);
    for (size_t i = first; i < first + rows; i++)
        draw_timing(area_take_top(&area, 1), &timings->items[i], longest_us,
                    are_all && alike && timings->len > 1 && &timings->items[i] == lowest);
}

void version_chart_draw(struct open_run *run, size_t cursor, struct area *list_area)
{
    enum { REACH = 100 }; /* versions on either side of the cursor */
    size_t count = run->run->kernels.len;
    size_t start = cursor - MIN(cursor, REACH), end = MIN(cursor + REACH, count);
    timing_list logged = timings_of(run, start, end, false);
    timing_list replayed = timings_of(run, start, end, true);
    const timing_list *shown = replayed.len > 1 || replayed.len >= logged.len ? &replayed : &logged;
    size_t height = (size_t)list_area->height, spare = height - MIN(height, count + 2);
    size_t room = MAX(height / 2, spare);
    if (shown->len && room > 2) {
        struct area chart = area_take_bottom(list_area, (int)MAX(MIN(shown->len + 1, room), spare));
        draw_timings(area_take_top(&chart, (int)MIN(shown->len + 1, room)), shown,
                     (int64_t)cursor + 1, end - start == count);
    }
    VEC_RELEASE(&logged);
    VEC_RELEASE(&replayed);
}
