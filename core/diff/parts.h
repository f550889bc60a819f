/* The steps of diff_init that have files of their own. */
#ifndef CORE_DIFF_PARTS_H
#define CORE_DIFF_PARTS_H

#include "core/diff/diff.h"
#include "core/lex/assembly.h"

/* Fills in diff->files, and makes both sources bundles that have their files in that order. */
void diff_pair_files(struct diff *diff, struct diff_source sources[2]);

/* Splits the source into lines, and finds their syntax and functions. */
void diff_side_init(struct diff_side *side, struct diff_source source, bool has_files);

static inline bool is_blank_byte(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Whether the options ignore the side's byte at `at`. */
static inline bool diff_ignores(const struct diff *diff, int side, const char *at)
{
    const struct diff_side *of = &diff->side[side];
    enum syntax syntax = of->syntax[at - of->text.data];
    return (diff->options.ignore_space && is_blank_byte(*at)) ||
           (diff->options.ignore_comments && syntax == SYNTAX_COMMENT) ||
           (diff->options.ignore_numbering && is_numbering(*at, syntax));
}

/* Lines of one side, by index. */
struct line_span {
    const size_t *lines;
    size_t len;
};

/* Appends rows for replaced lines, pairing the similar ones, and marks the changed words. */
void diff_align(struct diff *diff, struct line_span left, struct line_span right,
                struct diff_rows *out);

#endif
