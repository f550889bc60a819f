#include "tui/state/note_edits.h"

#include <stdio.h>
#include <string.h>

#include "core/store/notes.h"
#include "tui/browser.h"
#include "tui/state/background.h"

struct note_edit {
    struct arena arena;
    struct note note; /* its place, and the part as it is to be */
    enum note_field part;
    const char *label;
    bool is_stored;
    struct error error;
};

static void release_edit(void *work)
{
    arena_release(&((struct note_edit *)work)->arena);
}

static void drop_typing(struct note_edits *edits)
{
    if (edits->typing)
        release_edit(edits->typing);
    free(edits->typing);
    edits->typing = NULL;
}

/* The other part is read under the lock, since a shell may have changed it meanwhile. */
static void store_edit(struct store *store, void *work)
{
    struct note_edit *edit = work;
    store_begin(store);
    struct note note = store_find_note(store, &edit->arena, edit->note);
    if (edit->part == NOTE_TEXT)
        note.text = edit->note.text;
    else
        note.tags = edit->note.tags;
    store_put_note(store, &note);
    edit->is_stored = store_commit(store, &edit->error);
}

static void on_prompt(struct view *view, struct str text, enum prompt_step step)
{
    struct note_edits *edits = &view->browser->note_edits;
    struct note_edit *edit = edits->typing;
    struct error error;
    if (step == PROMPT_CANCELLED)
        drop_typing(edits);
    if (step != PROMPT_ACCEPTED)
        return;
    edit->note.text = str_trim(text).len ? arena_copy(&edit->arena, str_trim(text)).data : NULL;
    edit->note.tags = (struct strings){0};
    if (edit->part == NOTE_TAGS && !tags_parse(&edit->note.tags, text, &edit->arena, &error)) {
        browser_ask(view, edit->label, text.data, on_prompt);
        browser_say(view->browser, ROLE_BAD, "%s", error.message);
        return;
    }
    VEC_PUSH(&edits->waiting, edit);
    edits->typing = NULL;
}

void note_edit_ask(struct view *view, struct note_place place, enum note_field part)
{
    struct browser *browser = view->browser;
    struct note_edit *edit = xmalloc(sizeof *edit);
    *edit = (struct note_edit){.part = part, .error = {"the database cannot be opened"}};
    struct arena *arena = &edit->arena;
    struct note note = note_on_run(arena_strdup(arena, place.run->id));
    note.turn = place.turn;
    note.kernel = place.kernel;
    if (place.sha256)
        note.sha256 =
            memcpy(arena_alloc(arena, sizeof *place.sha256), place.sha256, sizeof *place.sha256);
    else
        note.sha256 = store_version_hash(browser->store, arena, place.run->key, place.kernel);
    edit->note = store_find_note(browser->store, arena, note);
    edit->label = arena_printf(arena, "%s on %.6s%s", part == NOTE_TEXT ? "note" : "tags",
                               note.run_id, note_part(&note).text);
    const char *tags = tags_join(&edit->note.tags, " ", arena);
    drop_typing(&browser->note_edits);
    browser->note_edits.typing = edit;
    browser_ask(view, edit->label,
                part == NOTE_TEXT ? (edit->note.text ? edit->note.text : "")
                : tags            ? arena_printf(arena, "%s ", tags)
                                  : "",
                on_prompt);
}

static void start_next(struct browser *browser)
{
    static const struct background_ops ops = {store_edit, release_edit};
    struct note_edits *edits = &browser->note_edits;
    if (edits->storing || !edits->waiting.len)
        return;
    edits->storing = background_start(browser->store, &ops, edits->waiting.items[0]);
    memmove(edits->waiting.items, edits->waiting.items + 1,
            --edits->waiting.len * sizeof *edits->waiting.items);
}

bool note_edits_advance(struct browser *browser)
{
    struct note_edits *edits = &browser->note_edits;
    start_next(browser);
    const struct note_edit *edit = background_result(edits->storing);
    if (!edit)
        return false;
    if (!edit->is_stored)
        browser_say(browser, ROLE_BAD, "not stored: %s", edit->error.message);
    browser->changes++;
    background_drop(edits->storing);
    edits->storing = NULL;
    return true;
}

void note_edits_finish(struct browser *browser)
{
    struct note_edits *edits = &browser->note_edits;
    drop_typing(edits);
    for (start_next(browser); edits->storing; start_next(browser)) {
        if (!((struct note_edit *)background_wait(edits->storing))->is_stored)
            fputs("warpback: a note could not be stored\n", stderr);
        note_edits_advance(browser);
    }
    VEC_RELEASE(&edits->waiting);
}
