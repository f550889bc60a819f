/* The two sides of `warpback diff`, and the ways to compare them. */
#ifndef CLI_DIFF_COMPARISON_H
#define CLI_DIFF_COMPARISON_H

#include "cli/output/output.h"
#include "core/explain/code_diff.h"

struct comparison {
    struct invocation *invocation;
    struct store *store;
    struct output out;
    struct diff_options options;
    bool as_patch;
    size_t width;
    struct target sides[2];
};

/* These print what differs, and give the command's exit status. */
enum exit_status compare_sources(struct comparison *comparison);
enum exit_status compare_code(struct comparison *comparison, enum code_form form);
enum exit_status compare_figures(struct comparison *comparison);

/* As a patch or in columns; nothing if it has no hunks. */
void print_diff(struct comparison *comparison, const struct diff *diff);

#endif
