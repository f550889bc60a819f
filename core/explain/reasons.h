/* Sentences that follow from two versions' counters, by the rules in docs/counters.md. */
#ifndef CORE_EXPLAIN_REASONS_H
#define CORE_EXPLAIN_REASONS_H

#include "core/model/counters.h"

struct reason {
    const char *rule;
    const char *text; /* goes on from the faster version's name, as in "runs fewer instructions" */
};

struct reasons {
    struct reason *items;
    size_t len, capacity;
};

/* What differs in the faster one's favour. A figure that either lacks gives no reason. */
struct reasons find_reasons(const struct counters *fast, const struct counters *slow,
                            struct arena *arena);

#endif
