/*
 * `warpback build-step`: the part of a build that reads a log's code, run in a sandbox of its own.
 * It takes one request on descriptor 3, works in the current folder and answers in one line.
 *
 * Every request has `toolchain`, `support` and `step`. Answers have `ok`, else `why` and `log`.
 */
#ifndef GPU_BUILD_STEP_H
#define GPU_BUILD_STEP_H

#include "core/base/json.h"
#include "core/system/process.h"

bool build_step_serve(struct error *error);

/* Tells the supervisor how far the step has come. */
void step_report(const char *detail, size_t done, size_t total);
json_t *step_failure(const char *why, struct str log);

/* The C++ compiler, with the flags that a precompiled header and its users must share. */
struct words step_compiler(const json_t *toolchain);

/* Precompiles the set `headers`, "slim" or "whole", into the folder `into`. */
json_t *step_precompile(const json_t *request);

/*
 * Builds `extension` for `arch` into module.so, with the sets of headers in `header_folders`.
 * If it lacks a set, the answer names it in `needs`.
 */
json_t *step_fast_build(const json_t *request);

/*
 * Takes the same, with the `rejected` source's name and the `log` of its fast build. The answer has
 * `sure` if the stock build would reject it too, with the proof in `log`; or `needs`.
 */
json_t *step_blame(const json_t *request);

#endif
