/* warpback ls: the runs. */
#include "cli/output/listing.h"
#include "cli/selection.h"
#include "core/base/units.h"
#include "core/model/ending.h"
#include "core/query/describe.h"

static const struct flag flags[] = {
    {"sort", 's', "FIELD", "names and best rise; other numbers start with the greatest"},
    {"reverse", 'r', NULL, "the other way round"},
    {"ids", 0, NULL, "print only the ids"},
    {0},
};

static const struct heading headings[] = {
    {.title = "ID"},
    {.title = "PROBLEM", .least = 16},
    {.title = "MODEL", .least = 10},
    {.title = "LOGGED", .least = 14},
    {.title = "WHAT HAPPENED", .least = 17},
    {.title = "TURNS", .is_number = true, .spare = 3},
    {.title = "KERNELS", .is_number = true, .spare = 2},
    {.title = "BEST", .is_number = true, .spare = 1},
    {.title = "SPEEDUP", .is_number = true, .spare = 4},
    {.title = "TOKENS", .is_number = true, .spare = 5},
    {.title = "WALL", .is_number = true, .spare = 6},
    {.title = "NOTES", .least = 12, .is_optional = true},
    {0},
};

static void add_row(struct listing *listing, const struct run_summary *run)
{
    listing_cell(listing, STYLE_NAME, run->id);
    listing_cell(listing, STYLE_PLAIN, run_title(run));
    listing_cell(listing, STYLE_PLAIN, run->model);
    if (run->disagrees)
        listing_cell(listing, STYLE_WARNING, arena_printf(&listing->arena, "%s !", run->outcome));
    else
        listing_cell(listing, verdict_style(run->logged.verdict), run->outcome);
    listing_cell(listing, STYLE_PLAIN, run->happened);
    listing_cell(listing, STYLE_PLAIN, format_count(run->turns).text);
    listing_cell(listing, STYLE_PLAIN, format_count(run->kernels).text);
    listing_cell(listing, STYLE_PLAIN,
                 format_logged_time(run->best_us, run->best_rounding_us).text);
    listing_cell(listing, STYLE_PLAIN, logged_speedup_label(&run->logged).text);
    listing_cell(listing, STYLE_PLAIN, format_short_count(run_tokens(run)).text);
    listing_cell(listing, STYLE_PLAIN, format_duration(run->wall_s).text);
    struct buf notes = {0};
    describe_notes(&notes, run);
    listing_cell(listing, STYLE_NAME, buf_cstr(&notes));
    buf_release(&notes);
}

static json_t *record_of(const struct run_summary *run)
{
    json_t *record = json_object();
    json_put_string(record, "id", run->id);
    json_put_string(record, "source", run->source);
    json_put_string(record, "format", run->format);
    json_put_string(record, "problem", run->problem);
    json_put_string(record, "model", run->model);
    json_put_string(record, "outcome", run->outcome);
    json_put_count(record, "turns", run->turns);
    json_put_count(record, "calls", run->calls);
    json_put_count(record, "kernels", run->kernels);
    json_put_count(record, "tokens_in", run->tokens_in);
    json_put_count(record, "tokens_out", run->tokens_out);
    json_put_number(record, "runtime_us", run->logged.time_us);
    json_put_number(record, "speedup", run->logged.speedup);
    json_put_string(record, "happened", run->happened);
    json_object_set_new(record, "disagrees", json_boolean(run->disagrees));
    json_put_string(record, "fault", fault_names[run->fault]);
    json_put_number(record, "rounding_us", run->logged.rounding_us);
    json_put_number(record, "ref_runtime_us", run->logged.ref_time_us);
    json_put_string(record, "logged_verdict", verdict_names[run->logged.verdict]);
    json_put_count(record, "final_kernel", run->final_kernel);
    json_put_count(record, "best_kernel", run->best_kernel);
    json_put_number(record, "best_us", run->best_us);
    json_put_count(record, "level", run->level);
    json_put_count(record, "problem_number", run->problem_number);
    json_put_string(record, "sweep", run->sweep);
    json_put_string(record, "variant", run->variant);
    json_put_string(record, "parent_id", run->parent_id);
    json_put_string(record, "started_at", run->started_at);
    json_put_number(record, "wall_s", run->wall_s);
    json_object_set_new(record, "tags", codec_write(&strings_codec, &run->tags));
    json_put_string(record, "error", run->logged.error);
    json_put_string(record, "cause", run_cause(run));
    json_put_count(record, "notes", (int64_t)run->notes.len);
    json_put_string(record, "baseline", run->baseline);
    return record;
}

static void list_run(struct listing *listing, const struct run_summary *run, bool only_id)
{
    if (only_id) {
        output_str(&listing->out, STYLE_PLAIN, str_of(run->id));
        output_newline(&listing->out);
    } else if (listing->format == LISTING_TABLE) {
        add_row(listing, run);
    } else {
        listing_record(listing, record_of(run));
    }
}

static enum exit_status list_runs(struct invocation *invocation)
{
    const char *sort = flag_value(invocation, "sort");
    const struct run_field *field = NULL;
    bool reversed = flag_given(invocation, "reverse"), only_ids = flag_given(invocation, "ids");
    struct error error;
    struct listing listing;
    struct chosen_runs chosen;
    if (sort && !(field = run_field_named(str_of(sort), &error)))
        return complain("%s", error.message);
    if (!listing_init(&listing, invocation, headings))
        return EXIT_TROUBLE;
    enum exit_status status = choose_runs(invocation, 0, &chosen);
    if (field)
        selection_sort(&chosen.runs, field, reversed);
    for (size_t i = 0, count = chosen.runs.len; i < count; i++)
        list_run(&listing, chosen.runs.items[reversed && !field ? count - 1 - i : i], only_ids);
    listing_finish(&listing);
    chosen_runs_release(&chosen);
    return status;
}

const struct command ls_command = {
    .name = "ls",
    .arguments = "[FILTER...]",
    .summary = "list runs, with what happened in each",
    .details = "A ! marks a logged label that is at odds with what happened.\n\n" FILTER_HELP,
    .examples = "warpback ls level=1 'speedup>1' --sort speedup\n"
                "warpback ls disagrees=yes\n"
                "warpback ls fault=machine --csv > rerun.csv",
    .flags = {flags, listing_flags, markup_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = list_runs,
};
