#include "core/explain/figure_diff.h"

#include "core/explain/counters_sheet.h"
#include "core/explain/roofline.h"

enum { LABEL_WIDTH = 22, CELL_WIDTH = 12, CHANGE_WIDTH = 12, BAR_CELLS = 9 };
enum { LARGEST_CHANGES = 10, HOT_LINES = 3 };

#define CLEAR_TIME_RATIO 1.03
#define CLEAR_SIZE 0.1 /* about a tenth */
#define FULL_BAR_SIZE 1.4

static const char *const origin_names[FIGURE_ORIGIN_COUNT] = {"logged", "replayed"};

#define RECORD figure_change
static const struct codec change_codec = RECORD_CODEC(
    FIELD(figure), FIELD_AS(origin, WORD_IN(origin_names)), FIELD(left), FIELD(right), FIELD(size));
#undef RECORD

#define RECORD reason
static const struct codec reason_codec = RECORD_CODEC(FIELD(rule), FIELD(text));
#undef RECORD

#define RECORD figure_diff
const struct codec figure_diff_codec =
    RECORD_CODEC(FIELD(faster), FIELD(verdict), FIELD_AS(reasons, LIST_OF(&reason_codec)),
                 FIELD_AS(figures, LIST_OF(&change_codec)));
#undef RECORD

static int by_size(const void *a, const void *b)
{
    const struct figure_change *one = a, *other = b;
    double sizes[] = {isnan(one->size) ? -1 : one->size, isnan(other->size) ? -1 : other->size};
    if (one->origin != other->origin)
        return one->origin == FROM_REPLAY ? -1 : 1;
    if (sizes[0] != sizes[1])
        return sizes[0] > sizes[1] ? -1 : 1;
    return one->counter < other->counter ? -1 : 1;
}

static void list_changes(struct figure_diff *diff)
{
    for (enum figure_origin origin = 0; origin < FIGURE_ORIGIN_COUNT; origin++) {
        for (enum counter counter = 0; counter < COUNTER_REF_LAUNCHES; counter++) {
            double left = diff->side[0].of[origin].values[counter],
                   right = diff->side[1].of[origin].values[counter];
            double floor = counter_traits[counter].floor;
            if (!isnan(left) || !isnan(right))
                ARENA_PUSH(&diff->arena, &diff->figures,
                           (struct figure_change){
                               counter_traits[counter].field, counter, origin, left, right,
                               left == right ? 0 : fabs(log((right + floor) / (left + floor)))});
        }
    }
    if (diff->figures.len)
        qsort(diff->figures.items, diff->figures.len, sizeof *diff->figures.items, by_size);
}

/* NULL if their replays can be compared. */
static const char *obstacle(const struct replay_result *left, const struct replay_result *right)
{
    if (!str_equal(str_of(left->gpu), str_of(right->gpu)))
        return "they were replayed on different devices";
    if (!left->precise != !right->precise ||
        (!left->precise && !str_equal(str_of(left->timer), str_of(right->timer))))
        return "they were timed in different ways";
    if (left->examined_case != right->examined_case ||
        !str_equal(str_of(left->inputs), str_of(right->inputs)))
        return "they were replayed on different inputs";
    return NULL;
}

/* How far its time may be off. */
static double slack_of(const struct version_figures *version, enum figure_origin origin)
{
    if (origin == FROM_LOG)
        return fmax(version->logged_rounding_us, 0);
    const struct replay_result *replay = version->replay;
    const struct sample_summary *samples = replay->precise ? replay->precise : replay->samples;
    return samples ? fmax(samples->spread_us / 2, 0) : 0;
}

static bool both_have(const struct figure_diff *diff, enum figure_origin origin,
                      enum counter counter)
{
    return diff->side[0].of[origin].values[counter] > 0 &&
           diff->side[1].of[origin].values[counter] > 0;
}

static void compare_times(struct figure_diff *diff, enum counter time)
{
    enum figure_origin origin = diff->origin;
    bool left_wins = diff->side[0].of[origin].values[time] < diff->side[1].of[origin].values[time];
    const struct version_figures *fast = &diff->side[!left_wins], *slow = &diff->side[left_wins];
    double fast_us = fast->of[origin].values[time], slow_us = slow->of[origin].values[time];
    const char *times = arena_printf(
        &diff->arena, "%s against %s%s", format_counter_of(fast, origin, time).text,
        format_counter_of(slow, origin, time).text, origin == FROM_LOG ? ", as logged" : "");
    if (slow_us < CLEAR_TIME_RATIO * fast_us ||
        slow_us - fast_us <= slack_of(fast, origin) + slack_of(slow, origin)) {
        diff->verdict = arena_printf(&diff->arena, "neither is clearly faster: %s", times);
        return;
    }
    diff->faster = fast->name;
    diff->verdict = arena_printf(&diff->arena, "%s is %s as fast as %s: %s", fast->name,
                                 format_speedup(slow_us / fast_us).text, slow->name, times);
    diff->reasons = find_reasons(&fast->of[origin], &slow->of[origin], &diff->arena);
}

struct figure_diff figure_diff_of(struct version_figures left, struct version_figures right)
{
    struct figure_diff diff = {.side = {left, right}, .verdict = "they have no times to compare"};
    list_changes(&diff);
    bool are_replayed = both_have(&diff, FROM_REPLAY, COUNTER_CALL_TIME) ||
                        both_have(&diff, FROM_REPLAY, COUNTER_TIME);
    const char *why = are_replayed ? obstacle(left.replay, right.replay) : NULL;
    diff.origin = are_replayed && !why ? FROM_REPLAY : FROM_LOG;
    if (both_have(&diff, diff.origin, COUNTER_CALL_TIME))
        compare_times(&diff, COUNTER_CALL_TIME);
    else if (both_have(&diff, diff.origin, COUNTER_TIME))
        compare_times(&diff, COUNTER_TIME);
    else if (why)
        diff.verdict = arena_printf(&diff.arena, "their times do not compare: %s", why);
    return diff;
}

bool figures_differ(const struct figure_diff *diff)
{
    VEC_EACH (change, &diff->figures)
        if (change->size >= CLEAR_SIZE)
            return true;
    return diff->faster;
}

void sheet_add_verdict(struct sheet *sheet, const struct figure_diff *diff)
{
    sheet_line(sheet);
    sheet_add(sheet, diff->faster ? TONE_STRONG : TONE_PLAIN, "%s", diff->verdict);
    VEC_EACH (reason, &diff->reasons) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_GOOD, "•");
        sheet_tab(sheet, 2);
        sheet_add(sheet, TONE_PLAIN, "%s %s", diff->faster, reason->text);
    }
    if (diff->faster && !diff->reasons.len && both_have(diff, diff->origin, COUNTER_OCCUPANCY)) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_FAINT, "no figure differs enough to say why");
    }
}

static const char *change_in_words(struct sheet *sheet, const struct figure_change *change)
{
    double ratio = change->right / change->left;
    double points = change->right - change->left;
    if (counter_traits[change->counter].unit == UNIT_PERCENT)
        return fabs(points) <= 0.5 ? "" : arena_printf(&sheet->arena, "%+.0f pts", points);
    if (!isfinite(ratio) || ratio == 0)
        return ratio == 0 ? "gone" : "new";
    if (ratio > 0.5 && ratio < 2)
        return arena_printf(&sheet->arena, "%+.0f%%", 100 * (ratio - 1));
    return arena_printf(&sheet->arena, "%s %s", format_speedup(fmax(ratio, 1 / ratio)).text,
                        ratio < 1 ? "less" : "more");
}

static void add_row(struct sheet *sheet, const struct figure_diff *diff,
                    const struct figure_change *change)
{
    enum tone tone = change->size >= CLEAR_SIZE ? TONE_PLAIN : TONE_FAINT;
    int column = LABEL_WIDTH;
    sheet_line(sheet);
    sheet_add(sheet, tone, "%s", counter_label(change->counter).text);
    for (int side = 0; side < 2; side++)
        sheet_add_right(sheet, column += CELL_WIDTH, tone,
                        format_counter_of(&diff->side[side], change->origin, change->counter).text);
    const char *words = change->size > 0 ? change_in_words(sheet, change) : "";
    if (!*words)
        return;
    sheet_add_right(sheet, column += CHANGE_WIDTH, tone, words);
    if (change->size >= CLEAR_SIZE) {
        sheet_tab(sheet, column + 2);
        sheet_add_bar(sheet, TONE_NAME, change->size / FULL_BAR_SIZE, BAR_CELLS);
    }
}

/* Small waits say nothing, and would fill the table. */
static bool is_negligible(const struct figure_change *change)
{
    return counter_is_stall(change->counter) && !(fmax(change->left, change->right) >= 1);
}

/* Of the largest few of the clear changes, or else of all other figures. */
static void add_table(struct sheet *sheet, const struct figure_diff *diff,
                      enum figure_origin origin, bool of_largest)
{
    bool has_heading = false;
    size_t rank = 0;
    VEC_EACH (change, &diff->figures) {
        if (change->origin != origin || is_negligible(change) ||
            (rank++ < LARGEST_CHANGES && change->size >= CLEAR_SIZE) != of_largest)
            continue;
        if (!has_heading) {
            sheet_heading(sheet, "%s, %s", origin_names[origin],
                          of_largest ? "largest changes first" : "other figures");
            sheet_line(sheet);
            for (int side = 0; side < 2; side++)
                sheet_add_right(sheet, LABEL_WIDTH + (side + 1) * CELL_WIDTH,
                                side ? TONE_GOOD : TONE_BAD, diff->side[side].name);
        }
        has_heading = true;
        add_row(sheet, diff, change);
    }
}

void sheet_add_figure_changes(struct sheet *sheet, const struct figure_diff *diff)
{
    const struct replay_result *left = diff->side[0].replay, *right = diff->side[1].replay;
    const char *why = left && right ? obstacle(left, right) : NULL;
    if (why) {
        sheet_heading(sheet, "take care");
        sheet_add(sheet, TONE_WARNING, "  %s", why);
    }
    add_table(sheet, diff, FROM_REPLAY, true);
    add_table(sheet, diff, FROM_LOG, true);
    for (int side = 0; side < 2; side++)
        sheet_add_hot_lines(sheet, diff->side[side].name, &diff->side[side].of[FROM_REPLAY],
                            HOT_LINES);
    const struct counters *reference = right && right->ref_counters ? right->ref_counters
                                       : left                       ? left->ref_counters
                                                                    : NULL;
    sheet_add_roofline(sheet, (struct roofline_point[]){
                                  {diff->side[0].name, left ? left->counters : NULL, TONE_BAD},
                                  {diff->side[1].name, right ? right->counters : NULL, TONE_GOOD},
                                  {"reference", reference, TONE_PLAIN}});
    for (int side = 0; side < 2; side++)
        sheet_add_counters_note(sheet, diff->side[side].name, diff->side[side].replay);
    add_table(sheet, diff, FROM_REPLAY, false);
    add_table(sheet, diff, FROM_LOG, false);
}
