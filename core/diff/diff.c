#include "core/diff/diff.h"

#include "core/diff/match.h"
#include "core/diff/parts.h"
#include "core/lex/bundle.h"

/* The lines of one side that are not ignored, each with the part of it that is compared. */
struct compared {
    VEC(struct match_item) items;
    VEC(size_t) lines;
    char *keys;
};

static bool ignores_anything(struct diff_options options)
{
    return options.ignore_space || options.ignore_comments || options.ignore_numbering ||
           options.cuda_only;
}

static struct str whole_line(const struct diff *diff, int side, size_t index)
{
    const struct diff_line *line = &diff->side[side].lines.items[index];
    return (struct str){line->text.data, line->text.len + line->ending.len};
}

static bool is_left_out(const struct diff *diff, int side, size_t index)
{
    const struct diff_line *line = &diff->side[side].lines.items[index];
    return diff->options.cuda_only && !line->has_cpp && line->number;
}

/* Copies what is not ignored to `room`. Absent if that makes the whole line one to ignore. */
static struct str filter_line(const struct diff *diff, int side, struct str line, char *room)
{
    struct str key = {room, 0};
    for (size_t i = 0; i < line.len; i++)
        if (!diff_ignores(diff, side, line.data + i))
            room[key.len++] = line.data[i];
    bool lost_bytes = key.len < line.len;
    while (key.len && is_blank_byte(room[key.len - 1])) /* such as those before a comment */
        key.len--;
    return key.len || !lost_bytes ? key : (struct str){0};
}

static struct compared lines_to_compare(const struct diff *diff, int side)
{
    const struct diff_side *of = &diff->side[side];
    struct compared compared = {0};
    if (diff->options.ignore_space || diff->options.ignore_comments ||
        diff->options.ignore_numbering)
        compared.keys = xmalloc(of->text.len + 1);
    for (size_t i = 0; i < of->lines.len; i++) {
        struct str key = whole_line(diff, side, i);
        if (compared.keys)
            key = filter_line(diff, side, key, compared.keys + (key.data - of->text.data));
        if (key.data && !is_left_out(diff, side, i)) {
            VEC_PUSH(&compared.items, (struct match_item){.key = key});
            VEC_PUSH(&compared.lines, i);
        }
    }
    return compared;
}

static struct diff_row unchanged_row(const struct diff *diff, size_t left, size_t right)
{
    bool same = left != DIFF_NO_LINE && right != DIFF_NO_LINE &&
                str_equal(whole_line(diff, DIFF_LEFT, left), whole_line(diff, DIFF_RIGHT, right));
    return (struct diff_row){same ? DIFF_SAME : DIFF_IGNORED, {left, right}};
}

static struct line_span take_changed(const struct compared *side, size_t *at, size_t end)
{
    size_t start = *at;
    while (*at < end && side->items.items[*at].changed)
        ++*at;
    return (struct line_span){*at > start ? side->lines.items + start : NULL, *at - start};
}

/* Appends rows for each side's compared lines from `start` to `end`. */
static void compare_lines(struct diff *diff, const struct compared sides[2], const size_t start[2],
                          const size_t end[2], struct diff_rows *rows)
{
    size_t i = start[DIFF_LEFT], j = start[DIFF_RIGHT];
    match_sequences(
        i ? sides[DIFF_LEFT].items.items + i : sides[DIFF_LEFT].items.items, end[DIFF_LEFT] - i,
        j ? sides[DIFF_RIGHT].items.items + j : sides[DIFF_RIGHT].items.items, end[DIFF_RIGHT] - j);
    for (;; i++, j++) {
        struct line_span removed = take_changed(&sides[DIFF_LEFT], &i, end[DIFF_LEFT]);
        struct line_span added = take_changed(&sides[DIFF_RIGHT], &j, end[DIFF_RIGHT]);
        diff->removed += removed.len;
        diff->added += added.len;
        diff_align(diff, removed, added, rows);
        if (i >= end[DIFF_LEFT] || j >= end[DIFF_RIGHT])
            return;
        VEC_PUSH(rows, unchanged_row(diff, sides[DIFF_LEFT].lines.items[i],
                                     sides[DIFF_RIGHT].lines.items[j]));
    }
}

/* The same for a bundle's next file, which starts with its marker at `next`. */
static void compare_file(struct diff *diff, const struct compared sides[2],
                         const struct diff_file *file, size_t next[2], struct diff_rows *rows)
{
    size_t marker[2], start[2], lines = 0;
    for (int side = 0; side < 2; side++) {
        const struct compared *own = &sides[side];
        bool has_file = file->side[side].text.data && next[side] < own->lines.len;
        marker[side] = has_file ? own->lines.items[next[side]++] : DIFF_NO_LINE;
        start[side] = next[side];
        while (next[side] < own->lines.len &&
               diff->side[side].lines.items[own->lines.items[next[side]]].number)
            next[side]++, lines++;
    }
    struct diff_row row = unchanged_row(diff, marker[DIFF_LEFT], marker[DIFF_RIGHT]);
    if (lines || !ignores_anything(diff->options))
        row.kind = marker[DIFF_LEFT] == DIFF_NO_LINE    ? DIFF_ADDED
                   : marker[DIFF_RIGHT] == DIFF_NO_LINE ? DIFF_REMOVED
                                                        : row.kind;
    VEC_PUSH(rows, row);
    compare_lines(diff, sides, start, next, rows);
}

static struct diff_rows rows_of_compared(struct diff *diff, const struct compared sides[2])
{
    struct diff_rows rows = {0};
    size_t next[2] = {0}, end[2] = {sides[DIFF_LEFT].lines.len, sides[DIFF_RIGHT].lines.len};
    if (!diff->files.len)
        compare_lines(diff, sides, next, end, &rows);
    VEC_EACH (file, &diff->files)
        compare_file(diff, sides, file, next, &rows);
    return rows;
}

/* How far rows have been made of one side: all its lines, and the compared ones among them. */
struct side_cursor {
    size_t line, compared;
};

static size_t take_ignored(const struct diff *diff, int side, const struct compared *compared,
                           struct side_cursor *done)
{
    size_t end = done->compared < compared->lines.len ? compared->lines.items[done->compared]
                                                      : diff->side[side].lines.len;
    while (done->line < end && is_left_out(diff, side, done->line))
        done->line++;
    return done->line < end ? done->line++ : DIFF_NO_LINE;
}

/* Puts the lines that were not compared back between the rows of those that were. */
static void add_rows(struct diff *diff, const struct compared sides[2], struct diff_rows compared)
{
    struct side_cursor done[2] = {0};
    for (size_t next = 0;;) {
        size_t left = take_ignored(diff, DIFF_LEFT, &sides[DIFF_LEFT], &done[DIFF_LEFT]);
        size_t right = take_ignored(diff, DIFF_RIGHT, &sides[DIFF_RIGHT], &done[DIFF_RIGHT]);
        if (left != DIFF_NO_LINE || right != DIFF_NO_LINE) {
            VEC_PUSH(&diff->rows, unchanged_row(diff, left, right));
            continue;
        }
        if (next == compared.len)
            return;
        struct diff_row row = compared.items[next++];
        VEC_PUSH(&diff->rows, row);
        for (int side = 0; side < 2; side++)
            if (row.line[side] != DIFF_NO_LINE)
                done[side].line++, done[side].compared++;
    }
}

static const struct diff_line *line_of(const struct diff *diff, const struct diff_row *row)
{
    int side = row->line[DIFF_RIGHT] != DIFF_NO_LINE ? DIFF_RIGHT : DIFF_LEFT;
    return &diff->side[side].lines.items[row->line[side]];
}

static void find_hunks(struct diff *diff)
{
    size_t context = MIN(diff->options.context, diff->rows.len);
    struct diff_hunk *hunk = NULL; /* the last one in this file */
    for (size_t i = 0, file_start = 0; i < diff->rows.len; i++) {
        const struct diff_line *line = line_of(diff, &diff->rows.items[i]);
        if (!line->number) {
            if (hunk)
                hunk->end = MIN(hunk->end, i);
            hunk = NULL;
            file_start = i;
        }
        if (!diff_row_differs(&diff->rows.items[i]))
            continue;
        size_t start = MAX(i - MIN(i, context), file_start);
        if (!hunk || hunk->end < start)
            VEC_PUSH(&diff->hunks, (struct diff_hunk){.start = start, .file = line->file});
        hunk = &diff->hunks.items[diff->hunks.len - 1];
        hunk->end = MIN(i + 1 + context, diff->rows.len);
        if (!hunk->function.data)
            hunk->function = line->function;
    }
}

static void compare(struct diff *diff, const struct diff_source sources[2])
{
    for (int side = 0; side < 2; side++)
        diff_side_init(&diff->side[side], sources[side], diff->files.len);
    struct compared sides[2] = {lines_to_compare(diff, DIFF_LEFT),
                                lines_to_compare(diff, DIFF_RIGHT)};
    struct diff_rows rows = rows_of_compared(diff, sides);
    add_rows(diff, sides, rows);
    find_hunks(diff);

    VEC_RELEASE(&rows);
    for (int side = 0; side < 2; side++) {
        VEC_RELEASE(&sides[side].items);
        VEC_RELEASE(&sides[side].lines);
        free(sides[side].keys);
    }
}

void diff_init(struct diff *diff, struct diff_source left, struct diff_source right,
               struct diff_options options)
{
    struct diff_source sources[2] = {left, right};
    *diff = (struct diff){.options = options};
    if (is_bundle(left.text) || is_bundle(right.text))
        diff_pair_files(diff, sources);
    compare(diff, sources);
}

void diff_name_hunk(const struct diff_hunk *hunk, struct buf *out)
{
    buf_add(out, hunk->file);
    buf_puts(out, hunk->file.len && hunk->function.len ? ": " : "");
    buf_add(out, hunk->function);
}

void diff_release(struct diff *diff)
{
    arena_release(&diff->arena);
    for (int side = 0; side < 2; side++) {
        VEC_RELEASE(&diff->side[side].lines);
        free(diff->side[side].syntax);
        free(diff->side[side].changed);
    }
    VEC_RELEASE(&diff->rows);
    VEC_RELEASE(&diff->hunks);
    *diff = (struct diff){0};
}

void diff_unify(const struct diff *diff, size_t start, size_t end, struct diff_rows *out)
{
    const struct diff_row *rows = diff->rows.items;
    while (start < end) {
        size_t stop = start;
        while (stop < end && diff_row_differs(&rows[stop]))
            stop++;
        for (size_t i = start; i < stop; i++)
            if (rows[i].kind != DIFF_ADDED)
                VEC_PUSH(out,
                         (struct diff_row){DIFF_REMOVED, {rows[i].line[DIFF_LEFT], DIFF_NO_LINE}});
        for (size_t i = start; i < stop; i++)
            if (rows[i].kind != DIFF_REMOVED)
                VEC_PUSH(out,
                         (struct diff_row){DIFF_ADDED, {DIFF_NO_LINE, rows[i].line[DIFF_RIGHT]}});
        if (stop < end)
            VEC_PUSH(out, rows[stop]);
        start = stop + 1;
    }
}

/* The lines of one side that a hunk covers, as a patch counts them. */
struct diff_range {
    size_t first, count; /* from 1; where `count` is 0, `first` is the line before */
};

static struct diff_range hunk_range(const struct diff *diff, const struct diff_hunk *hunk, int side)
{
    struct diff_range range = {0};
    for (size_t i = hunk->start; i < hunk->end; i++) {
        size_t line = diff->rows.items[i].line[side];
        if (line == DIFF_NO_LINE)
            continue;
        if (!range.first)
            range.first = line + 1;
        range.count = line + 2 - range.first;
    }
    for (size_t i = hunk->start; !range.first && i-- > 0;)
        if (diff->rows.items[i].line[side] != DIFF_NO_LINE)
            range.first = diff->rows.items[i].line[side] + 1;
    return range;
}

static void patch_hunk(const struct diff *diff, const struct diff_hunk *hunk, struct buf *out)
{
    struct diff_range left = hunk_range(diff, hunk, DIFF_LEFT);
    struct diff_range right = hunk_range(diff, hunk, DIFF_RIGHT);
    buf_printf(out, "@@ -%zu,%zu +%zu,%zu @@%s%.*s\n", left.first, left.count, right.first,
               right.count, hunk->function.len ? " " : "", STR_ARG(hunk->function));
    struct diff_rows rows = {0};
    diff_unify(diff, hunk->start, hunk->end, &rows);
    VEC_EACH (row, &rows) {
        int side = row->kind == DIFF_ADDED ? DIFF_RIGHT : DIFF_LEFT;
        struct str line = whole_line(diff, side, row->line[side]);
        buf_putc(out, row->kind == DIFF_ADDED ? '+' : row->kind == DIFF_REMOVED ? '-' : ' ');
        buf_add(out, line);
        if (!str_ends_with(line, "\n"))
            buf_puts(out, "\n\\ No newline at end of file\n");
    }
    VEC_RELEASE(&rows);
}

static void add_line(struct buf *text, struct str line)
{
    if (text->len && text->data[text->len - 1] != '\n')
        buf_putc(text, '\n');
    buf_add(text, line);
}

/* The left side with the changes that are not ignored. */
static void apply_changes(const struct diff *diff, struct buf *text)
{
    size_t next = 0;
    VEC_EACH (row, &diff->rows) {
        size_t left = row->line[DIFF_LEFT], right = row->line[DIFF_RIGHT];
        for (; left != DIFF_NO_LINE && next <= left; next++)
            if (next < left || !diff_row_differs(row))
                add_line(text, whole_line(diff, DIFF_LEFT, next));
        if (right != DIFF_NO_LINE && diff_row_differs(row))
            add_line(text, whole_line(diff, DIFF_RIGHT, right));
    }
    for (; next < diff->side[DIFF_LEFT].lines.len; next++)
        add_line(text, whole_line(diff, DIFF_LEFT, next));
}

static void patch_text(const struct diff *diff, struct buf *out)
{
    if (!ignores_anything(diff->options)) {
        VEC_EACH (hunk, &diff->hunks)
            patch_hunk(diff, hunk, out);
        return;
    }
    /* Ignored rows would spoil the context and the line numbers, so compare afresh without them. */
    const struct diff_side *left = &diff->side[DIFF_LEFT];
    struct buf result = {0};
    struct diff exact = {.options.context = diff->options.context};
    apply_changes(diff, &result);
    compare(&exact,
            (struct diff_source[]){{left->text, left->path}, {buf_str(&result), left->path}});
    patch_text(&exact, out);
    diff_release(&exact);
    buf_release(&result);
}

/* As git does, since no other form can make or remove an empty file. */
static void name_file(const char *path, const bool has[2], bool has_hunks, struct buf *out)
{
    buf_printf(out, "diff --git a/%s b/%s\n", path, path);
    if (has[DIFF_LEFT] != has[DIFF_RIGHT])
        buf_printf(out, "%s file mode 100644\n", has[DIFF_LEFT] ? "deleted" : "new");
    if (!has_hunks && !has[DIFF_RIGHT])
        buf_puts(out, "index e69de29..0000000\n"); /* the hash of no bytes */
    for (int side = 0; side < 2 && has_hunks; side++) {
        buf_puts(out, side == DIFF_LEFT ? "--- " : "+++ ");
        if (has[side])
            buf_printf(out, "%s/%s\n", side == DIFF_LEFT ? "a" : "b", path);
        else
            buf_puts(out, "/dev/null\n");
    }
}

static void patch_file(const struct diff_file *file, struct diff_options options, struct buf *out)
{
    struct diff diff = {.options = options};
    struct diff_source sides[2] = {file->side[DIFF_LEFT], file->side[DIFF_RIGHT]};
    bool has[2] = {sides[DIFF_LEFT].text.data, sides[DIFF_RIGHT].text.data};
    for (int side = 0; side < 2; side++)
        sides[side].text = has[side] ? sides[side].text : str_of("");
    compare(&diff, sides);
    if (diff.hunks.len || (has[DIFF_LEFT] != has[DIFF_RIGHT] && !ignores_anything(options))) {
        /* What is ignored stays, so the file does too. */
        has[DIFF_RIGHT] |= ignores_anything(options);
        name_file(sides[DIFF_LEFT].path, has, diff.hunks.len, out);
        patch_text(&diff, out);
    }
    diff_release(&diff);
}

void diff_patch(const struct diff *diff, struct buf *out)
{
    if (!diff->files.len)
        patch_text(diff, out);
    VEC_EACH (file, &diff->files)
        patch_file(file, diff->options, out);
}
