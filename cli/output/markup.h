/* A listing's table in Markdown or LaTeX. No text of a cell can become markup. */
#ifndef CLI_OUTPUT_MARKUP_H
#define CLI_OUTPUT_MARKUP_H

#include "cli/output/listing.h"

/* `is_shown` has a flag for each of the `count` headings. */
void markup_print_table(struct listing *listing, const bool *is_shown, size_t count);

#endif
