/* Kernels that built in their day, and that a newer PyTorch refuses. */
#ifndef GPU_BUILD_OLD_KERNELS_H
#define GPU_BUILD_OLD_KERNELS_H

#include "core/base/arena.h"

/*
 * The source with scalar_type() wherever a dispatch macro is given a tensor's type(), which older
 * PyTorch took to mean that. Absent if there is no such place. The C++ may lie in Python's strings.
 */
struct str with_scalar_types(struct str source, struct arena *arena);

#endif
