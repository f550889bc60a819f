/* The summaries of all runs, and the part of them that a view is about. */
#ifndef TUI_STATE_CATALOG_H
#define TUI_STATE_CATALOG_H

#include <stdatomic.h>

#include "core/query/filter.h"

struct browser;

/* Never changes, so views and threads can share it; a newer one takes its place. */
struct catalog {
    struct run_list runs;
    struct run_selection by_problem, by_model; /* sorted beforehand, so that no key waits for it */
    bool is_partial;                           /* just enough for the first screen */
    atomic_int users;
};

/* Of at most `limit` runs. */
struct catalog *catalog_read(struct store *store, size_t limit);
struct catalog *catalog_share(struct catalog *catalog);
/* Accepts NULL. */
void catalog_drop(struct catalog *catalog);

/* Sorted keys of runs. Empty when zeroed; free with VEC_RELEASE. */
struct key_set {
    int64_t *items;
    size_t len, capacity;
};

/* True if any was new. */
bool key_set_add(struct key_set *set, const int64_t *keys, size_t count);
bool key_set_has(const struct key_set *set, int64_t key);

/* The runs that a rule chooses. It chooses every run when zeroed. */
struct run_set {
    char *filter;        /* a valid one, or NULL */
    bool only_opened;    /* those of the paths that the browser was given */
    struct key_set keys; /* only these, unless empty */

    struct catalog *catalog;
    struct run_selection runs; /* in order of import, until sorted */
};

/* Applies the rule to the browser's catalog. */
void run_set_choose(struct run_set *set, const struct browser *browser);
/* The same if the catalog has changed. True if so. */
bool run_set_update(struct run_set *set, const struct browser *browser);
void run_set_sort(struct run_set *set, const char *field, bool reversed);
/* A set with the same rule and the same runs, in the same order. */
struct run_set run_set_copy(const struct run_set *set);
/* A set of these runs of `set`. */
struct run_set run_set_of(const struct run_set *set, const struct run_summary *const *runs,
                          size_t count);
void run_set_release(struct run_set *set);

/* The field must exist. */
const struct run_field *field_named(const char *name);

#endif
