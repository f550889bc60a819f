/* What a source is, from its path and its tokens. */
#ifndef CORE_LEX_SOURCE_H
#define CORE_LEX_SOURCE_H

#include "core/lex/highlight.h"

/* Whether a kernel's entry file is C++ or CUDA. Any other is Python. `path` may be NULL. */
bool source_is_cuda(const char *path, struct str text);

struct source_traits {
    bool needs_gpu; /* it holds a GPU kernel */
    bool may_build; /* an extension, when it is loaded */
    bool uses_triton;
};

/* Of all a bundle's files together. Comments count for nothing. */
struct source_traits source_traits(struct str text, bool is_cuda);

/* Whether a text of any kind, such as a reply or a listing, shows a kernel or its entry point. */
bool is_kernel_code(struct str text);

/* Whether its only GPU code is in directives of OpenMP or OpenACC, in C, C++ or Fortran. */
bool needs_offload_compiler(struct str text);

#endif
