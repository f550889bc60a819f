/* warpback grep: lines of code, reasoning or results, across runs. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/output/listing.h"
#include "cli/selection.h"
#include "core/search/search.h"

enum { SHOWN_AROUND_MATCH = 120 };

static const struct flag flags[] = {
    {"in", 0, "PLACE,...", "code, reasoning, result, call, task or note"},
    {"regex", 'E', NULL, "TEXT is a POSIX extended regular expression"},
    {"ignore-case", 'i', NULL, "match upper and lower case alike"},
    {"ignore-comments", 0, NULL, "leave out comments in kernel versions and references"},
    {"list", 'l', NULL, "print only the ids of the runs that match"},
    {0},
};

static bool add_scopes(struct query *query, struct str names)
{
    for (size_t comma = 0; comma != STR_NOT_FOUND; names = str_from(names, comma + 1)) {
        comma = str_find(names, ",");
        struct str name = str_slice(names, 0, comma);
        int scope = 0;
        while (scope < SCOPE_COUNT && !str_is(name, scope_names[scope]))
            scope++;
        if (scope == SCOPE_COUNT) {
            complain("--in takes code, reasoning, result, call, task or note, not '%.*s'",
                     STR_ARG(name));
            return false;
        }
        query->scopes |= 1u << scope;
    }
    return true;
}

static bool read_query(const struct invocation *invocation, struct query *query)
{
    *query = (struct query){.text = invocation->args.items[0],
                            .is_regex = flag_given(invocation, "regex"),
                            .ignore_case = flag_given(invocation, "ignore-case"),
                            .ignore_comments = flag_given(invocation, "ignore-comments"),
                            .once_per_run = flag_given(invocation, "list")};
    for (struct flag_reader places = {invocation, "in", 0, NULL}; flag_next(&places);)
        if (!add_scopes(query, str_of(places.value)))
            return false;
    return true;
}

static void add_address(struct buf *out, const struct run_summary *run, const struct hit *hit)
{
    buf_puts(out, run->id);
    if (hit_is_on_version(hit))
        buf_printf(out, ":k%" PRId64, hit->position);
    else if (hit->place == PLACE_REFERENCE)
        buf_puts(out, ":ref");
    else if (hit->turn_number != UNKNOWN)
        buf_printf(out, ":t%" PRId64, hit->turn_number);
}

static json_t *record_of(const struct run_summary *run, const struct hit *hit, struct str address,
                         bool only_run)
{
    json_t *record = json_object();
    json_put_string(record, "id", run->id);
    json_put_string(record, "problem", run->problem);
    json_put_string(record, "model", run->model);
    if (only_run)
        return record;
    json_put_str(record, "address", address);
    json_put_string(record, "in", scope_names[hit->scope]);
    json_put_string(record, "place", hit->what);
    json_put_count(record, "turn", hit->turn_number);
    json_put_count(record, "line", (int64_t)hit->line_in_file);
    json_put_str(record, "text", hit->line);
    json_put_str(record, "file", hit->file);
    return record;
}

static size_t character_start(struct str text, size_t at)
{
    while (at && at < text.len && (text.data[at] & 0xc0) == 0x80)
        at--;
    return at;
}

static void print_excerpt(struct output *out, const struct hit *hit)
{
    struct str line = hit->line;
    size_t start = (size_t)(hit->match.data - line.data), end = start + hit->match.len;
    size_t from = character_start(line, start - MIN(start, SHOWN_AROUND_MATCH));
    size_t to = MAX(character_start(line, end + SHOWN_AROUND_MATCH), end);
    while (from < start && (line.data[from] == ' ' || line.data[from] == '\t'))
        from++;
    output_str(out, STYLE_FAINT, str_of(start > SHOWN_AROUND_MATCH ? "..." : ""));
    output_str(out, STYLE_PLAIN, str_slice(line, from, start));
    output_str(out, STYLE_MATCH, hit->match);
    output_str(out, STYLE_PLAIN, str_slice(line, end, to));
    output_str(out, STYLE_FAINT, str_of(to < line.len ? "..." : ""));
}

static void print_run_heading(struct output *out, const struct run_summary *run)
{
    output_printf(out, STYLE_HEADING, "%s  %s", run_title(run), run->model ? run->model : "");
    output_newline(out);
}

static void print_hit(struct listing *listing, const struct run_summary *run, const struct hit *hit,
                      bool only_run)
{
    struct output *out = &listing->out;
    struct buf address = {0};
    add_address(&address, run, hit);
    if (listing->format != LISTING_TABLE) {
        listing_record(listing, record_of(run, hit, buf_str(&address), only_run));
    } else if (only_run) {
        output_str(out, STYLE_PLAIN, str_of(run->id));
        output_newline(out);
    } else {
        output_str(out, STYLE_NAME, buf_str(&address));
        output_printf(out, STYLE_FAINT, " %s%s%.*s:%zu: ", hit->what, hit->file.len ? " " : "",
                      STR_ARG(hit->file), hit->line_in_file);
        print_excerpt(out, hit);
        output_newline(out);
    }
    buf_release(&address);
}

static enum exit_status print_hits(struct store *store, struct listing *listing,
                                   const struct query *query, const struct run_selection *runs)
{
    struct error error;
    struct search *search = search_open(store, query, runs, &error);
    if (!search)
        return complain("%s", error.message);

    bool has_headings =
        listing->format == LISTING_TABLE && listing->out.is_terminal && !query->once_per_run;
    const struct run_summary *last = NULL;
    struct hit hit;
    for (enum search_step step;
         !ferror(stdout) && (step = search_next(search, &hit)) != SEARCH_DONE;) {
        if (step == SEARCH_BUSY) {
            fflush(stdout);
            continue;
        }
        if (has_headings && last != runs->items[hit.run])
            print_run_heading(&listing->out, runs->items[hit.run]);
        last = runs->items[hit.run];
        print_hit(listing, last, &hit, query->once_per_run);
    }
    search_close(search);
    return last ? EXIT_OK : EXIT_NO;
}

static enum exit_status grep(struct invocation *invocation)
{
    struct query query;
    struct listing listing;
    struct chosen_runs chosen;
    if (!read_query(invocation, &query) || !listing_init(&listing, invocation, NULL))
        return EXIT_TROUBLE;
    enum exit_status status = choose_runs(invocation, 1, &chosen);
    if (status == EXIT_OK)
        status = print_hits(invocation->store, &listing, &query, &chosen.runs);
    listing_finish(&listing);
    chosen_runs_release(&chosen);
    return status;
}

const struct command grep_command = {
    .name = "grep",
    .arguments = "TEXT [FILTER...]",
    .summary = "search the code, reasoning and results of runs",
    .details =
        "TEXT is literal. Each hit starts with an address for show or cat. 'code' is the\n"
        "kernel versions, so code that a model only talked about is 'reasoning'.\n\n" FILTER_HELP,
    .examples = "warpback grep --in code --ignore-comments -l cp.async\n"
                "warpback grep --in result 'No space left' model:gpt\n"
                "warpback grep -E 'wmma|mma\\.sync' passed=yes\n"
                "warpback grep -- --use_fast_math",
    .flags = {flags, listing_flags, colour_flags},
    .min_args = 1,
    .max_args = ANY_NUMBER,
    .run = grep,
};
