/* What one source says of other files. The paths are not checked. */
#ifndef CORE_LEX_MENTIONS_H
#define CORE_LEX_MENTIONS_H

#include "core/base/arena.h"
#include "core/lex/highlight.h"

enum mention_kind {
    MENTION_INCLUDE, /* "a.h", or <a.h> */
    MENTION_FILE,    /* a quoted source file, joined to the folders quoted before it */
    MENTION_FOLDER,  /* a quoted name that is used as folders are */
    MENTION_MODULE,  /* import a.b gives "a/b"; from a import b gives "a" and "a/b" */
    MENTION_SIBLING, /* the same for a relative import: from ..a import b gives "./../a/b" */
};

struct mention {
    enum mention_kind kind;
    struct str path;
};

struct mentions {
    struct mention *items;
    size_t len, capacity;
};

/* In the arena. Comments count for nothing, and C++ in Python's strings counts. */
struct mentions mentions_in(struct arena *arena, struct str text, enum language language);

#endif
