/* The headers that come with an extension, and those that its build lacks. */
#ifndef GPU_BUILD_OWN_HEADERS_H
#define GPU_BUILD_OWN_HEADERS_H

#include "gpu/build/records.h"
#include "gpu/split/tokens.h"

/* The header that the directive includes, or NULL. gpu/runner/sources.py spells it <own/NAME>. */
const struct named_text *own_header(const struct extension *extension,
                                    const struct directive *directive);

/*
 * The source with its own headers in place: they hold device code too, and are split with it.
 * False if that is too large for the fast build.
 */
bool own_headers_expand(const struct extension *extension, const struct named_text *source,
                        struct buf *out);

/* What is known of where a kernel was first built. */
enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_BARE,      /* a harness that had nothing but the kernel's text, and rejected it */
    ORIGIN_FURNISHED, /* a machine that built it, or a task with files and libraries of its own */
};

/* Whether a build failed for a header that the kernel's author may well have had, and which. */
bool lacks_header(const struct extension *extension, struct str log, enum origin origin,
                  struct failure *failure);

/* The name, or a plain one if it could not stand in a #line directive. */
const char *quotable_name(const char *name);

#endif
