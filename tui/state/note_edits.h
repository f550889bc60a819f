/* Notes and tags as the user types them. They are stored in the background, one after another. */
#ifndef TUI_STATE_NOTE_EDITS_H
#define TUI_STATE_NOTE_EDITS_H

#include "tui/view.h"

enum note_field { NOTE_TEXT, NOTE_TAGS };

/* Empty when zeroed. */
struct note_edits {
    struct note_edit *typing;
    VEC(struct note_edit *) waiting;
    struct background *storing;
};

/* Asks for that part of the note at the place, which need not have one yet. */
void note_edit_ask(struct view *view, struct note_place place, enum note_field part);
/* True if an edit has just been stored. */
bool note_edits_advance(struct browser *browser);
/* Waits until all are stored. */
void note_edits_finish(struct browser *browser);

#endif
