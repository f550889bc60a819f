/*
 * Cuts the bodies of PyTorch's inline functions out of its preprocessed headers.
 *
 * g++ instantiates every template that those bodies mention again for each file, precompiled or
 * not, and that is most of a host build. So they are compiled once, into a library.
 */
#ifndef GPU_SPLIT_SLIM_H
#define GPU_SPLIT_SLIM_H

#include "core/base/buf.h"

/*
 * `preprocessed` is the output of `c++ -E`; only text from files below `root` is cut.
 * With `parts` 0, `out` gets the declarations alone. Otherwise it gets one part of the library:
 * the same, but with that part's share of the bodies left in and marked as used.
 */
void slim_headers(struct str preprocessed, const char *root, size_t part, size_t parts,
                  struct buf *out);

#endif
