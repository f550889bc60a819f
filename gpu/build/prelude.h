/* What goes in front of each side of a source: which precompiled header, and which of ours. */
#ifndef GPU_BUILD_PRELUDE_H
#define GPU_BUILD_PRELUDE_H

#include "gpu/sandbox/toolchain.h"
#include "gpu/split/unit.h"

/* The precompiled header: "types", "binding" or "whole". NULL if it does not include PyTorch. */
const char *prelude_precompiled(const struct unit *unit, bool is_cuda);
/* Fails if a macro would reach into PyTorch's headers, which a precompiled one cannot show. */
bool prelude_check_macros(const struct unit *unit, struct error *error);

void prelude_for_host(const struct unit *unit, const struct toolchain *toolchain,
                      const char *support, struct buf *out);
/* `device_side` is the unit's device side, with the expressions that name its kernels. */
void prelude_for_device(const struct unit *unit, const struct unit *device_side,
                        const struct toolchain *toolchain, struct buf *out);

#endif
