/* Notes as they travel: what `notes --json` writes, and import merges. */
#ifndef IMPORT_ADDITIONS_NOTES_H
#define IMPORT_ADDITIONS_NOTES_H

#include "core/base/json.h"
#include "core/store/store.h"

/* A new reference. */
json_t *note_to_record(const struct run_summary *run, const struct note *note);

struct merged_note {
    bool is_new;     /* something of it was */
    int64_t run_key; /* UNKNOWN if it waits for its run */
};

/* Inside a transaction. It never takes anything away. False if the record is no note. */
bool note_merge_record(struct store *store, const json_t *record, struct merged_note *merged,
                       struct error *error);

#endif
