/* Decides which files to read, and saves what the readers find in them. */
#include "import/import.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/store/notes.h"
#include "core/store/seen.h"
#include "core/system/thread.h"
#include "import/additions/notes.h"
#include "import/files/readers.h"
#include "import/flags.h"
#include "import/format.h"
#include "import/limits.h"
#include "import/measure/find.h"
#include "import/tasks/join.h"

/* A commit for each small file would rewrite the same index pages over and over. */
static const double TRANSACTION_S = 0.5;
static const double PROGRESS_S = 0.1;
enum { PAUSE_FOR_OTHER_WRITERS_US = 2500 };

struct import {
    struct store *store;
    const struct import_options *options;
    struct import_summary *summary;
    struct import_summary committed; /* the summary at the last commit; only its numbers count */
    struct timespec started;
    struct buf settings;    /* all else that decides what comes out of a file */
    size_t shared_settings; /* how much of that is the same for every file */
    struct known_flags flags;
    bool used_metric;
    VEC(const struct input_file *) to_read;
    struct file_list again; /* files whose runs turned out to remember another repository */
    bool is_second_pass;
    struct buf counted;    /* a flag for each run key that is in the summary */
    struct seen_file seen; /* of the file being saved */
    bool has_parts;        /* that file */
    struct part_files parts;
    struct map noted;         /* the keys in the summary's noted_keys */
    json_t *waiting_note;     /* the first whose run was not there */
    double transaction_start; /* NAN outside one */
    struct import_progress progress;
    double last_progress;
};

static bool must_stop(const struct import *import)
{
    return import->summary->failed || (import->options->cancel && *import->options->cancel);
}

static void count_run(struct import *import, int64_t key, enum save_outcome outcome)
{
    struct import_summary *summary = import->summary;
    while ((int64_t)import->counted.len <= key)
        buf_putc(&import->counted, false);
    if (key < 0 || import->counted.data[key])
        return;
    import->counted.data[key] = true;
    VEC_PUSH(&summary->run_keys, key);
    summary->added += outcome == SAVE_ADDED;
    summary->updated += outcome == SAVE_UPDATED;
    summary->unchanged += outcome == SAVE_UNCHANGED || outcome == SAVE_OLDER;
}

static void fail(struct import *import, const struct error *error)
{
    struct import_summary *summary = import->summary;
    store_rollback(import->store);
    import->transaction_start = NAN;
    summary->failed = true;
    summary->added = import->committed.added;
    summary->updated = import->committed.updated;
    summary->unchanged = import->committed.unchanged;
    summary->notes = import->committed.notes;
    summary->new_notes = import->committed.new_notes;
    summary->run_keys.len = import->committed.run_keys.len;
    import->options->report(import->options->context, error->message);
}

static void commit(struct import *import)
{
    struct error error;
    if (isnan(import->transaction_start))
        return;
    import->transaction_start = NAN;
    if (store_commit(import->store, &error))
        import->committed = *import->summary;
    else
        fail(import, &error);
}

static void begin(struct import *import)
{
    if (!isnan(import->transaction_start))
        return;
    store_begin(import->store);
    import->transaction_start = seconds_now();
}

static bool stamp_file(struct import *import, const struct input_file *file,
                       const struct buf *companions, struct hash *stamp)
{
    buf_set_len(&import->settings, import->shared_settings);
    flags_describe(&import->flags, file->flags, &import->settings);
    return file_stamp(file, buf_str(companions), buf_str(&import->settings), import->started,
                      stamp);
}

static bool is_unchanged(struct import *import, const struct input_file *file)
{
    struct seen_file seen = {0};
    struct hash stamp;
    bool unchanged = !file->error && store_load_seen(import->store, file->path, &seen) &&
                     (seen.run_keys.len || !file->named) &&
                     stamp_file(import, file, &seen.companions, &stamp) &&
                     memcmp(&stamp, &seen.stamp, sizeof stamp) == 0;
    if (unchanged) {
        import->summary->skipped += seen.skipped;
        VEC_EACH (key, &seen.run_keys)
            count_run(import, *key, SAVE_UNCHANGED);
    }
    seen_file_release(&seen);
    return unchanged;
}

PRINTF_LIKE(2) static void warn(const struct import *import, const char *format, ...)
{
    struct error warning;
    va_list args;
    va_start(args, format);
    error_vset(&warning, format, args);
    va_end(args);
    import->options->report(import->options->context, warning.message);
}

static enum save_outcome save_run(struct import *import, const char *name, struct run *run)
{
    begin(import);
    enum save_outcome outcome = store_save_run(import->store, run);
    count_run(import, run->summary.key, outcome);
    VEC_PUSH(&import->seen.run_keys, run->summary.key);
    if (outcome == SAVE_OLDER)
        warn(import, "%s: the database has more turns of run %s, and keeps them", name,
             run->summary.id);
    return outcome;
}

static bool is_put_off(const struct import *import, const struct input_file *file)
{
    return !import->is_second_pass && import->again.len &&
           import->again.items[import->again.len - 1].path == file->path;
}

/* Has the file read again with the run's own repository. False if it cannot be. */
static bool put_off(struct import *import, const struct input_file *file, const char *repository)
{
    if (import->is_second_pass || !S_ISREG(file->status.st_mode))
        return false;
    if (!is_put_off(import, file)) {
        struct input_file again = *file;
        again.flags.repository = arena_strdup(&import->again.arena, repository);
        VEC_PUSH(&import->again, again);
        begin(import);
        store_save_path_flags(import->store, file->path,
                              (struct import_flags){.repository = repository});
    }
    return true;
}

/* False if the run, read without its repository, would only lose by it, and so stays as it is. */
static bool warn_of_repository(struct import *import, const struct input_file *file,
                               const struct run *run, struct stored_run stored,
                               const char *repository)
{
    bool stays = stored.key != UNKNOWN && run->summary.turns <= stored.turns &&
                 !flags_say_something(import->flags.given);
    warn(import,
         "%s: run %s %s: its repository '%s' %s; give --repo again, or --repo '' to do without",
         file->name, run->summary.id, stays ? "stays as it was" : "may lack versions", repository,
         repository_state(&import->flags, repository) ? "was not used" : "cannot be read");
    if (stays) {
        count_run(import, stored.key, SAVE_UNCHANGED);
        VEC_PUSH(&import->seen.run_keys, stored.key);
    }
    return !stays;
}

static bool is_transcript(const struct run *run)
{
    for (const struct format *const *format = benchmark_formats; *format; format++)
        if (strcmp((*format)->name, run->summary.format) == 0)
            return false;
    return true;
}

static bool same_metric(struct import_flags a, struct import_flags b)
{
    return flag_equals(a.metric, b.metric) && flag_equals(a.unit, b.unit);
}

/* A log that was moved or piped in is known by its run, once it has been read. */
static void save_with_flags(struct import *import, const struct input_file *file, struct run *run)
{
    struct stored_run stored = store_load_run_flags(import->store, &run->arena, run->summary.id);
    struct import_flags flags =
        flags_merge(import->flags.given, flags_merge(stored.flags, file->flags));
    bool used_other = !flag_equals(flags.repository, file->flags.repository);
    if (used_other && put_off(import, file, flags.repository))
        return;
    if (flag_is_on(flags.repository) && is_transcript(run) &&
        (used_other || !repository_state(&import->flags, flags.repository)) &&
        !warn_of_repository(import, file, run, stored, flags.repository))
        return;
    if (!same_metric(flags, file->flags) && is_transcript(run))
        measurements_find(
            run, flag_is_on(flags.metric) ? &(struct metric_rule){flags.metric, flags.unit} : NULL);
    import->used_metric |= flag_is_on(flags.metric);
    if (save_run(import, file->name, run) != SAVE_OLDER &&
        !(same_metric(flags, stored.flags) &&
          flag_equals(flags.repository, stored.flags.repository)))
        store_save_run_flags(import->store, run->summary.key, flags);
}

static void save_note(struct import *import, const struct input_file *file,
                      const struct note_record *note)
{
    struct import_summary *summary = import->summary;
    struct merged_note merged;
    struct error error;
    begin(import);
    if (!store_check(import->store, &error)) {
        fail(import, &error);
    } else if (!note_merge_record(import->store, note->record, &merged, &error)) {
        warn(import, "%s: line %zu: %s; note skipped", file->name, note->line, error.message);
    } else {
        summary->notes++;
        summary->new_notes += merged.is_new;
        struct str key = {(const char *)&merged.run_key, sizeof merged.run_key};
        if (merged.run_key != UNKNOWN && map_add(&import->noted, key))
            VEC_PUSH(&summary->noted_keys, merged.run_key);
        if (merged.run_key == UNKNOWN && !import->waiting_note)
            import->waiting_note = json_incref(note->record);
    }
}

static void finish_file(struct import *import, const struct input_file *file,
                        struct file_result *result)
{
    struct seen_file *seen = &import->seen;
    import->summary->refused += result->refused;
    import->summary->skipped += seen->skipped = result->skipped;
    buf_add(&seen->companions, buf_str(&result->companions));
    /*
     * A refusal, or a named file without runs, is to be explained again next time. Parts may then
     * be joined with others.
     */
    if (!result->refused && !import->has_parts && (seen->run_keys.len || !file->named) &&
        !is_put_off(import, file) && stamp_file(import, file, &seen->companions, &seen->stamp)) {
        begin(import);
        store_save_seen(import->store, file->path, seen);
    }
    seen_file_release(seen);
    import->has_parts = false;
    import->progress.files_done++;
}

/* The rest was dealt with when the file was first read. */
static void keep_only_runs(struct file_result *result)
{
    struct file_result rest = *result;
    *result = (struct file_result){
        .runs = rest.runs, .is_last = rest.is_last, .companions = rest.companions};
    rest.runs = (__typeof__(rest.runs)){0};
    rest.companions = (struct buf){0};
    file_result_release(&rest);
}

static void save_result(struct import *import, struct file_result *result)
{
    const struct input_file *file = import->to_read.items[import->progress.files_done];
    struct error error;
    if (import->is_second_pass)
        keep_only_runs(result);
    VEC_EACH (message, &result->messages)
        import->options->report(import->options->context, *message);
    VEC_EACH (run, &result->runs)
        save_with_flags(import, file, *run);
    for (size_t i = 0; i < result->notes.len && !import->summary->failed; i++)
        save_note(import, file, &result->notes.items[i]);
    VEC_EACH (parts, &result->parts)
        part_files_add(&import->parts, *parts);
    import->has_parts |= result->parts.len > 0;
    result->parts.len = 0;
    if (result->is_last)
        finish_file(import, file, result);
    if (!store_check(import->store, &error))
        fail(import, &error);
    file_result_release(result);
}

static void commit_if_due(struct import *import)
{
    if (seconds_now() - import->transaction_start > TRANSACTION_S) {
        commit(import);
        usleep(PAUSE_FOR_OTHER_WRITERS_US);
    }
}

static bool save_joined(void *context, struct run *run)
{
    struct import *import = context;
    struct error error;
    save_run(import, run->summary.source, run);
    run_free(run);
    if (!store_check(import->store, &error))
        fail(import, &error);
    commit_if_due(import);
    return !must_stop(import);
}

static void report_joined(void *context, const char *message)
{
    const struct import *import = context;
    import->options->report(import->options->context, message);
}

/* A huge file may be one transaction, which would keep others out for long. */
static bool is_bulk(const struct import *import)
{
    enum { LEAST_BYTES = 16 * MEGABYTE, LARGEST_FILE = 32 * MEGABYTE };
    VEC_EACH (file, &import->to_read)
        if ((*file)->status.st_size > LARGEST_FILE)
            return false;
    return import->progress.bytes >= LEAST_BYTES;
}

static void read_and_save(struct import *import)
{
    const struct import_options *options = import->options;
    struct readers *readers = readers_start(import->to_read.items, import->to_read.len, options);
    bool bulk = is_bulk(import);
    if (bulk)
        store_start_bulk(import->store);
    while (import->progress.files_done < import->to_read.len && !must_stop(import)) {
        struct file_result result;
        if (readers_take(readers, &result))
            save_result(import, &result);
        commit_if_due(import);
        if (options->progress && seconds_now() - import->last_progress > PROGRESS_S) {
            import->progress.bytes_done = readers_bytes_read(readers);
            options->progress(options->context, &import->progress);
            import->last_progress = seconds_now();
        }
    }
    if (!must_stop(import) && !import->is_second_pass)
        join_parts(&import->parts,
                   &(struct join_request){import->store, save_joined, report_joined, import});
    commit(import);
    if (bulk)
        store_end_bulk(import->store);
    readers_stop(readers);
}

static void read_again(struct import *import)
{
    import->is_second_pass = true;
    import->to_read.len = 0;
    import->progress = (struct import_progress){.files = import->again.len};
    VEC_EACH (file, &import->again) {
        VEC_PUSH(&import->to_read, file);
        import->progress.bytes += (size_t)file->status.st_size;
    }
    read_and_save(import);
}

/* A pattern that finds nothing is most likely mistyped. */
static void check_metric(struct import *import)
{
    struct import_flags given = import->flags.given;
    size_t found = 0, ranked = 0;
    if (must_stop(import) || !import->summary->run_keys.len)
        return;
    if (flag_is_on(given.unit) && !import->used_metric)
        warn(import, "--metric-unit does nothing without --metric");
    if (!flag_is_on(given.metric))
        return;
    VEC_EACH (key, &import->summary->run_keys)
        store_count_metric(import->store, *key, &found, &ranked);
    if (!found)
        warn(import, "--metric '%s' finds no figure in the output of any program that an agent ran",
             given.metric);
    else if (!ranked)
        warn(import,
             "none of the %zu figures that --metric finds can be ranked; it should match once for "
             "each plain run of the benchmark",
             found);
}

/* Their runs may have come later in the same import. */
static void check_notes(struct import *import)
{
    int64_t count =
        import->waiting_note && !must_stop(import) ? store_count_waiting_notes(import->store) : 0;
    const char *source = json_get_string(import->waiting_note, "source");
    if (count > 0)
        warn(
            import,
            "notes whose run is not in this database: %lld; they show once its log is imported%s%s",
            (long long)count, source ? ", such as " : "", source ? source : "");
    json_decref(import->waiting_note);
}

static void list_files(struct import *import, struct file_list *files, const char *name)
{
    const char *path = file_list_add(files, name);
    if (path && flags_say_something(import->flags.given)) {
        begin(import);
        store_save_path_flags(import->store, path, import->flags.given);
    }
}

static void choose_files(struct import *import, struct file_list *files)
{
    VEC_EACH (file, files) {
        file->flags = flags_for_path(&import->flags, file->path);
        import->used_metric |= flag_is_on(file->flags.metric);
        if (!must_stop(import) && !is_unchanged(import, file)) {
            VEC_PUSH(&import->to_read, file);
            import->progress.files++;
            import->progress.bytes += (size_t)file->status.st_size;
        }
    }
}

/* The settings include this binary, since another build may read the same file better. */
static void describe_settings(struct buf *out, const struct import_options *options)
{
    struct stat program = {0};
    stat("/proc/self/exe", &program);
    buf_printf(out, "%s %lld %lld %d %d", WARPBACK_VERSION, (long long)program.st_size,
               (long long)program.st_mtime, options->all_files, options->has_reference);
}

void import_paths(struct store *store, const char *const *paths, size_t count,
                  const struct import_options *options, struct import_summary *summary)
{
    struct import import = {store, options, summary, .transaction_start = NAN,
                            .last_progress = seconds_now()};
    struct file_list files = {0};
    struct error error;
    import.committed = *summary;
    clock_gettime(CLOCK_REALTIME, &import.started);
    describe_settings(&import.settings, options);
    import.shared_settings = import.settings.len;
    known_flags_init(&import.flags, store, options->flags);
    for (size_t i = 0; i < count && !must_stop(&import); i++)
        list_files(&import, &files, paths[i]);
    commit(&import);
    summary->skipped += files.skipped;
    choose_files(&import, &files);
    import.committed = *summary;
    if (store_check(store, &error))
        read_and_save(&import);
    else
        fail(&import, &error);
    if (import.again.len)
        read_again(&import);
    check_metric(&import);
    check_notes(&import);
    known_flags_release(&import.flags);
    file_list_release(&import.again);
    seen_file_release(&import.seen);
    part_files_release(&import.parts);
    map_release(&import.noted);
    buf_release(&import.counted);
    buf_release(&import.settings);
    VEC_RELEASE(&import.to_read);
    file_list_release(&files);
}

void import_summary_release(struct import_summary *summary)
{
    VEC_RELEASE(&summary->run_keys);
    VEC_RELEASE(&summary->noted_keys);
}
