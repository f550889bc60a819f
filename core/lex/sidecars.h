/* KernelBench-Hard publishes a solution as one text, with the files that it loads appended. */
#ifndef CORE_LEX_SIDECARS_H
#define CORE_LEX_SIDECARS_H

#include "core/lex/bundle.h"

/* The solution and then those files, borrowed from the text. Empty if it has none. */
struct bundle sidecars_split(struct arena *arena, struct str text);

#endif
