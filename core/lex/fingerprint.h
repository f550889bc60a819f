/* What is left of a program without its white space, its comments, and its own names. */
#ifndef CORE_LEX_FINGERPRINT_H
#define CORE_LEX_FINGERPRINT_H

#include "core/base/hash.h"
#include "core/lex/highlight.h"

struct fingerprint {
    struct hash code;  /* without comments and white space; Python's block structure counts */
    struct hash shape; /* also without the spelling of the names that the source itself declares */
};

struct fingerprint fingerprint_of(struct str source, enum language language);

#endif
