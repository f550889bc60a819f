/*
 * Search through stored runs. The caller pulls hits, so it can draw between steps or stop at any
 * time. No lock is held between steps.
 */
#ifndef CORE_SEARCH_SEARCH_H
#define CORE_SEARCH_SEARCH_H

#include "core/query/filter.h"

enum scope {
    SCOPE_CODE,      /* kernel versions */
    SCOPE_REASONING, /* the model's reasoning and replies */
    SCOPE_RESULT,    /* results of calls, and feedback */
    SCOPE_CALL,      /* arguments of calls, other than kernel versions */
    SCOPE_TASK,      /* the prompt, the reference, later input, and notes on the log */
    SCOPE_NOTE,      /* the user's notes and tags */
    SCOPE_COUNT
};

extern const char *const scope_names[SCOPE_COUNT];

struct query {
    const char *text;
    bool is_regex; /* POSIX extended */
    bool ignore_case;
    bool ignore_comments; /* those in kernel versions and references */
    bool once_per_run;    /* only each run's first hit */
    unsigned scopes;      /* bits, 1 << SCOPE_; 0 for all */
};

enum place {
    PLACE_PROMPT,
    PLACE_REFERENCE,
    PLACE_BLOCK,
    PLACE_ARGUMENT,
    PLACE_RESULT,
    PLACE_KERNEL,
    PLACE_NOTE,
};

/* One matching line. Its texts last until the next step. */
struct hit {
    size_t run; /* index among the runs given to search_open */
    enum place place;
    enum scope scope;
    const char *what;    /* "code", "reasoning", "result", ...: a word for the place */
    int64_t turn;        /* index among the run's turns, or UNKNOWN */
    int64_t turn_number; /* as in RUN:tN */
    int64_t position;    /* the block's or call's index in the turn; for a kernel, or a note on one,
                            its number */
    int64_t argument;    /* index in what arguments_read gives, or UNKNOWN */
    size_t line_number;  /* from 1, in that text */
    struct str file;     /* of a bundle; else absent */
    size_t line_in_file; /* the same as `line_number` outside bundles */
    struct str line;     /* whole, so it may be huge */
    struct str match;    /* the first one, inside `line` */
};

static inline bool hit_is_on_version(const struct hit *hit)
{
    return hit->place == PLACE_KERNEL || (hit->place == PLACE_NOTE && hit->position != UNKNOWN);
}

enum search_step {
    SEARCH_HIT,
    SEARCH_BUSY, /* nothing in the last few milliseconds of work; call again */
    SEARCH_DONE, /* or the store has failed */
};

struct search;

/*
 * Searches the runs, which must outlast it. Each run's hits come together. Runs come in the given
 * order, or in a large database roughly as they were imported. NULL for a bad query.
 */
struct search *search_open(struct store *store, const struct query *query,
                           const struct run_selection *runs, struct error *error);
enum search_step search_next(struct search *search, struct hit *hit);
/* How far it has come, from 0 to the number of runs. */
size_t search_progress(const struct search *search);
void search_close(struct search *search);

#endif
