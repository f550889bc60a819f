/* Joins the parts of a file that an agent read into the whole. */
#ifndef IMPORT_TRANSCRIPT_EXCERPTS_H
#define IMPORT_TRANSCRIPT_EXCERPTS_H

#include "core/base/arena.h"
#include "core/base/buf.h"

struct excerpt {
    size_t first_line; /* from 1 */
    struct str text;   /* whole lines */
    bool is_last;      /* the file ends with it */
    bool trimmed;      /* the tool may have changed the white space at its ends */
    bool on_screen;    /* a terminal may also have wrapped its lines */
};

#define WHOLE_FILE(content) ((struct excerpt){.first_line = 1, .text = (content), .is_last = true})

/* Empty when zeroed. */
struct excerpts {
    struct arena arena;
    VEC(struct excerpt) seen;
};

void excerpts_clear(struct excerpts *excerpts);
/* True once every line has been seen: then `whole` lasts until excerpts_clear. */
bool excerpts_add(struct excerpts *excerpts, struct excerpt excerpt, struct excerpt *whole);
/* Whether `text` could be the file that showed this excerpt. */
bool excerpt_agrees(struct excerpt excerpt, struct str text);

/*
 * Reads a tool's numbered listing into `text`, which the excerpt then points to. `limit` is the
 * most lines that the tool would have shown. False if this is no listing.
 */
bool excerpt_from_listing(struct excerpt *excerpt, struct buf *text, struct str listing,
                          size_t limit);

#endif
