/* A replay's result in words, laid out the same way by the browser and the command line. */
#ifndef CORE_QUERY_DESCRIBE_REPLAY_H
#define CORE_QUERY_DESCRIBE_REPLAY_H

#include "core/model/result.h"

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
    TONE_WARNING,
    TONE_FAINT,
    TONE_NAME,
    TONE_STRONG,
    TONE_HEADING
};

enum tone tone_of(enum verdict verdict);

/* Every string may hold log text: draw it through core/base/display.h. */
struct description_row {
    const char *label;  /* "" continues the row above */
    const char *logged; /* NULL if the row has no logged side: `here` then takes both columns */
    const char *here;   /* one line, of any length */
    enum tone tone;     /* of `here` */
};

struct description {
    struct arena arena;
    VEC(struct description_row) rows;
    struct str output; /* what the compiler and the kernel printed; many lines, or absent */
};

/* Release it with arena_release(&description.arena). */
struct description replay_describe(const struct replay_result *result);

/* Borrows from the result. */
struct explanation {
    const char *label;  /* a few words, by which a report groups failures */
    const char *detail; /* the line that shows it, or NULL */
};

/* For a result that is not plainly correct. */
struct explanation explain_failure(const struct replay_result *result);
/* What --strict holds against a kernel that passes. The label is NULL if there is nothing. */
struct explanation explain_warning(const struct replay_result *result);

#endif
