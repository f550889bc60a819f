/* The CUDA and C++ that a Python kernel holds in its strings, read without running it. */
#ifndef GPU_EXPORT_CUDA_STRINGS_H
#define GPU_EXPORT_CUDA_STRINGS_H

#include "core/base/buf.h"

/* Appends them as one source file. False, and nothing is appended, if there are none. */
bool export_cuda_strings(struct str python, struct buf *out);

#endif
