/* Picking parts and numbers out of what a program has printed. */
#ifndef CORE_BASE_SCAN_H
#define CORE_BASE_SCAN_H

#include <stdint.h>

#include "core/base/str.h"

/* What follows the first `mark`; absent if there is none. */
struct str text_after(struct str text, const char *mark);
/* What precedes the first `mark`; all of the text if there is none. */
struct str text_before(struct str text, const char *mark);

/* A number as it was printed. */
struct figure {
    double value;    /* NAN if there is none */
    double rounding; /* half of its last digit */
    struct str rest; /* what follows it */
};

/* The number at the start of `text`, after any blanks. Commas may group its thousands. */
struct figure figure_at(struct str text);
/* The same for a whole number that is not negative; else -1. */
int64_t count_at(struct str text);

#endif
