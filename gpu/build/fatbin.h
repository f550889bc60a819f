/* Wraps device code in the container that cudart registers, as nvcc's fatbinary tool does. */
#ifndef GPU_BUILD_FATBIN_H
#define GPU_BUILD_FATBIN_H

#include "core/base/buf.h"

/* `code` is machine code for "sm_90" or "sm_90a", or PTX for "compute_80". */
void fatbin_wrap(struct str code, const char *architecture, struct buf *out);

#endif
