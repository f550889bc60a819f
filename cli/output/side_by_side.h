/* A diff in two columns. Long lines wrap; nothing is cut. */
#ifndef CLI_OUTPUT_SIDE_BY_SIDE_H
#define CLI_OUTPUT_SIDE_BY_SIDE_H

#include "cli/output/output.h"
#include "core/diff/diff.h"

void print_side_by_side(struct output *out, const struct diff *diff, const struct str titles[2],
                        size_t width);

#endif
