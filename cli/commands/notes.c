/* warpback notes: the notes, to read or to send. */
#include "core/store/notes.h"
#include "cli/output/listing.h"
#include "cli/selection.h"
#include "import/additions/notes.h"

static const struct heading headings[] = {
    {.title = "ADDRESS"},
    {.title = "PROBLEM", .least = 16, .spare = 1},
    {.title = "MODEL", .least = 10, .spare = 2, .is_optional = true},
    {.title = "TAGS", .least = 12, .is_optional = true},
    {.title = "NOTE", .least = 30, .is_optional = true},
    {0},
};

static void list_note(struct listing *listing, const struct run_summary *run,
                      const struct note *note)
{
    if (listing->format != LISTING_TABLE) {
        listing_record(listing, note_to_record(run, note));
        return;
    }
    listing_cell(
        listing, STYLE_NAME,
        label_of("%s%s", run->id, note_is_adrift(note) ? " (version gone)" : note_part(note).text)
            .text);
    listing_cell(listing, STYLE_PLAIN, run_title(run));
    listing_cell(listing, STYLE_PLAIN, run->model);
    listing_cell(listing, STYLE_NAME, tags_join(&note->tags, ",", &listing->arena));
    listing_cell(listing, STYLE_PLAIN, note->text);
}

static enum exit_status list_matching(struct listing *listing, struct store *store,
                                      const struct filter *filter)
{
    struct run_list runs = {0};
    size_t count = 0;
    store_list_runs(store, &runs);
    VEC_EACH (run, &runs) {
        VEC_EACH (note, &run->notes) {
            if (!filter_matches_note(filter, run, note))
                continue;
            list_note(listing, run, note);
            count++;
        }
    }
    listing_finish(listing);
    run_list_release(&runs);
    int64_t waiting = store_count_waiting_notes(store);
    if (waiting > 0)
        complain("not listed: %s note%s on runs that are not in this database",
                 format_count(waiting).text, plural(waiting));
    if (!count)
        complain(filter->terms.len ? "no note matches the filter"
                                   : "no notes yet; 'warpback note ADDRESS TEXT' writes one");
    return count || !filter->terms.len ? EXIT_OK : EXIT_NO;
}

static enum exit_status list_notes(struct invocation *invocation)
{
    struct listing listing;
    struct filter filter = {0};
    bool ok = listing_init(&listing, invocation, headings) && read_filter(invocation, 0, &filter) &&
              invocation_store(invocation);
    enum exit_status status =
        ok ? list_matching(&listing, invocation->store, &filter) : EXIT_TROUBLE;
    filter_release(&filter);
    return status;
}

const struct command notes_command = {
    .name = "notes",
    .arguments = "[FILTER...]",
    .summary = "list notes and tags, or write them for a colleague to import",
    .details = "Here 'tag' and 'note' choose single notes; a tag on the run itself counts for all "
               "its notes.\n"
               "'warpback import' merges what --json writes.\n\n" FILTER_HELP,
    .examples = "warpback notes\n"
                "warpback notes tag=example --json > examples.jsonl",
    .flags = {listing_flags, markup_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = list_notes,
};
