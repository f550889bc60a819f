#include "core/query/lineage.h"

#include <inttypes.h>
#include <string.h>

#include "core/diff/match.h"
#include "core/lex/bundle.h"
#include "core/lex/fingerprint.h"

struct lexed_version {
    struct str text;
    enum language language;
    struct fingerprint fingerprint;
};

static bool same_hash(const struct hash *a, const struct hash *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

static bool same_file(const char *a, const char *b)
{
    return str_equal(str_of(a), str_of(b));
}

/* The version that a file held when the run last used it. */
struct latest {
    const char *path;
    int64_t kernel;
};

/* Follows the uses in order: a version's parent is what its file held before it first appeared. */
static void trace_parents(const struct run *run, struct lineage *lineage)
{
    VEC(struct latest) files = {0};
    bool *seen = xcalloc(run->kernels.len + 1, sizeof *seen);
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (each, &(*turn)->uses) {
            const struct use *use = *each;
            if (!run_kernel(run, use->kernel))
                continue;
            size_t file = 0;
            while (file < files.len && !same_file(files.items[file].path, use->path))
                file++;
            if (file == files.len)
                VEC_PUSH(&files, (struct latest){use->path, UNKNOWN});
            int64_t before =
                run_kernel(run, use->previous) ? use->previous : files.items[file].kernel;
            if (!seen[use->kernel])
                lineage[use->kernel - 1].parent = before < use->kernel ? before : UNKNOWN;
            else if (before > use->kernel)
                lineage[use->kernel - 1].restored_in = (*turn)->number;
            seen[use->kernel] = true;
            files.items[file].kernel = use->kernel;
        }
    }
    for (size_t i = 1; i < run->kernels.len; i++)
        if (!seen[i + 1] && same_file(run->kernels.items[i - 1]->path, run->kernels.items[i]->path))
            lineage[i].parent = (int64_t)i;
    free(seen);
    VEC_RELEASE(&files);
}

struct pieces {
    struct match_item *items;
    size_t len, capacity;
};

static void take_comment(void *context, struct lexeme lexeme)
{
    struct pieces *comments = context;
    if (lexeme.syntax == SYNTAX_COMMENT)
        VEC_PUSH(comments, (struct match_item){.key = str_trim(lexeme.text)});
}

static struct pieces comments_of(const struct lexed_version *version)
{
    struct pieces comments = {0};
    lex(version->text, version->language, take_comment, &comments);
    return comments;
}

static struct pieces lines_of(const struct lexed_version *version)
{
    struct pieces lines = {0};
    for (struct line_reader reader = line_reader_of(version->text); line_reader_next(&reader);) {
        struct str whole = {reader.line.data, (size_t)(reader.rest.data - reader.line.data)};
        if (reader.number)
            VEC_PUSH(&lines, (struct match_item){.key = whole});
    }
    return lines;
}

struct change {
    size_t removed, added;
};

/* Frees `left` and `right`. */
static struct change change_between(struct pieces left, struct pieces right)
{
    struct change change = {0};
    match_sequences(left.items, left.len, right.items, right.len);
    VEC_EACH (piece, &left)
        change.removed += piece->changed;
    VEC_EACH (piece, &right)
        change.added += piece->changed;
    VEC_RELEASE(&left);
    VEC_RELEASE(&right);
    return change;
}

/* Finds the latest earlier version of the same program, preferring one with the same names. */
static void find_twin(const struct lexed_version *versions, size_t index, struct lineage *lineage)
{
    const struct lexed_version *own = &versions[index];
    bool same_names = false;
    for (size_t i = index; i-- > 0 && !same_names;) {
        if (!same_hash(&versions[i].fingerprint.shape, &own->fingerprint.shape))
            continue;
        same_names = same_hash(&versions[i].fingerprint.code, &own->fingerprint.code);
        if (same_names || lineage->twin == UNKNOWN)
            lineage->twin = (int64_t)i + 1;
    }
    if (lineage->twin == UNKNOWN)
        return;
    struct change comments =
        change_between(comments_of(&versions[lineage->twin - 1]), comments_of(own));
    lineage->comments = MAX(comments.removed, comments.added);
    lineage->differs =
        (same_names ? 0 : DIFFERS_IN_NAMES) | (lineage->comments ? DIFFERS_IN_COMMENTS : 0);
    if (!lineage->differs)
        lineage->differs = DIFFERS_IN_SPACE;
    lineage->is_revert =
        lineage->parent != UNKNOWN &&
        !same_hash(&versions[lineage->parent - 1].fingerprint.shape, &own->fingerprint.shape);
}

static void count_lines(const struct lexed_version *parent, const struct lexed_version *own,
                        struct lineage *lineage)
{
    struct change change = change_between(lines_of(parent), lines_of(own));
    lineage->added = change.added;
    lineage->removed = change.removed;
}

struct lineage *run_lineage(struct store *store, struct run *run)
{
    size_t count = run->kernels.len;
    struct lineage *lineage = xcalloc(count + 1, sizeof *lineage);
    struct lexed_version *versions = xcalloc(count + 1, sizeof *versions);
    for (size_t i = 0; i < count; i++)
        lineage[i] = (struct lineage){.parent = UNKNOWN, .twin = UNKNOWN, .restored_in = UNKNOWN};
    trace_parents(run, lineage);
    for (size_t i = 0; i < count; i++) {
        struct kernel *kernel = run->kernels.items[i];
        struct lexed_version *version = &versions[i];
        version->text = store_text(store, run, &kernel->source.text);
        version->language = language_guess(kernel->path, version->text);
        version->fingerprint = fingerprint_of(version->text, version->language);
        find_twin(versions, i, &lineage[i]);
        if (lineage[i].parent != UNKNOWN)
            count_lines(&versions[lineage[i].parent - 1], version, &lineage[i]);
    }
    free(versions);
    return lineage;
}

void lineage_describe(struct buf *out, const struct lineage *lineage)
{
    size_t start = out->len;
    if (lineage->twin != UNKNOWN) {
        const char *comments = !lineage->comments       ? ""
                               : lineage->comments == 1 ? "a comment"
                                                        : "comments";
        const char *names = !(lineage->differs & DIFFERS_IN_NAMES) ? ""
                            : *comments                            ? "names and "
                                                                   : "names";
        buf_printf(out, "= k%" PRId64 " but for %s%s%s%s", lineage->twin, names, comments,
                   lineage->differs == DIFFERS_IN_SPACE ? "white space" : "",
                   lineage->is_revert ? " (revert)" : "");
    } else if (lineage->parent != UNKNOWN) {
        buf_printf(out, "k%" PRId64 " +%zu -%zu", lineage->parent, lineage->added,
                   lineage->removed);
    }
    if (lineage->restored_in != UNKNOWN)
        buf_printf(out, "%sreverted to in t%" PRId64, out->len > start ? ", " : "",
                   lineage->restored_in);
}
