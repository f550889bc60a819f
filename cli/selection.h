/* The runs that a command's FILTER words choose. */
#ifndef CLI_SELECTION_H
#define CLI_SELECTION_H

#include "cli/command.h"
#include "core/query/filter.h"

struct chosen_runs {
    struct run_list all;
    struct run_selection runs; /* in order of import */
};

/* Adds the arguments from `first` on. Complains and is false if one is wrong. */
bool read_filter(const struct invocation *invocation, size_t first, struct filter *filter);

/*
 * The words are the arguments from `first` on. Opens the store. With no run to choose it says so:
 * EXIT_NO if a filter matched none, EXIT_OK if none was given. Release `chosen` in any case.
 */
enum exit_status choose_runs(struct invocation *invocation, size_t first,
                             struct chosen_runs *chosen);
void chosen_runs_release(struct chosen_runs *chosen);

#endif
