/* Choosing and ordering runs by their fields, with one syntax for the browser and the commands. */
#ifndef CORE_QUERY_FILTER_H
#define CORE_QUERY_FILTER_H

#include "core/store/store.h"

enum field_type {
    FIELD_NAME,   /* text; "field:part" matches a part of it */
    FIELD_WORD,   /* text that is only matched whole, so "correct" is not found in "incorrect" */
    FIELD_DATE,   /* text that compares as an instant */
    FIELD_NUMBER, /* sorted from the greatest by default, unless `rises` */
};

struct run_field {
    const char *name; /* NULL ends the table */
    enum field_type type;
    bool rises;
    const char *(*text)(const struct run_summary *run);
    double (*number)(const struct run_summary *run);
    /* For a field of several values: each in turn, and then NULL. `text` is the first. */
    const char *(*each)(const struct run_summary *run, size_t index);
};

extern const struct run_field run_fields[];
/* NULL, with the fields listed in *error, if there is none of that name. */
const struct run_field *run_field_named(struct str name, struct error *error);

/* Runs that the list owns, in an order of their own. Empty when zeroed; free with VEC_RELEASE. */
struct run_selection {
    const struct run_summary **items;
    size_t len, capacity;
};

/* Matches every run when zeroed. */
struct filter {
    struct arena arena;
    VEC(struct filter_term) terms;
};

/* The syntax, in lines of at most 80 cells. */
#define FILTER_HELP                                                                                \
    "A run must match every FILTER word. Case does not matter.\n"                                  \
    "  softmax        free text: in the problem, model, sweep, tags or what happened\n"            \
    "  model:gpt      a part of the field; model=gpt-5 is all of it\n"                             \
    "  level=1,2      any of these; - stands for unknown\n"                                        \
    "  speedup>1.5    also <, <= and >=, and with dates: started>=2026-05\n"                       \
    "  fault!=model   not that; ! before any word negates it\n"                                    \
    "Names:   problem model happened cause sweep variant source format id parent note\n"           \
    "Words:   tag outcome verdict fault (model, machine, harness, undecided),\n"                   \
    "         passed and disagrees (yes, no)\n"                                                    \
    "Numbers: level speedup best (us) turns calls kernels tokens wall (s)"

extern const char filter_help[];

/* Adds one word, such as "model:gpt", "speedup>1.5" or "softmax". A run must match every word. */
bool filter_add(struct filter *filter, const char *word, struct error *error);
/* Adds the words of a typed line. Double quotes keep blanks in a word. */
bool filter_add_line(struct filter *filter, const char *line, struct error *error);
bool filter_matches(const struct filter *filter, const struct run_summary *run);
/* As if the run had only that note, and beside its tags those on the run itself. */
bool filter_matches_note(const struct filter *filter, const struct run_summary *run,
                         const struct note *note);
/* Appends the list's matching runs to `out`. */
void filter_select(const struct filter *filter, const struct run_list *list,
                   struct run_selection *out);
void filter_release(struct filter *filter);

/* In the field's usual direction: names rise, with 2 before 10. Unknown values come last. */
int run_field_compare(const struct run_field *field, bool reversed, const struct run_summary *a,
                      const struct run_summary *b);
/* Ties are in order of import. */
void selection_sort(struct run_selection *selection, const struct run_field *field, bool reversed);

#endif
