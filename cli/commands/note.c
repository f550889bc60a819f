/* warpback note: writes or shows the note and the tags of a run, a turn or a version. */
#include "cli/output/output.h"
#include "core/query/address.h"
#include "core/store/notes.h"

static const struct flag flags[] = {
    {"tag", 't', "NAME,...", "add these tags"},
    {"untag", 0, "NAME,...", "take these tags away"},
    {"append", 'a', NULL, "add TEXT as a line, in place of replacing the note"},
    {0},
};

static bool read_tags(const struct invocation *invocation, const char *name, struct strings *tags,
                      struct arena *arena, struct error *error)
{
    for (struct flag_reader list = {invocation, name, 0, NULL}; flag_next(&list);) {
        if (!tags_parse(tags, str_of(list.value), arena, error))
            return false;
        if (!tags->len)
            return error_set(error, "--%s needs a name", name);
    }
    return true;
}

static bool change_tags(const struct invocation *invocation, struct note *note, struct arena *arena,
                        struct error *error)
{
    struct strings unwanted = {0};
    if (!read_tags(invocation, "untag", &unwanted, arena, error))
        return false;
    VEC_EACH (tag, &unwanted)
        if (!tags_remove(&note->tags, *tag))
            complain("%s%s has no tag '%s'", note->run_id, note_part(note).text, *tag);
    struct strings wanted = {0};
    if (!read_tags(invocation, "tag", &wanted, arena, error))
        return false;
    return tags_parse(&note->tags, str_of(tags_join(&wanted, ",", arena)), arena, error);
}

/* The words after the address, so that a note needs no quotes. */
static void change_text(const struct invocation *invocation, struct note *note, struct arena *arena)
{
    struct buf text = {0};
    if (note->text && flag_given(invocation, "append"))
        buf_printf(&text, "%s\n", note->text);
    for (size_t i = 1; i < invocation->args.len; i++)
        buf_printf(&text, "%s%s", i > 1 ? " " : "", invocation->args.items[i]);
    struct str trimmed = str_trim(buf_str(&text));
    if (note->text && !str_contains(trimmed, note->text))
        complain("the note was: %s", note->text);
    note->text = trimmed.len ? arena_copy(arena, trimmed).data : NULL;
    buf_release(&text);
}

static bool change_note(const struct invocation *invocation, struct note *note, struct arena *arena,
                        struct error *error)
{
    store_begin(invocation->store);
    if (!store_check(invocation->store, error) ||
        !address_resolve_note(invocation->store, invocation->args.items[0], arena, note, error) ||
        !change_tags(invocation, note, arena, error)) {
        store_rollback(invocation->store);
        return false;
    }
    if (invocation->args.len > 1)
        change_text(invocation, note, arena);
    store_put_note(invocation->store, note);
    return store_commit(invocation->store, error);
}

static void print_note(const struct note *note)
{
    struct output out = {0};
    struct buf text = {0};
    buf_printf(&text, "%s%s  %s", note->run_id, note_part(note).text,
               note->text || note->tags.len ? "" : "(no note)");
    note_describe(&text, note);
    output_text(&out, 0, STYLE_PLAIN, buf_str(&text));
    buf_release(&text);
    output_release(&out);
}

static enum exit_status run_note(struct invocation *invocation)
{
    struct arena arena = {0};
    struct note note;
    struct error error;
    if (!invocation_store(invocation))
        return EXIT_TROUBLE;
    bool changes = invocation->args.len > 1 || flag_given(invocation, "tag") ||
                   flag_given(invocation, "untag");
    bool ok = changes ? change_note(invocation, &note, &arena, &error)
                      : address_resolve_note(invocation->store, invocation->args.items[0], &arena,
                                             &note, &error);
    if (ok)
        print_note(&note);
    arena_release(&arena);
    return ok ? EXIT_OK : complain("%s", error.message);
}

const struct command note_command = {
    .name = "note",
    .arguments = "ADDRESS [TEXT]",
    .summary = "write a note or tags on a run, a turn or a version",
    .details =
        "Each place has one note. TEXT replaces it, and '' removes it; its tags stay. With "
        "nothing\n"
        "to change, it is printed. Notes survive a new import, and 'tag=NAME' finds their runs.",
    .examples = "warpback note softmax 'never tried shared memory' --tag weak\n"
                "warpback note softmax:k3 --tag example,hack\n"
                "warpback note softmax:t4 --append 'and it misreads the profile'\n"
                "warpback note softmax:k3 --untag hack",
    .flags = {flags},
    .min_args = 1,
    .max_args = ANY_NUMBER,
    .run = run_note,
};
