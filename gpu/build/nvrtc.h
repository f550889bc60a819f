/* NVRTC, opened at run time. */
#ifndef GPU_BUILD_NVRTC_H
#define GPU_BUILD_NVRTC_H

#include "core/system/process.h"
#include "gpu/build/symbols.h"

bool nvrtc_open(const char *library, struct error *error);

/*
 * Compiles for `architecture`: machine code for "sm_NN", PTX for "compute_NN". Fills in each
 * symbol's lowered name. What the compiler says is appended to `log`, on success too. `ptx`
 * gets the PTX in either case, or is NULL.
 */
bool nvrtc_compile(const char *source, const char *name, const char *architecture,
                   const struct words *options, struct device_symbols *symbols, struct buf *code,
                   struct buf *ptx, struct buf *log);

#endif
