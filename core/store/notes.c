#include "core/store/notes.h"

#include <string.h>

#include "core/base/scan.h"
#include "core/store/sql.h"

#define AT_PLACE " WHERE run_id = ?1 AND turn IS ?2 AND sha256 IS ?3"

static const struct hash *hash_at(struct arena *arena, sqlite3_stmt *row, int column)
{
    struct str bytes = sql_bytes(row, column);
    return bytes.len == sizeof(struct hash)
               ? memcpy(arena_alloc(arena, bytes.len), bytes.data, bytes.len)
               : NULL;
}

/* From a row that starts with the text and the tags. */
static void read_contents(struct note *note, struct arena *arena, sqlite3_stmt *row)
{
    note->text = arena_copy(arena, sql_bytes(row, 0)).data;
    struct str rest = sql_bytes(row, 1);
    for (; rest.len; rest = text_after(rest, " "))
        tags_add(&note->tags, text_before(rest, " "), arena);
}

void store_read_notes(struct store *store, struct arena *arena, struct run_summary *runs,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        runs[i].notes = (struct notes){0};
        runs[i].tags = (struct strings){0};
    }
    if (store->version < VERSION_WITH_NOTES || !count)
        return;
    sqlite3_stmt *row = sql_prepare(
        store,
        "SELECT text, tags, key, turn, sha256, (SELECT number FROM texts JOIN kernels"
        "  ON kernels.text = texts.id WHERE texts.sha256 = notes.sha256 AND run = key) AS kernel"
        " FROM notes CROSS JOIN runs ON id = run_id WHERE key BETWEEN ? AND ?"
        " ORDER BY key, sha256 NOT NULL, turn, kernel",
        "ii", runs->key, runs[count - 1].key);
    while (sql_step(store, row)) {
        struct run_summary *run = run_with_key(runs, count, sql_count(row, 2));
        if (!run)
            continue;
        struct note note = {run->id, sql_count(row, 3), hash_at(arena, row, 4),
                            .kernel = sql_count(row, 5)};
        read_contents(&note, arena, row);
        ARENA_PUSH(arena, &run->notes, note);
        VEC_EACH (tag, &note.tags)
            tags_add(&run->tags, str_of(*tag), arena);
    }
}

struct note store_find_note(struct store *store, struct arena *arena, struct note place)
{
    struct note note = {place.run_id, place.turn, place.sha256, .kernel = place.kernel};
    if (store->version < VERSION_WITH_NOTES)
        return note;
    sqlite3_stmt *row = sql_prepare(store, "SELECT text, tags FROM notes" AT_PLACE, "sib",
                                    note.run_id, note.turn, hash_bytes(note.sha256));
    while (sql_step(store, row))
        read_contents(&note, arena, row);
    return note;
}

void store_put_note(struct store *store, const struct note *note)
{
    struct arena arena = {0};
    sql_run(store, sql_prepare(store, "DELETE FROM notes" AT_PLACE, "sib", note->run_id, note->turn,
                               hash_bytes(note->sha256)));
    if (note->text || note->tags.len)
        sql_run(store, sql_prepare(store, "INSERT INTO notes VALUES (?, ?, ?, ?, ?)", "sibss",
                                   note->run_id, note->turn, hash_bytes(note->sha256), note->text,
                                   tags_join(&note->tags, " ", &arena)));
    arena_release(&arena);
}

int64_t store_count_waiting_notes(struct store *store)
{
    if (store->version < VERSION_WITH_NOTES)
        return 0;
    return sql_single(
        store,
        sql_prepare(store, "SELECT count(*) FROM notes WHERE run_id NOT IN (SELECT id FROM runs)",
                    ""));
}

int64_t store_run_key(struct store *store, const char *id)
{
    return sql_single(store, sql_prepare(store, "SELECT key FROM runs WHERE id = ?", "s", id));
}

const struct hash *store_version_hash(struct store *store, struct arena *arena, int64_t key,
                                      int64_t kernel)
{
    const struct hash *hash = NULL;
    sqlite3_stmt *row = sql_prepare(
        store, "SELECT sha256 FROM kernels JOIN texts ON id = text WHERE run = ? AND number = ?",
        "ii", key, kernel);
    while (sql_step(store, row))
        hash = hash_at(arena, row, 0);
    return hash;
}
