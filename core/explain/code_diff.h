/* Two versions' machine code: which kernel became which, and what changed in it. */
#ifndef CORE_EXPLAIN_CODE_DIFF_H
#define CORE_EXPLAIN_CODE_DIFF_H

#include "core/diff/diff.h"
#include "core/explain/code_sheet.h"

/* In the order of how much differs. */
enum sameness { CODE_SAME, CODE_RENUMBERED, CODE_DIFFERENT, SAMENESS_COUNT };

struct kernel_pair {
    const struct kernel_code *side[2]; /* one may be NULL */
    const char *left, *right;          /* their names */
    enum sameness sameness;
    struct strings changes; /* such as "40 registers became 32" */
};

struct code_diff {
    struct arena arena;
    const struct machine_code *side[2];
    enum code_form form;
    enum sameness sameness;
    VEC(struct kernel_pair) kernels;
};

extern const struct codec code_diff_codec;

/* Borrows both sides, which must have kernels. Release it with arena_release(&diff.arena). */
struct code_diff code_diff_of(const struct machine_code *left, const struct machine_code *right,
                              enum code_form form);

/* A side's listing for diff_init, with a file for each kernel. It lives in the diff's arena. */
struct diff_source code_diff_source(struct code_diff *diff, int side);
/* Those under which neither addresses, source lines nor register numbers are changes. */
struct diff_options code_diff_options(size_t context);

/* A line for each pair of kernels. `names` are the versions'. */
void sheet_add_code_changes(struct sheet *sheet, const struct code_diff *diff,
                            const char *const names[2]);

#endif
