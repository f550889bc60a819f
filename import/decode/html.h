/* An HTML page as a plain tree. The only user of the gumbo parser. */
#ifndef IMPORT_DECODE_HTML_H
#define IMPORT_DECODE_HTML_H

#include "core/base/arena.h"

struct element {
    const char *tag;     /* in lower case */
    const char *classes; /* the attribute, or "" */
    struct str text;     /* all the text inside it, with entities undone */
    VEC(struct element *) children;
};

/* The root, which lives in the arena. NULL if tags are nested deeper than MAX_NESTING. */
struct element *html_parse(struct arena *arena, struct str page);

bool element_has_class(const struct element *element, const char *name);
/* The first element inside with that class or tag, or NULL. `element` may be NULL. */
const struct element *element_find(const struct element *element, const char *class_or_tag);
/* Its text without outer blanks; absent if there is no such element. */
struct str element_text_of(const struct element *element, const char *class_or_tag);

#endif
