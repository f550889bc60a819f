/* Runs sorted into groups by the values of some fields. */
#ifndef CORE_TALLY_GROUPS_H
#define CORE_TALLY_GROUPS_H

#include "core/query/filter.h"

enum { MOST_GROUP_FIELDS = 6 };

struct grouping {
    const struct run_field *fields[MOST_GROUP_FIELDS];
    size_t len;
};

/* Adds the fields of a list such as "model,level". */
bool grouping_add(struct grouping *grouping, const char *names, struct error *error);
/* For a list that is known to be right. */
struct grouping grouping_of(const char *names);

struct run_group {
    const char *names[MOST_GROUP_FIELDS]; /* its value of each field; NULL if unknown */
    struct run_selection runs;            /* never released by itself */
};

struct run_groups {
    struct run_group *items;
    size_t len, capacity;
};

/* In the order of the fields; none if there are no fields. A run is in a group for each of its
 * tags. */
struct run_groups group_runs(const struct run_selection *runs, const struct grouping *by,
                             struct arena *arena);

/* The user's own kernels are no part of a study: takes them out, unless nothing else is there.
 * Returns how many. */
size_t selection_drop_kept(struct run_selection *runs);

#endif
