/* What a sandboxed process may do. gpu/sandbox/confine.h enforces it; docs/sandbox.md explains it.
 */
#ifndef GPU_SANDBOX_POLICY_H
#define GPU_SANDBOX_POLICY_H

#include "core/base/error.h"
#include "core/base/json.h"

struct sandbox_policy {
    const char *scratch;       /* the folder that it may write */
    const char *also_writable; /* or NULL */
    const json_t *readable;    /* paths, beside the system's */
    bool gpu;                  /* may open the GPU's device nodes */
    bool traced;               /* under compute-sanitizer, which it has to reach */
};

/* A new array naming the layers that this kernel offers, such as "landlock 7" and "seccomp". */
json_t *sandbox_layers(void);
/* Whether both layers are there. If not, the error says what is missing. */
bool sandbox_available(struct error *error);

/* The policy as the runner takes it, for the layers that there are: {rules, filter}. */
json_t *sandbox_describe(const struct sandbox_policy *policy);

#endif
