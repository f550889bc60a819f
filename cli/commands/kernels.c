/* warpback kernels: a run's versions and gaps, with their figures and their results. */
#include <inttypes.h>
#include <string.h>

#include "cli/output/listing.h"
#include "core/base/display.h"
#include "core/base/map.h"
#include "core/query/address.h"
#include "core/query/describe.h"
#include "core/query/lineage.h"
#include "core/query/story.h"
#include "core/store/replays.h"

enum { EDIT_LINES = 6, EDIT_INDENT = 4 };

static const struct flag flags[] = {
    {"sort", 0, "KEY", "gain (the largest first) or figure (the lowest first)"},
    {"series", 0, "NAME", "rank this series of figures, where the log has several"},
    {"gaps", 0, NULL, "with --json or --csv, list the gaps too"},
    {"brief", 'b', NULL, "leave out the edits under the gaps"},
    {0},
};

static const struct heading headings[] = {
    {.title = "KERNEL"},
    {.title = "TURNS", .least = 7},
    {.title = "FIGURE", .is_number = true, .is_optional = true},
    {.title = "GAIN", .is_number = true, .is_optional = true},
    {.title = "LINES", .is_number = true, .spare = 2},
    {.title = "SOURCE", .spare = 1},
    {.title = "LINEAGE", .least = 22},
    {.title = "LOGGED"},
    {.title = "TIME", .is_number = true},
    {.title = "REPLAYED"},
    {.title = "TIME", .is_number = true},
    {.title = "NOTES", .least = 11},
    {0},
};

enum { FIRST_RESULT_COLUMN = 7, RESULT_COLUMNS = 4 };

struct lister {
    struct listing listing;
    struct heading headings[COUNT_OF(headings)];
    struct store *store;
    struct run *run;
    struct timeline timeline;
    struct lineage *lineage;
    struct state_list rows;
    size_t gaps_after_final;
};

/* Of a gap, the kernel is blank, and the lineage, the text and the files are absent. */
struct row {
    const struct state *state;
    const struct kernel *kernel;
    const struct lineage *lineage;
    struct str text;
    struct bundle files;
    struct replay_result *replay; /* all unknown if there is none */
    struct run *scratch;          /* holds the text, which a long run has no room to keep */
};

static struct row read_row(const struct lister *lister, const struct state *state)
{
    struct row row = {.state = state, .scratch = run_new()};
    if (state->kind == STATE_VERSION) {
        row.kernel = run_kernel(lister->run, state->number);
        row.lineage = &lister->lineage[state->number - 1];
        struct text text = row.kernel->source.text;
        row.text = store_text(lister->store, row.scratch, &text);
        row.files = source_files(row.scratch, row.kernel, row.text);
        row.replay = store_counted_replay(lister->store, lister->run, row.kernel);
    } else {
        row.kernel = run_append_kernel(row.scratch);
    }
    if (!row.replay)
        row.replay = result_new();
    return row;
}

static bool is_final(const struct lister *lister, const struct state *state)
{
    return state->kind == STATE_VERSION && state->number == lister->run->summary.final_kernel;
}

/* The user's, or NULL. */
static const struct note *note_on(const struct lister *lister, const struct state *state)
{
    return notes_on_version(&lister->run->summary.notes,
                            state->kind == STATE_VERSION ? state->number : UNKNOWN);
}

static void add_note(struct buf *notes, const char *note)
{
    if (note)
        buf_printf(notes, "%s%s", notes->len ? "; " : "", note);
}

static void write_notes(struct buf *notes, const struct lister *lister, const struct row *row)
{
    const struct state *state = row->state;
    struct arena *arena = &row->scratch->arena;
    note_describe(notes, note_on(lister, state));
    if (is_final(lister, state))
        add_note(notes, lister->gaps_after_final ? "final (last known)" : "final");
    if (state == timeline_best(&lister->timeline))
        add_note(notes, "best");
    else if (state->is_record && state != lister->timeline.measured.items[0])
        add_note(notes, "best so far");
    if (state->against && state->edits > 1)
        add_note(notes, arena_printf(arena, "%zu changes", state->edits));
    if (isnan(state->figure) && state->measurements.len) {
        add_note(notes, "");
        describe_measurement(notes, state->measurements.items[0]);
    }
    add_note(notes, row->files.len > 1 ? arena_printf(arena, "%zu files", row->files.len) : NULL);
    const char *path = state_path(&lister->timeline, state),
               *main_file = run_main_file(lister->run);
    if (!timeline_is_history(&lister->timeline) || !main_file || !str_is(str_of(path), main_file))
        add_note(notes, path);
    add_note(notes, row->kernel->logged.error);
    if (state->kind == STATE_GAP && !state->use->edit)
        add_note(notes, gap_note(state->use));
}

static void write_lineage(struct buf *words, const struct row *row)
{
    const struct state *state = row->state;
    if (row->lineage) {
        lineage_describe(words, row->lineage);
    } else if (state->use && state->use->edit) {
        struct line_counts lines = count_changed_lines(str_of(state->use->edit));
        buf_printf(words, "%s%s+%zu -%zu", state->parent ? state_name(state->parent).text : "",
                   state->parent ? " " : "", lines.added, lines.removed);
    }
}

static void add_results(struct listing *listing, const struct row *row)
{
    const struct logged *logged = &row->kernel->logged;
    const struct replay_result *replay = row->replay;
    struct buf replayed = {0};
    if (replay->verdict)
        describe_verdict(&replayed, replay);
    listing_cell(listing, verdict_style(logged->verdict), verdict_names[logged->verdict]);
    listing_cell(listing, STYLE_PLAIN,
                 format_logged_time(logged->time_us, logged->rounding_us).text);
    listing_cell(listing,
                 verdict_style(verdict_that_counts(replay->verdict, replay->strict_verdict)),
                 replayed.data);
    listing_cell(listing, STYLE_PLAIN, format_time(replay->time_us).text);
    buf_release(&replayed);
}

static const char *source_word(const struct row *row)
{
    return row->lineage                    ? fidelity_names[row->kernel->source.fidelity]
           : row->state->kind == STATE_GAP ? "gap"
                                           : NULL;
}

static int64_t lines_in(const struct row *row)
{
    return row->lineage ? (int64_t)count_source_lines(row->text) : UNKNOWN;
}

static void add_row(struct lister *lister, const struct row *row)
{
    struct listing *listing = &lister->listing;
    const struct state *state = row->state;
    struct buf turns = {0}, lineage = {0}, notes = {0};
    counts_write_ranges(&turns, &state->turns);
    write_lineage(&lineage, row);
    write_notes(&notes, lister, row);
    listing_cell(listing, STYLE_NAME, state_name(state).text);
    listing_cell(listing, STYLE_PLAIN, turns.data);
    listing_cell(listing, state->is_record ? STYLE_GOOD : STYLE_PLAIN,
                 format_figure(state->figure, lister->timeline.unit).text);
    listing_cell(listing, state->rank ? STYLE_GOOD : STYLE_PLAIN, state_gain(state).text);
    listing_cell(listing, STYLE_PLAIN, format_count(lines_in(row)).text);
    listing_cell(listing,
                 row->kernel->source.fidelity || !row->lineage ? STYLE_WARNING : STYLE_PLAIN,
                 source_word(row));
    listing_cell(listing, STYLE_PLAIN, lineage.data);
    add_results(listing, row);
    listing_cell(listing, STYLE_PLAIN, buf_cstr(&notes));
    buf_release(&turns);
    buf_release(&lineage);
    buf_release(&notes);
}

static void print_cut_line(struct output *out, enum style style, struct str line)
{
    output_pad(out, EDIT_INDENT);
    output_style(out, style);
    display_line(&out->line, line, out->width - EDIT_INDENT);
    output_newline(out);
}

/* The first lines that a gap's edit changed. */
static void print_edit(struct listing *listing, size_t row)
{
    struct lister *lister = (struct lister *)listing;
    const struct state *state = lister->rows.items[row];
    if (state->kind != STATE_GAP)
        return;
    size_t count = 0;
    for (struct str rest = str_of(state->use->edit), line; str_next_line(&rest, &line);)
        if ((str_starts_with(line, "+") || str_starts_with(line, "-")) && count++ < EDIT_LINES)
            print_cut_line(&listing->out, patch_line_style(line), line);
    if (count > EDIT_LINES)
        print_cut_line(&listing->out, STYLE_FAINT,
                       str_of(arena_printf(&listing->arena, "and %zu more: warpback show %s:%s",
                                           count - EDIT_LINES, lister->run->summary.id,
                                           state_name(state).text)));
}

static void put_lineage(json_t *record, const struct row *row)
{
    const struct lineage *lineage = row->lineage;
    const char *edit = row->state->use && !lineage ? row->state->use->edit : NULL;
    struct line_counts lines = lineage ? (struct line_counts){lineage->added, lineage->removed}
                                       : count_changed_lines(str_of(edit));
    bool is_counted = lineage ? lineage->parent != UNKNOWN : edit != NULL;
    struct buf words = {0};
    write_lineage(&words, row);
    json_put_string(record, "lineage", words.data);
    json_put_count(record, "parent", lineage ? lineage->parent : UNKNOWN);
    json_put_count(record, "added", is_counted ? (int64_t)lines.added : UNKNOWN);
    json_put_count(record, "removed", is_counted ? (int64_t)lines.removed : UNKNOWN);
    json_put_count(record, "same_as", lineage ? lineage->twin : UNKNOWN);
    buf_release(&words);
}

static json_t *paths_of(const struct row *row)
{
    struct strings paths = {0};
    VEC_EACH (file, &row->files)
        ARENA_PUSH(&row->scratch->arena, &paths, file->path);
    return codec_write(&strings_codec, &paths);
}

static json_t *address_of(const struct lister *lister, const struct state *state)
{
    return state && state->kind != STATE_START
               ? json_sprintf("%s:%s", lister->run->summary.id, state_name(state).text)
               : json_null();
}

static void put_figures(json_t *record, const struct lister *lister, const struct state *state)
{
    json_t *list = json_array();
    VEC_EACH (each, &state->measurements) {
        json_t *item = json_object();
        json_put_number(item, "value", (*each)->value);
        json_put_string(item, "unit", (*each)->unit);
        json_put_count(item, "turn", lister->run->turns.items[(*each)->turn]->number);
        json_put_string(item, "origin", (*each)->origin);
        json_put_string(item, "series", (*each)->series);
        json_put_string(item, "caveat", (*each)->caveat);
        json_array_append_new(list, item);
    }
    json_object_set_new(record, "measurements", list);
    json_put_number(record, "figure", state->figure);
    json_put_string(record, "unit", isnan(state->figure) ? NULL : lister->timeline.unit);
    json_put_number(record, "gain", state->gain);
    json_object_set_new(record, "gain_against", address_of(lister, state->against));
    json_put_count(record, "gain_changes", state->against ? (int64_t)state->edits : UNKNOWN);
}

static void put_results(json_t *record, const struct row *row)
{
    const struct logged *logged = &row->kernel->logged;
    json_put_string(record, "logged_verdict", verdict_names[logged->verdict]);
    json_put_number(record, "logged_us", logged->time_us);
    json_put_number(record, "rounding_us", logged->rounding_us);
    json_put_number(record, "logged_speedup", logged->speedup);
    json_put_string(record, "logged_error", logged->error);
    json_put_string(record, "replayed_verdict", verdict_names[row->replay->verdict]);
    json_put_number(record, "replayed_us", row->replay->time_us);
    json_put_number(record, "replayed_speedup", row->replay->speedup);
}

static void put_users_part(json_t *record, const struct lister *lister, const struct row *row)
{
    const struct note *note = note_on(lister, row->state);
    json_put_string(record, "user_note", note ? note->text : NULL);
    json_object_set_new(record, "tags",
                        codec_write(&strings_codec, note ? &note->tags : &(struct strings){0}));
    struct result_list results = store_races(lister->store, lister->run, row->kernel);
    json_t *races = json_array();
    VEC_EACH (result, &results) {
        json_t *race = codec_write(&race_codec, (*result)->race);
        json_put_string(race, "address", (*result)->claim.address);
        json_put_string(race, "gpu", (*result)->gpu);
        json_put_string(race, "replayed_at", (*result)->replayed_at);
        json_array_append_new(races, race);
    }
    json_object_set_new(record, "races", races);
    result_list_release(&results);
}

static json_t *record_of(const struct lister *lister, const struct row *row)
{
    static const char *const kinds[] = {
        [STATE_VERSION] = "version", [STATE_GAP] = "gap", [STATE_START] = "start"};
    const struct state *state = row->state;
    bool is_gap = state->kind == STATE_GAP;
    json_t *record = json_object();
    json_object_set_new(record, "address", address_of(lister, state));
    json_object_set_new(record, "turns", codec_write(&counts_codec, &state->turns));
    json_put_string(record, "path", state_path(&lister->timeline, state));
    json_put_string(record, "sha256", row->lineage ? hash_hex(hash_of(row->text)).text : NULL);
    json_put_string(record, "fidelity", row->lineage ? source_word(row) : NULL);
    put_results(record, row);
    json_put_string(record, "note", is_gap ? gap_note(state->use) : row->kernel->source.note);
    json_put_count(record, "lines", lines_in(row));
    json_object_set_new(record, "final", json_boolean(is_final(lister, state)));
    json_object_set_new(record, "best", json_boolean(state == timeline_best(&lister->timeline)));
    put_lineage(record, row);
    json_put_string(record, "replayed_strict_verdict", verdict_names[row->replay->strict_verdict]);
    json_object_set_new(record, "files", paths_of(row));
    put_figures(record, lister, state);
    json_put_string(record, "kind", kinds[state->kind]);
    json_put_string(record, "edit", is_gap ? state->use->edit : NULL);
    put_users_part(record, lister, row);
    return record;
}

static void list_row(struct lister *lister, const struct state *state)
{
    struct row row = read_row(lister, state);
    if (lister->listing.format == LISTING_TABLE)
        add_row(lister, &row);
    else
        listing_record(&lister->listing, record_of(lister, &row));
    result_free(row.replay);
    run_free(row.scratch);
}

/* Neighbours with the same note share a line. */
static void print_source_notes(struct output *out, const struct run *run)
{
    struct kernel *const *kernels = run->kernels.items;
    for (size_t first = 0, end; first < run->kernels.len; first = end) {
        struct str note = str_of(kernels[first]->source.note);
        for (end = first + 1;
             end < run->kernels.len && str_equal(note, str_of(kernels[end]->source.note));)
            end++;
        if (!note.len)
            continue;
        output_printf(out, STYLE_WARNING, "k%zu", first + 1);
        if (end > first + 1)
            output_printf(out, STYLE_WARNING, "-k%zu", end);
        output_printf(out, STYLE_WARNING, ": %s", note.data);
        output_newline(out);
    }
}

struct gap_cause {
    const struct state *first;
    size_t count;
};

/* Gaps of one cause share a line. */
static void print_gap_notes(struct output *out, const struct timeline *timeline)
{
    struct map known = {0};
    VEC(struct gap_cause) groups = {0};
    VEC_EACH (gap, &timeline->gaps) {
        struct str note = str_of(gap_note((*gap)->use));
        size_t index = (size_t)map_get(&known, note);
        if (index >= groups.len) {
            index = groups.len;
            map_put(&known, note, (int64_t)index);
            VEC_PUSH(&groups, (struct gap_cause){*gap, 0});
        }
        groups.items[index].count++;
    }
    VEC_EACH (cause, &groups) {
        output_printf(out, STYLE_WARNING, "gap at turn %" PRId64, cause->first->turns.items[0]);
        if (cause->count > 1)
            output_printf(out, STYLE_WARNING, " and %zu more", cause->count - 1);
        output_printf(out, STYLE_WARNING, ": %s", gap_note(cause->first->use));
        output_newline(out);
    }
    VEC_RELEASE(&groups);
    map_release(&known);
}

static void print_figure_notes(struct lister *lister)
{
    const struct timeline *timeline = &lister->timeline;
    struct output *out = &lister->listing.out;
    struct buf words = {0};
    describe_progress(&words, timeline);
    if (words.len) {
        output_printf(out, STYLE_PLAIN, "%s: %s", timeline->series.items[timeline->chosen],
                      words.data);
        output_newline(out);
    }
    if (timeline->gains.len) {
        output_printf(out, STYLE_FAINT, "for that edit and its reasons: warpback show --edit %s:%s",
                      lister->run->summary.id, state_name(timeline->gains.items[0]).text);
        output_newline(out);
    }
    for (size_t i = 0; i < timeline->series.len; i++) {
        if (i == timeline->chosen)
            continue;
        output_printf(out, STYLE_FAINT, "also measured: --series '%s'", timeline->series.items[i]);
        output_newline(out);
    }
    buf_release(&words);
}

static void print_footer(struct lister *lister)
{
    const struct timeline *timeline = &lister->timeline;
    const char *main_file = run_main_file(lister->run);
    print_source_notes(&lister->listing.out, lister->run);
    print_gap_notes(&lister->listing.out, timeline);
    if (main_file && timeline_is_history(timeline)) {
        output_printf(&lister->listing.out, STYLE_FAINT, "main file: %s", main_file);
        output_newline(&lister->listing.out);
    }
    print_figure_notes(lister);
    if (timeline_lacks_figures(timeline))
        complain("this run has no figures to compare; " METRIC_HINT);
    if (!timeline->len)
        complain("run %s has no kernel", lister->run->summary.id);
}

/* Unknown values come last, and equal ones stay in order. */
static int compare_values(double a, double b, const struct state *left, const struct state *right)
{
    int order = !!isnan(a) - !!isnan(b);
    if (!order)
        order = (a > b) - (a < b);
    return order ? order : (left > right) - (left < right);
}

static int by_gain(const void *left, const void *right)
{
    const struct state *a = *(struct state *const *)left, *b = *(struct state *const *)right;
    return compare_values(-a->gain, -b->gain, a, b);
}

static int by_figure(const void *left, const void *right)
{
    const struct state *a = *(struct state *const *)left, *b = *(struct state *const *)right;
    return compare_values(a->figure, b->figure, a, b);
}

static void choose_rows(struct lister *lister, const struct target *target, bool with_gaps)
{
    struct timeline *timeline = &lister->timeline;
    if (target->kind == TARGET_GAP)
        VEC_PUSH(&lister->rows, timeline->gaps.items[target->gap - 1]);
    else if (target->kernel)
        VEC_PUSH(&lister->rows, timeline->versions[target->kernel->number]);
    else
        for (size_t i = 0; i < (with_gaps ? timeline->len : lister->run->kernels.len); i++)
            VEC_PUSH(&lister->rows, with_gaps ? &timeline->items[i] : timeline->versions[i + 1]);
}

static bool choose_series(struct lister *lister, const char *name)
{
    struct timeline *timeline = &lister->timeline;
    struct buf names = {0};
    for (size_t i = 0; name && i < timeline->series.len; i++) {
        buf_printf(&names, "%s'%s'", i ? ", " : "", timeline->series.items[i]);
        if (strcmp(timeline->series.items[i], name) == 0)
            timeline_rank(timeline, i), name = NULL;
    }
    if (name)
        complain("run %s has no series '%s'; it has %s", lister->run->summary.id, name,
                 names.len ? names.data : "none");
    buf_release(&names);
    return !name;
}

static void list_run(struct lister *lister, const struct invocation *invocation,
                     const struct target *target)
{
    const char *sort = flag_value(invocation, "sort");
    bool is_table = lister->listing.format == LISTING_TABLE;
    bool with_gaps = is_table || flag_given(invocation, "gaps");
    choose_rows(lister, target, with_gaps);
    if (sort && lister->rows.len)
        qsort(lister->rows.items, lister->rows.len, sizeof *lister->rows.items,
              strcmp(sort, "gain") == 0 ? by_gain : by_figure);
    lister->lineage = run_lineage(lister->store, lister->run);
    lister->gaps_after_final = run_gaps_after_final(lister->run);
    lister->listing.below_row = flag_given(invocation, "brief") ? NULL : print_edit;
    /* A coding agent's log rarely judges a version, and its table needs the room. */
    for (size_t i = 0; i < RESULT_COLUMNS; i++)
        lister->headings[FIRST_RESULT_COLUMN + i].is_optional =
            timeline_is_history(&lister->timeline);
    VEC_EACH (state, &lister->rows)
        list_row(lister, *state);
    listing_finish(&lister->listing);
    if (is_table)
        print_footer(lister);
    for (size_t i = 0; !with_gaps && i < lister->timeline.gaps.len; i++) {
        const struct state *gap = lister->timeline.gaps.items[i];
        complain("gap at turn %" PRId64 ": %s", gap->turns.items[0], gap_note(gap->use));
    }
    free(lister->lineage);
    VEC_RELEASE(&lister->rows);
}

static enum exit_status list_kernels(struct invocation *invocation)
{
    static const char *const keys[] = {"gain", "figure", NULL};
    struct lister lister = {0};
    struct target target;
    struct error error;
    const char *sort = flag_value(invocation, "sort");
    if (sort && !str_is_any(str_of(sort), keys))
        return complain("--sort takes gain or figure, not '%s'", sort);
    memcpy(lister.headings, headings, sizeof headings);
    if (!listing_init(&lister.listing, invocation, lister.headings) ||
        !(lister.store = invocation_store(invocation)))
        return EXIT_TROUBLE;
    if (!address_resolve(lister.store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    lister.run = target.run;
    timeline_init(&lister.timeline, lister.run);
    bool ok = choose_series(&lister, flag_value(invocation, "series"));
    if (ok)
        list_run(&lister, invocation, &target);
    timeline_release(&lister.timeline);
    output_release(&lister.listing.out);
    target_release(&target);
    return ok ? EXIT_OK : EXIT_TROUBLE;
}

const struct command kernels_command = {
    .name = "kernels",
    .arguments = "RUN",
    .summary = "list a run's kernel versions and gaps: figures, gains, lineage and results",
    .details =
        "A gap is a change after which the file's text is not known. The first lines of its\n"
        "edit stand under it. FIGURE is what a benchmark printed for that state, and GAIN\n"
        "the share that it saves of the figure of the state that it was edited from.\n"
        "Undoing a loss is no gain.",
    .examples = "warpback kernels softmax\n"
                "warpback kernels --brief --sort gain softmax | head\n"
                "warpback kernels --json softmax | jq -r .address",
    .flags = {flags, listing_flags, colour_flags},
    .min_args = 1,
    .max_args = 1,
    .run = list_kernels,
};
