/*
 * `warpback build-step`: the part of a build that reads a log's code, run in a sandbox of its own.
 * It takes one request on descriptor 3, works in the current folder and answers in one line.
 */
#ifndef GPU_BUILD_STEP_H
#define GPU_BUILD_STEP_H

#include "core/system/process.h"
#include "gpu/build/records.h"

bool build_step_serve(struct error *error);

/* Tells the supervisor how far the step has come. */
void step_report(const char *detail, size_t done, size_t total);
struct build_result step_result(bool ok, const struct error *why, const struct buf *log,
                                struct arena *arena);

/* The C++ compiler, with the flags that a precompiled header and its users must share. */
struct words step_compiler(const struct toolchain *toolchain);

typedef struct build_result step_function(const struct build_request *request, struct arena *arena);

/* Precompiles a set of headers into its folder. */
step_function step_precompile;
/* Builds the extension into module.so. */
step_function step_fast_build;
/* Finds out whether the stock build would surely reject the source that the fast build did. */
step_function step_blame;
/* Writes the machine code of a module, or of Triton's kernels, into module.so as JSON. */
step_function step_disassemble;

#endif
