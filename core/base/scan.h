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

/* In seconds since 1970. A date that leaves out its day, or its time, stands for all of that
 * period. */
struct period {
    double start, end; /* NAN if the text is no date */
};

/* ISO 8601, from "2026" to "2026-05-11T04:59:46.5-07:00". Without a zone it is in UTC. */
struct period period_of(const char *text);

#endif
