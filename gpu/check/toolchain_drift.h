/* Failures that come of this machine's PyTorch, CUDA, driver or card, and not of the kernel. */
#ifndef GPU_CHECK_TOOLCHAIN_DRIFT_H
#define GPU_CHECK_TOOLCHAIN_DRIFT_H

#include "gpu/check/evaluation.h"

/* For an extension that has been built: notes if the GPU cannot run its device code. */
void note_unfit_device_code(struct evaluation *evaluation, const struct extension *extension);
/* Once the result has its verdict: sets `blame` if the failure is such a one. */
void note_toolchain_drift(struct evaluation *evaluation);
/* For an exception of torch.compile's own. */
void note_torch_compile_failure(struct evaluation *evaluation);

#endif
