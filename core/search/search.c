#include "core/search/search.h"

#include <string.h>

#include "core/lex/bundle.h"
#include "core/query/arguments.h"
#include "core/search/pattern.h"
#include "core/search/plan.h"
#include "core/store/sql.h"

/* Work is counted in bytes of a literal search. */
enum { STEP_BYTES = 4 << 20, REGEX_COST = 64, TEXT_COST = 2048 };

const char *const scope_names[SCOPE_COUNT] = {"code", "reasoning", "result",
                                              "call", "task",      "note"};

/* A place in a run where a text is used. */
struct spot {
    enum place place;
    enum scope scope;
    const char *what;
    int64_t turn, position, text; /* for a note, `text` is its index in the run */
};

struct search {
    struct store *store;
    struct pattern pattern;
    unsigned scopes;
    bool once_per_run, ignore_comments;
    struct search_plan plan;
    size_t run;  /* the index of the one being searched */
    size_t work; /* in this step, as bytes */

    VEC(uint8_t) ruled_out; /* a bit for each text that is known not to match */
    VEC(struct spot) spots; /* of the run being searched */
    size_t spots_done;

    /* The spot being searched: its text, or each of its arguments in turn. */
    struct buf body;
    struct arguments arguments;
    size_t arguments_done;
    struct line_reader lines;
    uint8_t *syntax; /* of `body`, if its comments are to be ignored */
    struct hit hit;
};

struct search *search_open(struct store *store, const struct query *query,
                           const struct run_selection *runs, struct error *error)
{
    struct search *search = xcalloc(1, sizeof *search);
    if (!pattern_init(&search->pattern, query->text, query->is_regex, query->ignore_case, error)) {
        search_close(search);
        return NULL;
    }
    search->store = store;
    search->scopes = query->scopes ? query->scopes : ~0u;
    search->once_per_run = query->once_per_run;
    search->ignore_comments = query->ignore_comments;
    plan_init(&search->plan, runs);
    if (search->pattern.literal.len && (search->scopes & ~(1 << SCOPE_CODE | 1 << SCOPE_NOTE)))
        plan_consider_scan(&search->plan, store, &search->pattern);
    return search;
}

void search_close(struct search *search)
{
    if (!search)
        return;
    plan_release(&search->plan);
    pattern_release(&search->pattern);
    VEC_RELEASE(&search->ruled_out);
    VEC_RELEASE(&search->spots);
    buf_release(&search->body);
    arguments_release(&search->arguments);
    free(search->syntax);
    free(search);
}

size_t search_progress(const struct search *search)
{
    return plan_progress(&search->plan);
}

static bool is_ruled_out(const struct search *search, int64_t text)
{
    size_t byte = (size_t)text / 8;
    return plan_rules_out(&search->plan, text) ||
           (byte < search->ruled_out.len && (search->ruled_out.items[byte] >> text % 8 & 1));
}

static void rule_out(struct search *search, int64_t text)
{
    while (search->ruled_out.len <= (size_t)text / 8)
        VEC_PUSH(&search->ruled_out, 0);
    search->ruled_out.items[text / 8] |= (uint8_t)(1 << text % 8);
}

static bool wants(const struct search *search, enum scope scope)
{
    return search->scopes >> scope & 1;
}

static int64_t current_key(const struct search *search)
{
    return search->plan.runs[search->run].summary->key;
}

static void add_spot(struct search *search, struct spot spot)
{
    if (spot.text > 0 && wants(search, spot.scope) && !is_ruled_out(search, spot.text))
        VEC_PUSH(&search->spots, spot);
}

static void add_block_spots(struct search *search)
{
    static const enum scope scopes[BLOCK_KIND_COUNT] = {
        [BLOCK_INPUT] = SCOPE_TASK,     [BLOCK_REASONING] = SCOPE_REASONING,
        [BLOCK_TEXT] = SCOPE_REASONING, [BLOCK_FEEDBACK] = SCOPE_RESULT,
        [BLOCK_NOTE] = SCOPE_TASK,
    };
    sqlite3_stmt *row =
        sql_prepare(search->store, "SELECT turn, position, text, kind FROM blocks WHERE run = ?",
                    "i", current_key(search));
    while (sql_step(search->store, row)) {
        struct str name = sql_bytes(row, 3);
        for (int kind = 0; kind < BLOCK_KIND_COUNT; kind++)
            if (str_is(name, block_kind_names[kind]))
                add_spot(search,
                         (struct spot){PLACE_BLOCK, scopes[kind], block_kind_names[kind],
                                       sql_count(row, 0), sql_count(row, 1), sql_count(row, 2)});
    }
}

static void add_call_spots(struct search *search)
{
    sqlite3_stmt *row = sql_prepare(
        search->store, "SELECT turn, position, arguments, result FROM calls WHERE run = ?", "i",
        current_key(search));
    while (sql_step(search->store, row)) {
        int64_t turn = sql_count(row, 0), call = sql_count(row, 1);
        add_spot(search,
                 (struct spot){PLACE_ARGUMENT, SCOPE_CALL, "call", turn, call, sql_count(row, 2)});
        add_spot(search, (struct spot){PLACE_RESULT, SCOPE_RESULT, "result", turn, call,
                                       sql_count(row, 3)});
    }
}

static void add_task_spots(struct search *search)
{
    sqlite3_stmt *row =
        sql_prepare(search->store,
                    "SELECT prompt, coalesce(attached.text, tasks.text) FROM tasks"
                    " LEFT JOIN attached_references AS attached USING (run) WHERE run = ?",
                    "i", current_key(search));
    while (sql_step(search->store, row)) {
        add_spot(search, (struct spot){PLACE_PROMPT, SCOPE_TASK, "prompt", UNKNOWN, UNKNOWN,
                                       sql_count(row, 0)});
        add_spot(search, (struct spot){PLACE_REFERENCE, SCOPE_TASK, "reference", UNKNOWN, UNKNOWN,
                                       sql_count(row, 1)});
    }
}

static void add_kernel_spots(struct search *search)
{
    sqlite3_stmt *row = sql_prepare(search->store, "SELECT number, text FROM kernels WHERE run = ?",
                                    "i", current_key(search));
    while (sql_step(search->store, row))
        add_spot(search, (struct spot){PLACE_KERNEL, SCOPE_CODE, "code", UNKNOWN, sql_count(row, 0),
                                       sql_count(row, 1)});
}

static const struct notes *current_notes(const struct search *search)
{
    return &search->plan.runs[search->run].summary->notes;
}

static void add_note_spots(struct search *search)
{
    const struct notes *notes = current_notes(search);
    for (size_t i = 0; i < notes->len; i++)
        VEC_PUSH(&search->spots, (struct spot){PLACE_NOTE, SCOPE_NOTE, "user note", UNKNOWN,
                                               notes->items[i].kernel, (int64_t)i});
}

/* The task, the versions, then the turns in order. */
static int by_place(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    int64_t a_order[] = {a->turn, MIN(a->place, PLACE_ARGUMENT), a->position, a->place};
    int64_t b_order[] = {b->turn, MIN(b->place, PLACE_ARGUMENT), b->position, b->place};
    for (size_t i = 0; i < COUNT_OF(a_order); i++)
        if (a_order[i] != b_order[i])
            return a_order[i] < b_order[i] ? -1 : 1;
    return 0;
}

static void start_run(struct search *search)
{
    search->spots.len = search->spots_done = 0;
    search->work += TEXT_COST;
    if (wants(search, SCOPE_TASK))
        add_task_spots(search);
    if (wants(search, SCOPE_CODE))
        add_kernel_spots(search);
    if (wants(search, SCOPE_REASONING) || wants(search, SCOPE_RESULT) || wants(search, SCOPE_TASK))
        add_block_spots(search);
    if (wants(search, SCOPE_CALL) || wants(search, SCOPE_RESULT))
        add_call_spots(search);
    if (search->spots.len)
        qsort(search->spots.items, search->spots.len, sizeof *search->spots.items, by_place);
    if (wants(search, SCOPE_NOTE))
        add_note_spots(search);
}

/* Copies the spot's text to `body` if it may match. */
static bool read_candidate(struct search *search, const struct spot *spot)
{
    sqlite3_stmt *row =
        sql_prepare(search->store, "SELECT body FROM texts WHERE id = ?", "i", spot->text);
    struct str body = sql_step(search->store, row) ? sql_bytes(row, 0) : (struct str){0};
    search->work += TEXT_COST + body.len * (search->pattern.uses_regex ? REGEX_COST : 1);
    if (pattern_may_be_in(&search->pattern, body))
        buf_add(&search->body, body);
    else
        rule_out(search, spot->text);
    sql_done(row);
    return search->body.len;
}

static bool is_version(struct search *search, struct str text)
{
    struct hash hash = hash_of(text);
    return sql_single(search->store,
                      sql_prepare(search->store,
                                  "SELECT number FROM texts, kernels WHERE sha256 = ? AND run = ?"
                                  " AND id IN (text, logged_text)",
                                  "bi", hash_bytes(&hash), current_key(search))) != UNKNOWN;
}

/* Appends the JSON string that starts at `at`, and returns where it ends; 0 if it has a rare
 * escape. */
static size_t unescape(struct str json, size_t at, struct buf *out)
{
    static const char escapes[] = "n\"\\tr", meanings[] = "\n\"\\\t\r";
    buf_reserve(out, json.len);
    char *next = out->data;
    for (;; at += 2) {
        size_t plain = strcspn(json.data + at, "\"\\");
        next = mempcpy(next, json.data + at, plain);
        at += plain;
        const char *escape =
            json.data[at] == '\\' ? memchr(escapes, json.data[at + 1], sizeof escapes - 1) : NULL;
        if (!escape)
            break;
        *next++ = meanings[escape - escapes];
    }
    buf_set_len(out, (size_t)(next - out->data));
    return json.data[at] == '"' ? at : 0;
}

/* Most bytes of arguments are kernel versions, which are searched as code and slow to parse. */
static void blank_out_version(struct search *search)
{
    struct buf *json = &search->body, value = {0};
    for (size_t start = 0, end;
         (start += strcspn(json->data + start, "\"") + 1) < json->len && json->data[start - 1] &&
         (end = unescape(buf_str(json), start, &value));
         start = end + 1) {
        if (value.len > json->len / 2 && is_version(search, buf_str(&value))) {
            memmove(json->data + start, json->data + end, json->len - end);
            buf_set_len(json, json->len - (end - start));
            break;
        }
    }
    buf_release(&value);
}

static void start_arguments(struct search *search)
{
    blank_out_version(search);
    if (!pattern_may_be_in(&search->pattern, buf_str(&search->body)))
        return;
    arguments_parse(&search->arguments, buf_str(&search->body));
    search->work += search->body.len * REGEX_COST;
}

/* So that a hit's line is the one that is shown. */
static void unwrap_result(struct search *search)
{
    struct buf shown = {0};
    if (result_unwrap(&shown, buf_str(&search->body))) {
        buf_clear(&search->body);
        buf_add(&search->body, buf_str(&shown));
    }
    buf_release(&shown);
}

static void start_spot(struct search *search)
{
    const struct spot *spot = &search->spots.items[search->spots_done++];
    arguments_release(&search->arguments);
    search->arguments_done = 0;
    free(search->syntax);
    search->syntax = NULL;
    const struct note *note =
        spot->place == PLACE_NOTE ? &current_notes(search)->items[spot->text] : NULL;
    buf_clear(&search->body);
    note_describe(&search->body, note);
    if (!note && (is_ruled_out(search, spot->text) || !read_candidate(search, spot)))
        return;
    search->hit = (struct hit){.run = search->run,
                               .place = spot->place,
                               .scope = spot->scope,
                               .what = spot->what,
                               .turn = spot->turn,
                               .turn_number = note ? note->turn : UNKNOWN,
                               .position = spot->position,
                               .argument = UNKNOWN};
    if (spot->place == PLACE_RESULT)
        unwrap_result(search);
    if (spot->place == PLACE_ARGUMENT)
        start_arguments(search);
    else
        search->lines = line_reader_of(buf_str(&search->body));
    if (search->ignore_comments && (spot->place == PLACE_KERNEL || spot->place == PLACE_REFERENCE))
        search->syntax = highlight(search->lines.rest, language_guess(NULL, search->lines.rest));
}

static void start_argument(struct search *search)
{
    struct str value = search->arguments.items[search->arguments_done].value;
    search->hit.argument = (int64_t)search->arguments_done++;
    search->hit.line_number = 0;
    if (pattern_find(&search->pattern, value).data && !is_version(search, value))
        search->lines = line_reader_of(value);
}

static void find_turn(struct search *search, struct hit *hit)
{
    struct store *store = search->store;
    if (hit->place == PLACE_KERNEL && hit->turn == UNKNOWN)
        hit->turn = sql_single(
            store,
            sql_prepare(store, "SELECT turn FROM uses WHERE run = ? AND kernel = ? ORDER BY turn",
                        "ii", current_key(search), hit->position));
    if (hit->turn != UNKNOWN && hit->turn_number == UNKNOWN)
        hit->turn_number = sql_single(
            store, sql_prepare(store, "SELECT number FROM turns WHERE run = ? AND turn = ?", "ii",
                               current_key(search), hit->turn));
}

static struct str find_match(struct search *search)
{
    struct str rest = search->lines.rest, match;
    while ((match = pattern_find(&search->pattern, rest)).data && search->syntax) {
        size_t at = (size_t)(match.data - search->body.data);
        if (search->syntax[at] != SYNTAX_COMMENT)
            break;
        while (search->syntax[at] == SYNTAX_COMMENT)
            at++;
        rest = str_from(buf_str(&search->body), at);
    }
    return match;
}

static bool find_line(struct search *search)
{
    struct hit *hit = &search->hit;
    struct line_reader *lines = &search->lines;
    do {
        hit->match = lines->rest.len ? find_match(search) : (struct str){0};
        if (!hit->match.data) {
            lines->rest.len = 0;
            return false;
        }
        do
            hit->line_number++;
        while (line_reader_next(lines) && lines->line.data + lines->line.len < hit->match.data);
    } while (!lines->number);
    hit->line = lines->line;
    hit->file = lines->file;
    hit->line_in_file = lines->number;
    const char *line_end = hit->line.data + hit->line.len;
    hit->match.len = MIN(hit->match.len, (size_t)(line_end - hit->match.data));
    hit->line.len -= str_ends_with(hit->line, "\r") && hit->match.data + hit->match.len < line_end;
    find_turn(search, hit);
    return true;
}

static void skip_rest_of_run(struct search *search)
{
    search->lines.rest.len = 0;
    search->arguments_done = search->arguments.len;
    search->spots_done = search->spots.len;
}

static enum search_step step(struct search *search)
{
    for (search->work = 0; search->work < STEP_BYTES && !search->store->failed;) {
        if (search->lines.rest.len && find_line(search))
            return SEARCH_HIT;
        if (search->arguments_done < search->arguments.len)
            start_argument(search);
        else if (search->spots_done < search->spots.len)
            start_spot(search);
        else if (plan_next_run(&search->plan, &search->run))
            start_run(search);
        else if (search->plan.stage == PLAN_SCANNING)
            search->work +=
                plan_follow_scan(&search->plan, search->store) ? STEP_BYTES / 2 : STEP_BYTES;
        else
            return SEARCH_DONE;
    }
    return search->store->failed ? SEARCH_DONE : SEARCH_BUSY;
}

enum search_step search_next(struct search *search, struct hit *hit)
{
    /* An open statement holds one read lock for the step, where each query would take its own. */
    sqlite3_stmt *lock =
        sql_prepare(search->store, "SELECT count(*) FROM (SELECT 1 FROM runs LIMIT 1)", "");
    sql_step(search->store, lock);
    enum search_step result = step(search);
    sql_done(lock);
    *hit = search->hit;
    if (result == SEARCH_HIT && search->once_per_run)
        skip_rest_of_run(search);
    return result;
}
