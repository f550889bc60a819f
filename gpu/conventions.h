/* Which convention a kernel and its task follow. Each has a class in gpu/runner/conventions/. */
#ifndef GPU_CONVENTIONS_H
#define GPU_CONVENTIONS_H

#include "core/model/result.h"

/* The strict checks, for saying which of them a convention rules out. */
enum strict_check {
    STRICT_ISOLATION = 1 << 0,
    STRICT_INPUT_MUTATION = 1 << 1,
    STRICT_PRECISION = 1 << 2,
    STRICT_WEAK_TASK = 1 << 3,
    STRICT_SIGNED_INPUTS = 1 << 4,
    STRICT_CLOCK = 1 << 5,
    STRICT_PROBES = 1 << 6, /* all others that call the kernel themselves */
};

struct convention_traits {
    const char *marker; /* a file that only its tasks have, or NULL */
    bool runs_a_script; /* the check is a process of its own, which we cannot look into */
    bool owns_check;    /* no tolerance of ours applies */
    unsigned ruled_out; /* of enum strict_check */
    const char *why_ruled_out;
};

extern const struct convention_traits conventions[CONVENTION_COUNT];

/* Their names and the reason, or NULL if it allows every check. */
const char *checks_ruled_out(enum convention convention, struct arena *arena);

struct convention_clues {
    struct str task; /* absent if there is none */
    struct str kernel;
    bool kernel_is_cuda;
    bool has_command;
    bool is_logged; /* a harness of KernelBench's kind judged it, whatever it looks like */
};

/* CONVENTION_UNKNOWN if the files fit none. */
enum convention convention_of(const struct convention_clues *clues);
/* What the user can pass, for a kernel whose task is missing or fits no convention. */
const char *convention_advice(const struct convention_clues *clues);

#endif
