#include "import/additions/notes.h"

#include <nettle/base16.h>
#include <string.h>

#include "core/base/codec.h"
#include "core/base/scan.h"
#include "core/query/address.h"
#include "core/store/notes.h"
#include "import/format.h"

json_t *note_to_record(const struct run_summary *run, const struct note *note)
{
    json_t *record = json_object();
    json_object_set_new(record, "address", json_sprintf("%s%s", run->id, note_part(note).text));
    json_put_string(record, "text", note->text);
    json_object_set_new(record, "tags", codec_write(&strings_codec, &note->tags));
    json_put_string(record, "sha256", note->sha256 ? hash_hex(*note->sha256).text : NULL);
    json_put_string(record, "problem", run->problem);
    json_put_string(record, "model", run->model);
    json_put_string(record, "source", run->source);
    return record;
}

static bool is_hex(struct str text, size_t len)
{
    return text.len == len && strspn(text.data, "0123456789abcdef") >= len;
}

static const struct hash *hash_from_hex(struct str hex, struct arena *arena)
{
    struct hash *hash = arena_alloc(arena, sizeof *hash);
    struct base16_decode_ctx decoder;
    size_t len = 0;
    base16_decode_init(&decoder);
    base16_decode_update(&decoder, &len, hash->bytes, hex.len, hex.data);
    return hash;
}

/* A place as `notes` writes it needs no run yet. Any other address is looked up. */
static bool find_place(struct store *store, const json_t *record, struct note *note,
                       struct arena *arena, struct error *error)
{
    struct str address = json_get_str(record, "address"), hex = json_get_str(record, "sha256");
    struct str id = text_before(address, ":"), part = text_after(address, ":");
    if (!address.len)
        return error_set(error, "it has no address");
    if (hex.data && !is_hex(hex, 2 * sizeof(struct hash)))
        return error_set(error, "its sha256 is not 64 digits of hex");
    bool is_turn =
        str_consume(&part, "t") && count_at(part) != UNKNOWN && !figure_at(part).rest.len;
    if (is_hex(id, RUN_ID_LEN) && (hex.data || is_turn || !part.data)) {
        *note = note_on_run(arena_copy(arena, id).data);
        note->sha256 = hex.data ? hash_from_hex(hex, arena) : NULL;
        note->turn = is_turn && !hex.data ? count_at(part) : UNKNOWN;
        return true;
    }
    return address_resolve_note(store, address.data, arena, note, error);
}

static bool read_contents(const json_t *record, struct note *note, struct arena *arena,
                          struct error *error)
{
    const json_t *text = json_object_get(record, "text"), *tags = json_object_get(record, "tags");
    if (text && !json_is_null(text) && !json_is_string(text))
        return error_set(error, "its text is no string");
    note->text = str_trim(str_of(json_string_value(text))).len ? json_string_value(text) : NULL;
    if (!tags || json_is_null(tags))
        return true;
    for (size_t i = 0; i < (json_is_array(tags) ? json_array_size(tags) : 1); i++) {
        struct str tag = json_as_str(json_is_array(tags) ? json_array_get(tags, i) : tags);
        if (!tag.data)
            return error_set(error, "its tags are no list of strings");
        if (!tags_parse(&note->tags, tag, arena, error))
            return false;
    }
    return true;
}

bool note_merge_record(struct store *store, const json_t *record, struct merged_note *merged,
                       struct error *error)
{
    struct arena arena = {0};
    struct note theirs = {0};
    bool ok = find_place(store, record, &theirs, &arena, error) &&
              read_contents(record, &theirs, &arena, error);
    if (ok) {
        struct note own = store_find_note(store, &arena, theirs);
        *merged = (struct merged_note){note_merge(&own, &theirs, &arena),
                                       store_run_key(store, own.run_id)};
        store_put_note(store, &own);
    }
    arena_release(&arena);
    return ok;
}

/* The records of `grep` and `kernels` have an address too, and one of the other two. */
static bool recognises(const json_t *record)
{
    if (json_is_array(record))
        record = json_array_get(record, 0);
    size_t parts = !!json_object_get(record, "text") + !!json_object_get(record, "tags");
    return json_get_string(record, "address") &&
           (parts == 2 || (parts && json_object_size(record) == 2));
}

static void read_notes(struct log *log)
{
    for (json_t *record; (record = log_next_record(log));)
        for (size_t i = 0; i < (json_is_array(record) ? json_array_size(record) : 1); i++)
            log_add_note(log, json_is_array(record) ? json_array_get(record, i) : record);
}

const struct format notes_format = {
    .name = "notes",
    .recognises_record = recognises,
    .is_often_quoted = true,
    .read = read_notes,
};
