/* What a sandboxed process may do. confine.h enforces it; docs/sandbox.md explains it. */
#ifndef GPU_SANDBOX_POLICY_H
#define GPU_SANDBOX_POLICY_H

#include "core/base/codec.h"
#include "core/base/error.h"

struct sandbox_policy {
    const char *scratch;       /* the folder that it may write */
    const char *also_writable; /* or NULL */
    struct strings readable;   /* paths, beside the system's */
    bool gpu;                  /* may open the GPU's device nodes */
    bool traced;               /* under compute-sanitizer or ncu, which it has to reach */
    int64_t landlock_abi;      /* as the worker finds it; seccomp makes up for what that lacks */
};

/* The layers that this kernel offers, such as "landlock 7" and "seccomp". */
struct strings sandbox_layers(struct arena *arena);
/* Whether both layers are there. If not, the error says what is missing. */
bool sandbox_available(struct error *error);

/* The policy as gpu/sandbox/confine.h takes it. A layer that this kernel lacks is NULL. */
struct confinement {
    const struct strings *rules;
    const char *filter; /* in hex */
};

struct confinement sandbox_confinement(const struct sandbox_policy *policy, struct arena *arena);

#endif
