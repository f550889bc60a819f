/* What the user has written on a run, a turn or a version. Each place has one note at most. */
#ifndef CORE_MODEL_NOTE_H
#define CORE_MODEL_NOTE_H

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/lists.h"
#include "core/base/units.h"

struct note {
    const char *run_id;
    int64_t turn;              /* the log's number, or UNKNOWN */
    const struct hash *sha256; /* of the version's text, since a new import may renumber; or NULL */
    int64_t kernel;            /* that version's number now; UNKNOWN if the run has no such text */
    const char *text;          /* NULL if it has only tags */
    struct strings tags;
};

struct notes {
    struct note *items;
    size_t len, capacity;
};

/* With neither text nor tags. */
struct note note_on_run(const char *run_id);
/* These are NULL if there is none. */
const struct note *notes_on_run(const struct notes *notes);
const struct note *notes_on_turn(const struct notes *notes, int64_t number);
const struct note *notes_on_version(const struct notes *notes, int64_t kernel);

/* Whether it is on a version that a new import of its run no longer gives. */
bool note_is_adrift(const struct note *note);
/* ":t4", ":k3", or nothing for the run's own note and for one whose version is gone. */
struct label note_part(const struct note *note);
/* Appends "#tag #tag text". Accepts NULL. */
void note_describe(struct buf *out, const struct note *note);
/* Adds the other's tags, and those of its lines that are new. False if that changes nothing. */
bool note_merge(struct note *note, const struct note *other, struct arena *arena);

/* Tags are sorted, and compared without regard to case. False if it was there. */
bool tags_add(struct strings *tags, struct str tag, struct arena *arena);
/* False if it was not there. */
bool tags_remove(struct strings *tags, const char *tag);
/* Adds those of "a,b" or "#a #b". False if one cannot be a tag. */
bool tags_parse(struct strings *tags, struct str list, struct arena *arena, struct error *error);
/* With `separator` between them. NULL if there are none. */
const char *tags_join(const struct strings *tags, const char *separator, struct arena *arena);

#endif
