/* Picking words, figures and code out of a log's prose. */
#ifndef IMPORT_TEXT_TEXT_H
#define IMPORT_TEXT_TEXT_H

#include "core/lex/source.h"
#include "core/model/model.h"

/* What follows the first `mark`; absent if there is none. */
struct str text_after(struct str text, const char *mark);
/* What precedes the first `mark`; all of the text if there is none. */
struct str text_before(struct str text, const char *mark);
/* Part `up` of a path, counted from its end: 0 is the file's name. Absent if there is none. */
struct str path_part(const char *path, int up);

/* A number as it was printed. */
struct figure {
    double value;    /* NAN if there is none */
    double rounding; /* half of its last digit */
    struct str rest; /* what follows it */
};

/* The number at the start of `text`, after any blanks. Commas may group its thousands. */
struct figure figure_at(struct str text);
/* The same for a whole number that is not negative; else UNKNOWN. */
int64_t count_at(struct str text);

bool equal_but_for_spaces(struct str a, struct str b);

/* The line of a failure's output that says most about its cause, or NULL. */
const char *decisive_line(struct run *run, struct str output);

/* Takes the next fenced listing off *rest. One that is never closed does not count. */
bool next_listing(struct str *rest, struct str *code);
/* A task: Python that defines Model and get_inputs, but not ModelNew. */
bool is_reference_code(struct str code);
/* The task in a prompt, fenced or not; absent if there is none. Examples are passed over. */
struct str reference_in_prompt(struct str prompt);

#endif
