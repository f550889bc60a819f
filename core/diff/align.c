/* Inside one change: which line became which, and which of their words differ. */
#include <string.h>

#include "core/diff/match.h"
#include "core/diff/parts.h"

enum {
    SKETCH_WORDS = 8,
    ALIKE_PERCENT = 50,
    PAIRS_LIMIT = 1 << 16, /* a larger change is aligned in halves */
};

/* The set of a line's pairs of neighbouring bytes, hashed to bits. */
struct sketch {
    uint64_t bits[SKETCH_WORDS];
    int size;
};

static struct str line_text(const struct diff *diff, int side, size_t line)
{
    return diff->side[side].lines.items[line].text;
}

static struct sketch sketch_of(struct str text)
{
    struct sketch sketch = {0};
    uint32_t before = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint32_t byte = (unsigned char)text.data[i];
        if (is_blank_byte(text.data[i]))
            continue;
        uint32_t bit = (((before << 8 | byte) * 0x9e3779b1) >> 20) % (64 * SKETCH_WORDS);
        sketch.size += !(sketch.bits[bit / 64] >> bit % 64 & 1);
        sketch.bits[bit / 64] |= (uint64_t)1 << bit % 64;
        before = byte;
    }
    return sketch;
}

/* In percent; 0 for lines that are not alike. */
static int likeness(const struct sketch *a, const struct sketch *b)
{
    int shared = 0, total = a->size + b->size;
    if (!total)
        return ALIKE_PERCENT;
    if (200 * MIN(a->size, b->size) < ALIKE_PERCENT * total)
        return 0;
    for (int i = 0; i < SKETCH_WORDS; i++)
        shared += __builtin_popcountll(a->bits[i] & b->bits[i]);
    return 200 * shared >= ALIKE_PERCENT * total ? 200 * shared / total : 0;
}

struct line_words {
    struct match_item *items;
    size_t len, capacity;
};

static struct line_words split_words(const struct diff *diff, int side, size_t line)
{
    struct line_words words = {0};
    for (struct str rest = line_text(diff, side, line); rest.len;) {
        bool is_word = is_word_byte(rest.data[0]), is_blank = is_blank_byte(rest.data[0]);
        size_t len = 1;
        while (len < rest.len && ((is_word && is_word_byte(rest.data[len])) ||
                                  (is_blank && is_blank_byte(rest.data[len]))))
            len++;
        struct str key = {rest.data, len};
        while (key.len && diff_ignores(diff, side, key.data + key.len - 1))
            key.len--;
        if (key.len)
            VEC_PUSH(&words, (struct match_item){.key = key});
        rest = str_from(rest, len);
    }
    return words;
}

static void paint_words(struct diff_side *side, struct line_words *words)
{
    for (size_t i = 0; i < words->len; i++) {
        struct str word = words->items[i].key;
        bool joins_changes = is_blank_byte(word.data[0]) && i && i + 1 < words->len &&
                             words->items[i - 1].changed && words->items[i + 1].changed;
        if (words->items[i].changed || joins_changes)
            memset(side->changed + (word.data - side->text.data), 1, word.len);
    }
    VEC_RELEASE(words);
}

static void mark_words(struct diff *diff, struct diff_row row)
{
    struct line_words left = split_words(diff, DIFF_LEFT, row.line[DIFF_LEFT]);
    struct line_words right = split_words(diff, DIFF_RIGHT, row.line[DIFF_RIGHT]);
    match_sequences(left.items, left.len, right.items, right.len);
    paint_words(&diff->side[DIFF_LEFT], &left);
    paint_words(&diff->side[DIFF_RIGHT], &right);
}

static struct line_span part_of(struct line_span span, size_t start, size_t end)
{
    return (struct line_span){span.lines + start, end - start};
}

/* Lines that resemble none on the other side still share rows, to keep the change short. */
static void add_unlike(struct diff *diff, struct line_span left, struct line_span right,
                       struct diff_rows *out)
{
    for (size_t i = 0; i < MAX(left.len, right.len); i++) {
        struct diff_row row = {i >= left.len    ? DIFF_ADDED
                               : i >= right.len ? DIFF_REMOVED
                                                : DIFF_CHANGED,
                               {i < left.len ? left.lines[i] : DIFF_NO_LINE,
                                i < right.len ? right.lines[i] : DIFF_NO_LINE}};
        if (left.len == 1 && right.len == 1)
            mark_words(diff, row);
        VEC_PUSH(out, row);
    }
}

/* At (i, j), the greatest total likeness of the lines from left i and right j on. */
static int *score_pairings(const struct diff *diff, struct line_span left, struct line_span right)
{
    size_t stride = right.len + 1;
    int *scores = xcalloc((left.len + 1) * stride, sizeof *scores);
    struct sketch *sketches = xcalloc(right.len, sizeof *sketches);
    for (size_t j = 0; j < right.len; j++)
        sketches[j] = sketch_of(line_text(diff, DIFF_RIGHT, right.lines[j]));
    for (size_t i = left.len; i-- > 0;) {
        struct sketch sketch = sketch_of(line_text(diff, DIFF_LEFT, left.lines[i]));
        for (size_t j = right.len; j-- > 0;) {
            int *score = &scores[i * stride + j];
            int paired = score[stride + 1] + likeness(&sketch, &sketches[j]);
            *score = MAX(paired, MAX(score[1], score[stride]));
        }
    }
    free(sketches);
    return scores;
}

static void pair_alike(struct diff *diff, struct line_span left, struct line_span right,
                       struct diff_rows *out)
{
    int *scores = score_pairings(diff, left, right);
    size_t stride = right.len + 1, left_done = 0, right_done = 0;
    for (size_t i = 0, j = 0; i < left.len && j < right.len;) {
        const int *score = &scores[i * stride + j];
        if (*score == score[stride]) {
            i++;
        } else if (*score == score[1]) {
            j++;
        } else {
            add_unlike(diff, part_of(left, left_done, i), part_of(right, right_done, j), out);
            struct diff_row row = {DIFF_CHANGED, {left.lines[i], right.lines[j]}};
            mark_words(diff, row);
            VEC_PUSH(out, row);
            left_done = ++i, right_done = ++j;
        }
    }
    add_unlike(diff, part_of(left, left_done, left.len), part_of(right, right_done, right.len),
               out);
    free(scores);
}

void diff_align(struct diff *diff, struct line_span left, struct line_span right,
                struct diff_rows *out)
{
    if (left.len * right.len <= 1) {
        add_unlike(diff, left, right, out);
    } else if (left.len * right.len <= PAIRS_LIMIT) {
        pair_alike(diff, left, right, out);
    } else {
        size_t i = left.len / 2, j = right.len / 2;
        diff_align(diff, part_of(left, 0, i), part_of(right, 0, j), out);
        diff_align(diff, part_of(left, i, left.len), part_of(right, j, right.len), out);
    }
}
