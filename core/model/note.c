#include "core/model/note.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "core/base/map.h"
#include "core/model/model.h"

enum { LONGEST_TAG = 64, MOST_TAGS = 100 };

struct note note_on_run(const char *run_id)
{
    return (struct note){.run_id = run_id, .turn = UNKNOWN, .kernel = UNKNOWN};
}

const struct note *notes_on_turn(const struct notes *notes, int64_t number)
{
    VEC_EACH (note, notes)
        if (note->turn == number && !note->sha256)
            return note;
    return NULL;
}

const struct note *notes_on_run(const struct notes *notes)
{
    return notes_on_turn(notes, UNKNOWN);
}

const struct note *notes_on_version(const struct notes *notes, int64_t kernel)
{
    VEC_EACH (note, notes)
        if (kernel != UNKNOWN && note->kernel == kernel)
            return note;
    return NULL;
}

bool note_is_adrift(const struct note *note)
{
    return note->sha256 && note->kernel == UNKNOWN;
}

struct label note_part(const struct note *note)
{
    if (note->kernel != UNKNOWN)
        return label_of(":k%" PRId64, note->kernel);
    return note->turn != UNKNOWN ? label_of(":t%" PRId64, note->turn) : (struct label){""};
}

void note_describe(struct buf *out, const struct note *note)
{
    for (size_t i = 0; note && i < note->tags.len; i++)
        buf_printf(out, "%s#%s", i ? " " : "", note->tags.items[i]);
    if (note && note->text)
        buf_printf(out, "%s%s", note->tags.len ? " " : "", note->text);
}

bool note_merge(struct note *note, const struct note *other, struct arena *arena)
{
    struct map own = {0};
    struct buf text = {0};
    bool changes = false;
    VEC_EACH (tag, &other->tags)
        changes |= tags_add(&note->tags, str_of(*tag), arena);
    if (!note->text && other->text) {
        note->text = arena_strdup(arena, other->text);
        return true;
    }
    buf_add(&text, str_of(note->text));
    for (struct str rest = str_of(note->text), line; str_next_line(&rest, &line);)
        map_add(&own, str_trim(line));
    for (struct str rest = str_of(other->text), line; str_next_line(&rest, &line);) {
        if (!str_trim(line).len || map_has(&own, str_trim(line)))
            continue;
        buf_printf(&text, "%s%.*s", text.len ? "\n" : "", STR_ARG(line));
        changes = true;
    }
    note->text = text.len ? arena_strdup(arena, text.data) : NULL;
    buf_release(&text);
    map_release(&own);
    return changes;
}

/* Where the tag is, or would go. */
static size_t place_of(const struct strings *tags, const char *tag, bool *is_there)
{
    size_t at = 0;
    while (at < tags->len && strcasecmp(tags->items[at], tag) < 0)
        at++;
    *is_there = at < tags->len && strcasecmp(tags->items[at], tag) == 0;
    return at;
}

bool tags_add(struct strings *tags, struct str tag, struct arena *arena)
{
    bool is_there;
    const char *copy = arena_copy(arena, tag).data;
    size_t at = place_of(tags, copy, &is_there);
    if (is_there)
        return false;
    ARENA_PUSH(arena, tags, copy);
    memmove(tags->items + at + 1, tags->items + at, (tags->len - 1 - at) * sizeof *tags->items);
    tags->items[at] = copy;
    return true;
}

bool tags_remove(struct strings *tags, const char *tag)
{
    bool is_there;
    size_t at = place_of(tags, tag, &is_there);
    if (is_there)
        memmove(tags->items + at, tags->items + at + 1, (--tags->len - at) * sizeof *tags->items);
    return is_there;
}

static bool check_tag(struct str tag, struct error *error)
{
    for (size_t i = 0; i < tag.len; i++)
        if ((unsigned char)tag.data[i] < ' ' || strchr("\"\x7f", tag.data[i]))
            return error_set(error, "the tag '%.*s' holds a quote or a control character",
                             STR_ARG(tag));
    if (str_is(tag, "-"))
        return error_set(error, "'-' cannot be a tag: in a filter it stands for none");
    return tag.len <= LONGEST_TAG || error_set(error, "the tag '%.*s...' is longer than %d bytes",
                                               STR_ARG(str_head(tag, 20)), LONGEST_TAG);
}

bool tags_parse(struct strings *tags, struct str list, struct arena *arena, struct error *error)
{
    for (size_t start = 0, end = 0; start < list.len; start = ++end) {
        while (end < list.len && list.data[end] != ',' && list.data[end] != ' ')
            end++;
        struct str tag = str_slice(list, start, end);
        while (str_consume(&tag, "#"))
            continue;
        if (!check_tag(tag, error))
            return false;
        if (tag.len && tags_add(tags, tag, arena) && tags->len > MOST_TAGS)
            return error_set(error, "a note takes %d tags at most", MOST_TAGS);
    }
    return true;
}

const char *tags_join(const struct strings *tags, const char *separator, struct arena *arena)
{
    struct buf text = {0};
    VEC_EACH (tag, tags)
        buf_printf(&text, "%s%s", text.len ? separator : "", *tag);
    const char *joined = arena_strdup(arena, text.data);
    buf_release(&text);
    return joined;
}
