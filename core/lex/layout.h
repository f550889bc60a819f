/* C++ and CUDA laid out for reading: a statement a line, indented by its braces. */
#ifndef CORE_LEX_LAYOUT_H
#define CORE_LEX_LAYOUT_H

#include "core/base/arena.h"

/*
 * Only white space changes, and only in C++, also where that is in a Python string of several
 * lines. `path` is a hint at the language, and may be NULL. Linear in time.
 */
struct str lay_out_code(struct arena *arena, struct str text, const char *path);

#endif
