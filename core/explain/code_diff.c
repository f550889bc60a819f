#include "core/explain/code_diff.h"

#include <string.h>

#include "core/base/map.h"
#include "core/explain/code_changes.h"
#include "core/lex/assembly.h"
#include "core/lex/bundle.h"

enum { LONGEST_FILE_NAME = 60, LONGEST_NAME = 60, COMMENT_COLUMN = 40, COMMENT_END = 59 };

#define LEAST_LIKENESS 0.5

static const char *const sameness_names[SAMENESS_COUNT] = {"same", "renumbered", "different"};

#define RECORD kernel_pair
static const struct codec pair_codec = RECORD_CODEC(
    FIELD(left), FIELD(right), FIELD_AS(sameness, WORD_IN(sameness_names)), FIELD(changes));
#undef RECORD

#define RECORD code_diff
const struct codec code_diff_codec = RECORD_CODEC(FIELD_AS(sameness, WORD_IN(sameness_names)),
                                                  FIELD_AS(kernels, LIST_OF(&pair_codec)));
#undef RECORD

/* How often each opcode occurs, by a number that all kernels of the diff share. */
static struct counts count_opcodes(struct code_diff *diff, const struct kernel_code *kernel,
                                   struct map *numbers, int64_t *next_number)
{
    struct counts counts = {0};
    VEC_EACH (block, kernel->sass.len ? &kernel->sass : &kernel->ptx) {
        VEC_EACH (instruction, &block->instructions) {
            struct str opcode = opcode_of(instruction);
            if (!opcode.len || is_label(instruction))
                continue;
            if (!map_has(numbers, opcode))
                map_put(numbers, opcode, (*next_number)++);
            size_t number = (size_t)map_get(numbers, opcode);
            while (counts.len <= number)
                ARENA_PUSH(&diff->arena, &counts, 0);
            counts.items[number]++;
        }
    }
    return counts;
}

/* The share of their instructions that they have in common, in any order. */
static double likeness(const struct counts *a, const struct counts *b)
{
    int64_t shared = 0, total = 0;
    for (size_t i = 0; i < MAX(a->len, b->len); i++) {
        int64_t in_a = i < a->len ? a->items[i] : 0, in_b = i < b->len ? b->items[i] : 0;
        shared += MIN(in_a, in_b);
        total += in_a + in_b;
    }
    return total ? 2.0 * (double)shared / (double)total : 0;
}

struct candidate_pair {
    size_t index[2];
    double score; /* their likeness, and 1 more for each level at which their names agree */
};

static int by_score(const void *a, const void *b)
{
    const struct candidate_pair *one = a, *other = b;
    if (one->score != other->score)
        return one->score < other->score ? 1 : -1;
    int side = one->index[DIFF_RIGHT] != other->index[DIFF_RIGHT];
    return one->index[side] > other->index[side] ? 1 : -1;
}

static int name_agreement(const struct kernel_code *a, const struct kernel_code *b)
{
    struct str one = str_of(a->name), other = str_of(b->name);
    return str_equal(one, other) + str_equal(kernel_short_name(one), kernel_short_name(other)) +
           str_equal(kernel_bare_name(one), kernel_bare_name(other));
}

/* Every pair that there could be, the best first. */
static struct candidate_pair *rank_pairs(struct code_diff *diff, size_t *count)
{
    struct map numbers = {0};
    int64_t next_number = 0;
    VEC(struct counts) opcodes[2] = {{0}};
    for (int side = 0; side < 2; side++)
        VEC_EACH (kernel, &diff->side[side]->kernels)
            ARENA_PUSH(&diff->arena, &opcodes[side],
                       count_opcodes(diff, kernel, &numbers, &next_number));
    map_release(&numbers);
    struct candidate_pair *pairs =
        arena_alloc(&diff->arena, (opcodes[0].len * opcodes[1].len + 1) * sizeof *pairs);
    for (size_t i = 0; i < opcodes[0].len; i++)
        for (size_t j = 0; j < opcodes[1].len; j++)
            pairs[(*count)++] =
                (struct candidate_pair){{i, j},
                                        likeness(&opcodes[0].items[i], &opcodes[1].items[j]) +
                                            name_agreement(&diff->side[0]->kernels.items[i],
                                                           &diff->side[1]->kernels.items[j])};
    qsort(pairs, *count, sizeof *pairs, by_score);
    return pairs;
}

/* At the end of a line that is `width` long. Only a block's first has room for the source. */
static void append_place(struct buf *out, const struct source_place *place, size_t width,
                         bool with_source)
{
    size_t column = MAX(width + 1, (size_t)COMMENT_COLUMN);
    struct str source = str_of(with_source ? place->source : NULL);
    size_t len = str_head(source, COMMENT_END - MIN(column, (size_t)COMMENT_END)).len;
    buf_printf(out, "%*s// %lld%s%.*s%s", (int)(column - width), "", (long long)place->line,
               len ? " " : "", STR_ARG(str_slice(source, 0, len)),
               len && len < source.len ? "…" : "");
}

/* A row of a diff may show either side, so each instruction names its own line. */
static void append_code(struct buf *out, const struct code_blocks *blocks, bool with_places)
{
    VEC_EACH (block, blocks) {
        bool is_first = true;
        VEC_EACH (instruction, &block->instructions) {
            size_t start = out->len;
            if (with_places && instruction->address >= 0)
                buf_printf(out, "/*%04llx*/", (long long)instruction->address);
            buf_printf(out, "%s%.*s", is_label(instruction) ? "" : " ",
                       STR_ARG(str_of(instruction->text)));
            if (with_places && block->place.line > 0 && !is_label(instruction)) {
                append_place(out, &block->place, out->len - start, is_first);
                is_first = false;
            }
            buf_putc(out, '\n');
        }
    }
}

static void drop_numbering(struct buf *text)
{
    uint8_t *syntax = highlight(buf_str(text), LANGUAGE_ASSEMBLY);
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++)
        if (syntax[i] != SYNTAX_COMMENT && !is_numbering(text->data[i], syntax[i]))
            text->data[kept++] = text->data[i];
    buf_set_len(text, kept);
    free(syntax);
}

static enum sameness compare_code(const struct kernel_pair *pair, enum code_form form)
{
    struct buf texts[2] = {{0}};
    if (!pair->side[DIFF_LEFT]->sass.len || !pair->side[DIFF_RIGHT]->sass.len)
        form = FORM_PTX;
    for (int side = 0; side < 2; side++)
        append_code(&texts[side], code_in_form(pair->side[side], form), false);
    enum sameness sameness = CODE_SAME;
    if (!texts[0].len || !texts[1].len) { /* what is missing is not known to be the same */
        sameness = CODE_DIFFERENT;
    } else if (!str_equal(buf_str(&texts[0]), buf_str(&texts[1]))) {
        drop_numbering(&texts[0]);
        drop_numbering(&texts[1]);
        sameness =
            str_equal(buf_str(&texts[0]), buf_str(&texts[1])) ? CODE_RENUMBERED : CODE_DIFFERENT;
    }
    buf_release(&texts[0]);
    buf_release(&texts[1]);
    return sameness;
}

static void add_pair(struct code_diff *diff, const struct kernel_code *left,
                     const struct kernel_code *right)
{
    struct kernel_pair pair = {{left, right},
                               left ? left->name : NULL,
                               right ? right->name : NULL,
                               .sameness = CODE_DIFFERENT};
    if (left && right) {
        pair.sameness = compare_code(&pair, diff->form);
        pair.changes = code_changes(left, right, &diff->arena);
    }
    diff->sameness = MAX(diff->sameness, pair.sameness);
    ARENA_PUSH(&diff->arena, &diff->kernels, pair);
}

struct code_diff code_diff_of(const struct machine_code *left, const struct machine_code *right,
                              enum code_form form)
{
    struct code_diff diff = {.side = {left, right}, .form = form};
    size_t count = 0;
    const struct candidate_pair *ranked = rank_pairs(&diff, &count);
    bool *is_taken = arena_alloc(&diff.arena, left->kernels.len + 1);
    const struct kernel_code **partners =
        arena_alloc(&diff.arena, (right->kernels.len + 1) * sizeof(struct kernel_code *));
    /* The best pair is one whatever its likeness: a rewritten kernel is still the old one's heir.
     */
    for (size_t i = 0; i < count && (!i || ranked[i].score >= LEAST_LIKENESS); i++) {
        const size_t *index = ranked[i].index;
        if (!is_taken[index[DIFF_LEFT]] && !partners[index[DIFF_RIGHT]]) {
            is_taken[index[DIFF_LEFT]] = true;
            partners[index[DIFF_RIGHT]] = &left->kernels.items[index[DIFF_LEFT]];
        }
    }
    for (int has_partner = 1; has_partner >= 0; has_partner--)
        for (size_t i = 0; i < right->kernels.len; i++)
            if ((partners[i] != NULL) == has_partner)
                add_pair(&diff, partners[i], &right->kernels.items[i]);
    for (size_t i = 0; i < left->kernels.len; i++)
        if (!is_taken[i])
            add_pair(&diff, &left->kernels.items[i], NULL);
    return diff;
}

/* The same for both sides, and for no other pair. */
static const char *file_of(struct code_diff *diff, const struct kernel_pair *pair)
{
    struct str name = str_slice(kernel_bare_name(str_of(pair->right ? pair->right : pair->left)), 0,
                                LONGEST_FILE_NAME);
    if (!bundle_path_is_safe(name))
        name = str_of("kernel");
    const char *number =
        diff->kernels.len > 1
            ? arena_printf(&diff->arena, "%zu-", (size_t)(pair - diff->kernels.items) + 1)
            : "";
    return arena_printf(&diff->arena, "%s%.*s.%s", number, STR_ARG(name),
                        diff->form == FORM_PTX ? "ptx" : "sass");
}

struct diff_source code_diff_source(struct code_diff *diff, int side)
{
    struct bundle files = {0};
    struct buf text = {0};
    VEC_EACH (pair, &diff->kernels) {
        if (!pair->side[side])
            continue;
        buf_clear(&text);
        append_code(&text, code_in_form(pair->side[side], diff->form), true);
        bundle_add(&diff->arena, &files, file_of(diff, pair),
                   arena_copy(&diff->arena, buf_str(&text)));
    }
    buf_release(&text);
    return (struct diff_source){bundle_pack(&diff->arena, &files), NULL};
}

struct diff_options code_diff_options(size_t context)
{
    return (struct diff_options){
        .ignore_comments = true, .ignore_numbering = true, .context = context};
}

static struct str shown_name(const char *name)
{
    return str_slice(kernel_short_name(str_of(name)), 0, LONGEST_NAME);
}

static void add_pair_line(struct sheet *sheet, const struct kernel_pair *pair,
                          const char *const names[2])
{
    struct str left = shown_name(pair->left), right = shown_name(pair->right);
    bool is_renamed = left.len && right.len && !str_equal(left, right);
    sheet_line(sheet);
    sheet_add(sheet, TONE_NAME, "%.*s%s%.*s", STR_ARG(left), is_renamed ? " → " : "",
              STR_ARG(is_renamed || !left.len ? right : str_of("")));
    if (!pair->side[DIFF_LEFT] || !pair->side[DIFF_RIGHT]) {
        sheet_add(sheet, TONE_PLAIN, ": only in %s", names[!pair->side[DIFF_LEFT]]);
        return;
    }
    const char *joint = ": ";
    if (pair->sameness != CODE_DIFFERENT || !pair->changes.len) {
        static const char *const words[] = {
            "the same code", "only register numbers differ",
            "the same mix, in another order or with other operands"};
        sheet_add(sheet, TONE_PLAIN, ": %s", words[pair->sameness]);
        joint = "; ";
    }
    VEC_EACH (change, &pair->changes) {
        sheet_add(sheet, TONE_PLAIN, "%s%s", joint, *change);
        joint = "; ";
    }
}

/* What differs then need not be due to the edit. */
static void warn_if_unlike(struct sheet *sheet, const char *const names[2], const char *made,
                           const char *const ways[2])
{
    if (!ways[0] || !ways[1] || strcmp(ways[0], ways[1]) == 0)
        return;
    sheet_line(sheet);
    sheet_add(sheet, TONE_WARNING, "%s was %s %s, and %s %s %s", names[0], made, ways[0], names[1],
              made, ways[1]);
}

void sheet_add_code_changes(struct sheet *sheet, const struct code_diff *diff,
                            const char *const names[2])
{
    const struct machine_code *left = diff->side[DIFF_LEFT], *right = diff->side[DIFF_RIGHT];
    warn_if_unlike(sheet, names, "compiled for", (const char *[]){left->arch, right->arch});
    warn_if_unlike(sheet, names, "built by", (const char *[]){left->builder, right->builder});
    bool is_whole = true;
    for (int side = 0; side < 2; side++) {
        VEC_EACH (note, &diff->side[side]->notes) {
            sheet_line(sheet);
            sheet_add(sheet, TONE_WARNING, "%s: %s", names[side], *note);
            is_whole = false;
        }
    }
    bool has_changes = false;
    VEC_EACH (pair, &diff->kernels)
        has_changes |= pair->changes.len > 0;
    if (diff->sameness == CODE_SAME && is_whole && !has_changes) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_GOOD, "%s and %s compile to the same code", names[0], names[1]);
        sheet_add(sheet, TONE_FAINT, "; what the host does is not compared");
        return;
    }
    VEC_EACH (pair, &diff->kernels)
        add_pair_line(sheet, pair, names);
}
