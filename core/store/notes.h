/* The user's notes. They outlive a new import, and a colleague's may come before their run. */
#ifndef CORE_STORE_NOTES_H
#define CORE_STORE_NOTES_H

#include "core/store/store.h"

/* Sets the notes and tags of runs that are in order of their keys. Listed and loaded runs have
 * them. */
void store_read_notes(struct store *store, struct arena *arena, struct run_summary *runs,
                      size_t count);
/* What is stored at the same place as `place`, or else `place` itself. */
struct note store_find_note(struct store *store, struct arena *arena, struct note place);
/* Inside a transaction. It takes the place of the earlier one; an empty one only removes that. */
void store_put_note(struct store *store, const struct note *note);
/* Those whose run is not in the database. */
int64_t store_count_waiting_notes(struct store *store);

/* UNKNOWN if no run has exactly that id. */
int64_t store_run_key(struct store *store, const char *id);
/* Of a stored run's version, in the arena. NULL if there is no such version. */
const struct hash *store_version_hash(struct store *store, struct arena *arena, int64_t key,
                                      int64_t kernel);

#endif
