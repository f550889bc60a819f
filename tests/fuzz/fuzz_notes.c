/* A colleague's record, merged twice into a real store; and tags and dates as a user types them. */
#include <unistd.h>

#include "core/base/scan.h"
#include "import/additions/notes.h"
#include "import/decode/json_parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each merge is rolled back, so the file can lose its name at once. */
static struct store *empty_store(void)
{
    static struct store *store;
    char path[] = "/tmp/fuzz-notes-XXXXXX";
    struct error error;
    if (!store && close(mkstemp(path)) == 0) {
        store = store_open(path, &error);
        for (const char *const *ending = (const char *const[]){"", "-wal", "-shm", NULL}; *ending;
             ending++)
            unlink(label_of("%s%s", path, *ending).text);
    }
    return store;
}

static void merge_twice(const json_t *record)
{
    struct store *store = empty_store();
    struct merged_note merged;
    struct error error;
    store_begin(store);
    if (note_merge_record(store, record, &merged, &error) &&
        (!note_merge_record(store, record, &merged, &error) || merged.is_new))
        abort();
    store_rollback(store);
    if (!store_check(store, &error))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct str text = arena_copy(&arena, (struct str){size ? (const char *)data : "", size});
    json_t *record = json_parse(text), *wrapped = json_object();
    merge_twice(record);
    json_put_string(wrapped, "address", "0123456789ab:t1");
    json_put_str(wrapped, "text", str_slice(text, 0, size / 2));
    json_put_str(wrapped, "tags", str_from(text, size / 2));
    merge_twice(wrapped);
    struct period period = period_of(text.data);
    if (period.end <= period.start)
        abort();
    json_decref(record);
    json_decref(wrapped);
    arena_release(&arena);
    return 0;
}
