#include "core/explain/counters_sheet.h"

#include "core/base/scan.h"
#include "core/explain/code_sheet.h"
#include "core/explain/roofline.h"

enum { LABEL_WIDTH = 22, CELL_WIDTH = 12, BAR_CELLS = 12, MAIN_STALLS = 5, LAUNCH_STALLS = 2 };
enum { MOST_HOT_LINES = 8, MOST_LAUNCHES = 12, LONGEST_NAME = 60, DETAIL_COLUMN = 11 };

struct figure_table {
    struct sheet *sheet;
    const struct version_figures *version;
    struct counters reference;
    bool has_logged, has_replayed, has_reference;
};

static bool has_any(const struct counters *figures, enum counter end)
{
    for (enum counter i = 0; i < end; i++)
        if (!isnan(figures->values[i]))
            return true;
    return false;
}

/* The cells are the log's, the replay's and the reference's. Gives the column after them. */
static int add_cells(const struct figure_table *table, const char *const cells[3], bool is_title)
{
    const bool is_shown[] = {table->has_logged, table->has_replayed, table->has_reference};
    int column = LABEL_WIDTH;
    for (int i = 0; i < 3; i++) {
        bool is_faint = is_title || i == 2 || str_is(str_of(cells[i]), "-");
        if (is_shown[i])
            sheet_add_right(table->sheet, column += CELL_WIDTH, is_faint ? TONE_FAINT : TONE_PLAIN,
                            cells[i]);
    }
    return column;
}

/* `full` is the figure that fills its bar, or 0 for none. */
static void add_row(const struct figure_table *table, enum counter counter, double full)
{
    const struct version_figures *version = table->version;
    double logged = version->of[FROM_LOG].values[counter],
           replayed = version->of[FROM_REPLAY].values[counter];
    if (isnan(logged) && isnan(replayed))
        return;
    sheet_line(table->sheet);
    sheet_add(table->sheet, TONE_FAINT, "%s", counter_label(counter).text);
    const struct label cells[] = {format_counter_of(version, FROM_LOG, counter),
                                  format_counter_of(version, FROM_REPLAY, counter),
                                  format_counter(counter, table->reference.values[counter])};
    int column =
        add_cells(table, (const char *[]){cells[0].text, cells[1].text, cells[2].text}, false);
    double shown = table->has_replayed ? replayed : logged;
    if (full > 0 && shown > full / (4 * BAR_CELLS)) {
        sheet_tab(table->sheet, column + 2);
        sheet_add_bar(table->sheet, TONE_NAME, shown / full, BAR_CELLS);
    }
}

static void add_table(struct sheet *sheet, const struct version_figures *version, bool with_call)
{
    const struct replay_result *replay = version->replay;
    enum counter end = with_call ? COUNTER_COUNT : END_OF_STALLS;
    bool has_reference = replay && replay->ref_counters;
    struct figure_table table = {sheet,
                                 version,
                                 has_reference ? *replay->ref_counters : counters_unknown(),
                                 has_any(&version->of[FROM_LOG], end),
                                 has_any(&version->of[FROM_REPLAY], end),
                                 has_reference};
    if (!table.has_logged && !table.has_replayed)
        return;
    sheet_heading(sheet, "figures");
    if (replay && replay->gpu)
        sheet_add(sheet, TONE_FAINT, "  of one call, on %s", replay->gpu);
    if (replay && replay->examined_case > 0)
        sheet_add(sheet, TONE_FAINT, ", in case %lld", (long long)replay->examined_case);
    sheet_line(sheet);
    add_cells(&table, (const char *[]){"LOGGED", "HERE", "REFERENCE"}, true);
    for (enum counter counter = END_OF_STALLS; counter < end; counter++)
        add_row(&table, counter, 0);
    for (enum counter counter = 0; counter < FIRST_STALL; counter++)
        add_row(&table, counter, counter_traits[counter].unit == UNIT_PERCENT ? 100 : 0);

    double weights[COUNTER_COUNT];
    enum counter stalls[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        weights[i] = fmax(version->of[FROM_LOG].values[i], version->of[FROM_REPLAY].values[i]);
    size_t count = rank_stalls(weights, stalls);
    for (size_t i = 0; i < MIN(count, (size_t)MAIN_STALLS); i++)
        add_row(&table, stalls[i], weights[stalls[0]]);
    if (count) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_FAINT, "a wait is in cycles, for each instruction that a warp runs");
    }
}

static void add_detail(struct sheet *sheet, const struct counters *counters, const char *label,
                       const enum counter *shown, size_t count)
{
    const char *joint = NULL;
    for (size_t i = 0; i < count; i++) {
        if (isnan(counters->values[shown[i]]))
            continue;
        if (!joint) {
            sheet_line(sheet);
            sheet_add(sheet, TONE_FAINT, "  %s", label);
            sheet_tab(sheet, DETAIL_COLUMN);
        }
        struct str name = text_before(str_of(counter_traits[shown[i]].label), ",");
        sheet_add(sheet, TONE_PLAIN, "%s%.*s %s", joint ? joint : "", STR_ARG(name),
                  format_counter(shown[i], counters->values[shown[i]]).text);
        joint = ", ";
    }
}

static void add_launch(struct sheet *sheet, const struct launch *launch)
{
    static const enum counter of_peak[] = {COUNTER_COMPUTE, COUNTER_MEMORY, COUNTER_DRAM},
                              warps[] = {COUNTER_OCCUPANCY, COUNTER_POSSIBLE},
                              access[] = {COUNTER_L1_HITS, COUNTER_L2_HITS, COUNTER_COALESCING,
                                          COUNTER_CONFLICTS};
    const struct counters *counters = launch->counters;
    enum counter stalls[COUNTER_COUNT];
    sheet_line(sheet);
    sheet_add(sheet, TONE_NAME, "%.*s",
              STR_ARG(str_slice(kernel_short_name(str_of(launch->name)), 0, LONGEST_NAME)));
    sheet_add(sheet, TONE_FAINT, "  %.0f%% of the time", 100 * launch->share);
    add_detail(sheet, counters, "of peak", of_peak, COUNT_OF(of_peak));
    add_detail(sheet, counters, "warps", warps, COUNT_OF(warps));
    add_detail(sheet, counters, "access", access, COUNT_OF(access));
    size_t count = rank_stalls(counters->values, stalls);
    add_detail(sheet, counters, "waits", stalls, MIN(count, (size_t)LAUNCH_STALLS));
}

/* The table has those of a single launch already. */
static void add_launches(struct sheet *sheet, const struct launches *launches)
{
    size_t count = 0, shown = 0;
    VEC_EACH (launch, launches)
        count += launch->counters != NULL;
    if (count < 2)
        return;
    sheet_heading(sheet, "each launch");
    VEC_EACH (launch, launches)
        if (launch->counters && shown++ < MOST_LAUNCHES)
            add_launch(sheet, launch);
    if (count > MOST_LAUNCHES) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_FAINT, "and %zu more; --json has them all", count - MOST_LAUNCHES);
    }
}

void sheet_add_hot_lines(struct sheet *sheet, const char *name, const struct counters *counters,
                         size_t most)
{
    enum { SHARE_END = 4, PLACE_COLUMN = 6, SOURCE_COLUMN = 16 };
    if (!counters->hot_lines.len)
        return;
    sheet_heading(sheet, "hottest lines%s%s", name ? " of " : "", name ? name : "");
    sheet_add(sheet, TONE_FAINT, "  where its warps were found");
    for (size_t i = 0; i < MIN(counters->hot_lines.len, most); i++) {
        const struct hot_line *line = &counters->hot_lines.items[i];
        sheet_line(sheet);
        sheet_add_right(sheet, SHARE_END, TONE_BAD,
                        arena_printf(&sheet->arena, "%.0f%%", 100 * line->share));
        sheet_tab(sheet, PLACE_COLUMN);
        sheet_add_place(sheet, &line->place, SOURCE_COLUMN);
    }
}

void sheet_add_counters_note(struct sheet *sheet, const char *name,
                             const struct replay_result *replay)
{
    if (!replay || !replay->counters_note)
        return;
    sheet_heading(sheet, "%s%s%s", replay->counters ? "left out" : "no counters",
                  name ? " of " : "", name ? name : "");
    sheet_line(sheet);
    sheet_add(sheet, TONE_WARNING, "%s", replay->counters_note);
    double gbs = (double)replay->footprint.io_bytes / replay->cupti_us / 1e3;
    if (replay->counters || !(gbs >= 0 && replay->copy_gbs > 0))
        return;
    sheet_line(sheet);
    sheet_add(sheet, TONE_PLAIN, "%s in and out in %s is %s: %s of the %s that this card copies",
              format_bytes(replay->footprint.io_bytes).text, format_time(replay->cupti_us).text,
              format_counter(COUNTER_DRAM_GBS, gbs).text,
              format_counter(COUNTER_DRAM, 100 * gbs / replay->copy_gbs).text,
              format_counter(COUNTER_DRAM_GBS, replay->copy_gbs).text);
}

void sheet_add_counters(struct sheet *sheet, const struct version_figures *version, bool with_call)
{
    const struct replay_result *replay = version->replay;
    sheet_add_counters_note(sheet, NULL, replay);
    add_table(sheet, version, with_call);
    if (!replay || !replay->counters)
        return;
    sheet_add_hot_lines(sheet, NULL, replay->counters, MOST_HOT_LINES);
    if (replay->launches)
        add_launches(sheet, replay->launches);
    sheet_add_roofline(sheet,
                       (struct roofline_point[]){{version->name, replay->counters, TONE_GOOD},
                                                 {0},
                                                 {"reference", replay->ref_counters, TONE_PLAIN}});
}

void sheet_add_counters_of_replay(struct sheet *sheet, const struct replay_result *result)
{
    struct version_figures version =
        version_figures_of("kernel", &result->claim.logged, result->claim.logged_figures, result);
    if (asked_for_counters(result))
        sheet_add_counters(sheet, &version, false);
}
