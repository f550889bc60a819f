/* Failures that come of this machine's PyTorch, CUDA, driver or card, and not of the kernel. */
#ifndef GPU_CHECK_TOOLCHAIN_DRIFT_H
#define GPU_CHECK_TOOLCHAIN_DRIFT_H

#include "gpu/check/evaluation.h"

/* Once the result has its verdict: sets `blame` if the failure is such a one. */
void note_toolchain_drift(struct evaluation *evaluation);

#endif
