/* Joins the parts of a file that an agent read into the whole. */
#ifndef IMPORT_TRANSCRIPT_PAGES_H
#define IMPORT_TRANSCRIPT_PAGES_H

#include "core/base/arena.h"
#include "core/base/buf.h"

struct page {
    size_t first_line; /* from 1 */
    struct str text;   /* whole lines */
    bool is_last;      /* the file ends with it */
    bool trimmed;      /* the tool may have changed the white space at its ends */
    bool on_screen;    /* a terminal may also have wrapped its lines */
};

#define WHOLE_FILE(content) ((struct page){.first_line = 1, .text = (content), .is_last = true})

/* Empty when zeroed. */
struct pages {
    struct arena arena;
    VEC(struct page) seen;
};

void pages_clear(struct pages *pages);
/* True once every line has been seen: then `whole` lasts until pages_clear. */
bool pages_add(struct pages *pages, struct page page, struct page *whole);
/* Whether `text` could be the file that showed this page. */
bool page_agrees(struct page page, struct str text);

/*
 * Reads a tool's numbered listing into `text`, which the page then points to. `limit` is the
 * most lines that the tool would have shown. False if this is no listing.
 */
bool page_from_listing(struct page *page, struct buf *text, struct str listing, size_t limit);

#endif
