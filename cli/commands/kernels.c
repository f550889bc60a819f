/* warpback kernels: a run's versions, with their logged and replayed results. */
#include <inttypes.h>

#include "cli/output/listing.h"
#include "core/base/units.h"
#include "core/query/address.h"
#include "core/query/describe.h"
#include "core/query/lineage.h"
#include "core/store/replays.h"

static const struct heading headings[] = {
    {.title = "KERNEL"},
    {.title = "TURNS", .least = 7},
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

struct listed_version {
    struct run *run;
    struct kernel *kernel;
    struct str text;
    struct counts turns;
    const struct replay_result *replay; /* all unknown if there is none */
    const struct lineage *lineage;
};

static struct counts turns_using(struct run *run, const struct kernel *kernel)
{
    struct counts turns = {0};
    VEC_EACH (turn, &run->turns) {
        bool uses = false;
        VEC_EACH (use, &(*turn)->uses)
            uses |= (*use)->kernel == kernel->number;
        if (uses)
            ARENA_PUSH(&run->arena, &turns, (*turn)->number);
    }
    return turns;
}

static void add_note(struct buf *notes, const char *note)
{
    if (note)
        buf_printf(notes, "%s%s", notes->len ? "; " : "", note);
}

static void add_row(struct listing *listing, const struct listed_version *version)
{
    const struct kernel *kernel = version->kernel;
    const struct run_summary *summary = &version->run->summary;
    const struct logged *logged = &kernel->logged;
    const struct replay_result *replay = version->replay;
    struct buf turns = {0}, replayed = {0}, lineage = {0}, notes = {0};
    lineage_describe(&lineage, version->lineage);
    counts_write_ranges(&turns, &version->turns);
    if (replay->verdict)
        describe_verdict(&replayed, replay);
    add_note(&notes, kernel->number == summary->final_kernel ? "final" : NULL);
    add_note(&notes, kernel->number == summary->best_kernel ? "best" : NULL);
    size_t files = source_files(version->run, kernel, version->text).len;
    add_note(&notes, files > 1 ? arena_printf(&listing->arena, "%zu files", files) : NULL);
    add_note(&notes, kernel->path);
    add_note(&notes, logged->error);

    listing_cell(listing, STYLE_NAME, arena_printf(&listing->arena, "k%" PRId64, kernel->number));
    listing_cell(listing, STYLE_PLAIN, turns.data);
    listing_cell(listing, STYLE_PLAIN,
                 format_count((int64_t)count_source_lines(version->text)).text);
    listing_cell(listing, kernel->source.fidelity ? STYLE_WARNING : STYLE_PLAIN,
                 fidelity_names[kernel->source.fidelity]);
    listing_cell(listing, STYLE_PLAIN, lineage.data);
    listing_cell(listing, verdict_style(logged->verdict), verdict_names[logged->verdict]);
    listing_cell(listing, STYLE_PLAIN,
                 format_logged_time(logged->time_us, logged->rounding_us).text);
    listing_cell(listing,
                 verdict_style(verdict_that_counts(replay->verdict, replay->strict_verdict)),
                 replayed.data);
    listing_cell(listing, STYLE_PLAIN, format_time(version->replay->time_us).text);
    listing_cell(listing, STYLE_PLAIN, buf_cstr(&notes));
    buf_release(&turns);
    buf_release(&replayed);
    buf_release(&lineage);
    buf_release(&notes);
}

static void put_lineage(json_t *record, const struct lineage *lineage)
{
    struct buf words = {0};
    bool has_parent = lineage->parent != UNKNOWN;
    lineage_describe(&words, lineage);
    json_put_string(record, "lineage", words.data);
    json_put_count(record, "parent", lineage->parent);
    json_put_count(record, "added", has_parent ? (int64_t)lineage->added : UNKNOWN);
    json_put_count(record, "removed", has_parent ? (int64_t)lineage->removed : UNKNOWN);
    json_put_count(record, "same_as", lineage->twin);
    buf_release(&words);
}

static json_t *paths_of(const struct listed_version *version)
{
    struct bundle files = source_files(version->run, version->kernel, version->text);
    struct strings paths = {0};
    VEC_EACH (file, &files)
        ARENA_PUSH(&version->run->arena, &paths, file->path);
    return codec_write(&strings_codec, &paths);
}

static json_t *record_of(const struct listed_version *version)
{
    const struct kernel *kernel = version->kernel;
    struct run *run = version->run;
    json_t *record = json_object();
    json_put_string(record, "address",
                    arena_printf(&run->arena, "%s:k%" PRId64, run->summary.id, kernel->number));
    json_object_set_new(record, "turns", codec_write(&counts_codec, &version->turns));
    json_put_string(record, "path", kernel->path);
    json_put_string(record, "sha256", hash_hex(hash_of(version->text)).text);
    json_put_string(record, "fidelity", fidelity_names[kernel->source.fidelity]);
    json_put_string(record, "logged_verdict", verdict_names[kernel->logged.verdict]);
    json_put_number(record, "logged_us", kernel->logged.time_us);
    json_put_number(record, "rounding_us", kernel->logged.rounding_us);
    json_put_number(record, "logged_speedup", kernel->logged.speedup);
    json_put_string(record, "logged_error", kernel->logged.error);
    json_put_string(record, "replayed_verdict", verdict_names[version->replay->verdict]);
    json_put_number(record, "replayed_us", version->replay->time_us);
    json_put_number(record, "replayed_speedup", version->replay->speedup);
    json_put_string(record, "note", kernel->source.note);
    json_put_count(record, "lines", (int64_t)count_source_lines(version->text));
    json_object_set_new(record, "final", json_boolean(kernel->number == run->summary.final_kernel));
    json_object_set_new(record, "best", json_boolean(kernel->number == run->summary.best_kernel));
    put_lineage(record, version->lineage);
    json_put_string(record, "replayed_strict_verdict",
                    verdict_names[version->replay->strict_verdict]);
    json_object_set_new(record, "files", paths_of(version));
    return record;
}

static void list_version(struct listing *listing, struct store *store, struct run *run,
                         struct kernel *kernel, const struct lineage *lineage)
{
    struct replay_result *replay = store_counted_replay(store, run, kernel);
    if (!replay)
        replay = result_new();
    struct listed_version version = {
        run,    kernel, store_text(store, run, &kernel->source.text), turns_using(run, kernel),
        replay, lineage};
    if (listing->format == LISTING_TABLE)
        add_row(listing, &version);
    else
        listing_record(listing, record_of(&version));
    result_free(replay);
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

static void report_gaps(struct output *out, const struct run *run, bool on_stderr)
{
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (use, &(*turn)->uses) {
            if ((*use)->kernel != UNKNOWN)
                continue;
            char *gap = xasprintf("gap at turn %" PRId64 ": %s", (*turn)->number,
                                  (*use)->note ? (*use)->note : "the version's text is not known");
            if (on_stderr) {
                complain("%s", gap);
            } else {
                output_str(out, STYLE_WARNING, str_of(gap));
                output_newline(out);
            }
            free(gap);
        }
    }
}

static enum exit_status list_kernels(struct invocation *invocation)
{
    struct listing listing;
    struct target target;
    struct error error;
    if (!listing_init(&listing, invocation, headings) || !invocation_store(invocation))
        return EXIT_TROUBLE;
    if (!address_resolve(invocation->store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    struct run *run = target.run;
    bool is_table = listing.format == LISTING_TABLE;
    struct lineage *lineage = run_lineage(invocation->store, run);
    VEC_EACH (kernel, &run->kernels)
        if (!target.kernel || target.kernel == *kernel)
            list_version(&listing, invocation->store, run, *kernel,
                         &lineage[(*kernel)->number - 1]);
    free(lineage);
    listing_finish(&listing);
    if (is_table && !run->kernels.len)
        complain("run %s has no kernel", run->summary.id);
    if (is_table)
        print_source_notes(&listing.out, run);
    report_gaps(&listing.out, run, !is_table);
    output_release(&listing.out);
    target_release(&target);
    return EXIT_OK;
}

const struct command kernels_command = {
    .name = "kernels",
    .arguments = "RUN",
    .summary = "list a run's kernel versions: lineage, logged and replayed results",
    .details = "Repairs, and gaps where the log lost a version's text, are noted under the table.",
    .examples = "warpback kernels softmax\n"
                "warpback kernels --json softmax | jq -r .address",
    .flags = {listing_flags, colour_flags},
    .min_args = 1,
    .max_args = 1,
    .run = list_kernels,
};
