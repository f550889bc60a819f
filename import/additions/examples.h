/* The example logs that the program carries, for a first look. */
#ifndef IMPORT_ADDITIONS_EXAMPLES_H
#define IMPORT_ADDITIONS_EXAMPLES_H

#include "import/import.h"

#define EXAMPLES_SWEEP "examples"

/* Writes them to the data folder and imports them, as the sweep EXAMPLES_SWEEP. */
void import_examples(struct store *store, const struct import_options *options,
                     struct import_summary *summary);

#endif
