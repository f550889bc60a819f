#include "import/additions/examples.h"

#include "core/store/overrides.h"
#include "core/system/embedded.h"
#include "core/system/files.h"

static bool unpack_examples(const char *folder, struct error *error)
{
    bool ok = folder_make(folder, error);
    for (const struct embedded_file *file = embedded_files; ok && file->name; file++) {
        struct str name = str_of(file->name);
        if (!str_consume(&name, "fixtures/logs/"))
            continue;
        char *path = xasprintf("%s/%s", folder, name.data);
        ok = file_write(path, (struct str){file->data, file->len}, error);
        free(path);
    }
    return ok;
}

static bool name_sweep(struct store *store, const struct import_summary *summary,
                       struct error *error)
{
    store_begin(store);
    VEC_EACH (key, &summary->run_keys)
        store_set_name(store, *key, "sweep", EXAMPLES_SWEEP);
    return store_commit(store, error);
}

void import_examples(struct store *store, const struct import_options *options,
                     struct import_summary *summary)
{
    struct error error;
    char *folder = data_path("examples");
    bool ok = unpack_examples(folder, &error);
    if (ok)
        import_paths(store, (const char *[]){folder}, 1, options, summary);
    if (!ok || (!summary->failed && !name_sweep(store, summary, &error))) {
        summary->failed = true;
        options->report(options->context, error.message);
    }
    free(folder);
}
