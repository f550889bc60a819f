/* Reading what the compilers say. */
#ifndef GPU_BUILD_DIAGNOSTICS_H
#define GPU_BUILD_DIAGNOSTICS_H

#include "gpu/build/records.h"
#include "gpu/split/unit.h"

/* The line of a compiler's output that says what is wrong. */
struct str first_error_line(struct str log);
/* The same, but an error inside a macro is placed where `source` uses it. The caller frees it. */
char *placed_error(struct str log, const char *source);

/* From `ptxas -v`: the most that a function of that symbol, or that bare name, spills; or UNKNOWN.
 */
int64_t spilled_bytes(struct str log, struct str function);

/*
 * Whether the fast build's `log` of a CUDA source has errors, and nvcc would find them all. That
 * build splits the source and has fewer headers, so only what neither can explain counts.
 * `headers` is the text of all that nvcc would include, with its macros.
 */
bool diagnostics_are_sure(struct str log, const struct unit *unit, struct str headers);

/*
 * Whether a fast build of `extension` failed to load for a reason that the stock build shares: it
 * binds a function of tensors that it declares and never defines with those parameters.
 */
bool missing_symbol_is_sure(struct str load_error, const struct extension *extension);

#endif
