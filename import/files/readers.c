#include "import/files/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "core/system/files.h"
#include "core/system/machine.h"
#include "core/system/thread.h"
#include "import/decode/unpack.h"
#include "import/flags.h"
#include "import/limits.h"
#include "import/measure/metric.h"
#include "import/tasks/parts.h"

enum {
    BYTES_AHEAD = 64 * MEGABYTE,    /* of the files that are started but not yet taken */
    HAND_OVER_BYTES = 8 * MEGABYTE, /* of input, after which its runs are handed over */
    LEAST_WEIGHT = 16 * 1024,
    MOST_THREADS = 32,
    TICK_MS = 100,
};

struct slot {
    struct file_result result;
    bool full;
};

struct readers {
    const struct input_file *const *files;
    size_t count;
    const struct import_options *options;
    VEC(pthread_t) threads;
    atomic_size_t bytes_read;
    atomic_bool stopping;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t filled, emptied;
    struct slot *slots; /* one for each file */
    size_t started, taken, bytes_ahead;
};

/* One file on one thread. */
struct reading {
    struct readers *readers;
    size_t index;
    struct unpacking unpacking;
    struct file_result result;
    size_t handed_over; /* bytes of input when the last result was handed over */
};

static void drop_runs(struct file_result *result)
{
    VEC_EACH (run, &result->runs)
        run_free(*run);
    VEC_RELEASE(&result->runs);
    VEC_EACH (parts, &result->parts)
        parts_free(*parts);
    VEC_RELEASE(&result->parts);
    VEC_EACH (note, &result->notes)
        json_decref(note->record);
    VEC_RELEASE(&result->notes);
}

void file_result_release(struct file_result *result)
{
    drop_runs(result);
    VEC_EACH (message, &result->messages)
        free(*message);
    VEC_RELEASE(&result->messages);
    buf_release(&result->companions);
    *result = (struct file_result){0};
}

static size_t weight_of(const struct input_file *file)
{
    return MAX((size_t)file->status.st_size, (size_t)LEAST_WEIGHT);
}

static void hand_over(struct reading *reading)
{
    struct readers *readers = reading->readers;
    struct slot *slot = &readers->slots[reading->index];
    pthread_mutex_lock(&readers->lock);
    while (slot->full && !readers->stopping)
        pthread_cond_wait(&readers->emptied, &readers->lock);
    if (!readers->stopping) {
        *slot = (struct slot){reading->result, true};
        reading->result = (struct file_result){0};
        pthread_cond_signal(&readers->filled);
    }
    pthread_mutex_unlock(&readers->lock);
    file_result_release(&reading->result);
}

static void add_run(void *context, struct run *run)
{
    struct reading *reading = context;
    size_t bytes = reading->unpacking.packed + reading->unpacking.unpacked;
    VEC_PUSH(&reading->result.runs, run);
    if (bytes - reading->handed_over > HAND_OVER_BYTES && !reading->unpacking.corrupt) {
        reading->handed_over = bytes;
        hand_over(reading);
    }
}

static void add_parts(void *context, struct parts *parts)
{
    struct reading *reading = context;
    VEC_PUSH(&reading->result.parts, parts);
}

static void add_note(void *context, json_t *record, size_t line)
{
    struct reading *reading = context;
    VEC_PUSH(&reading->result.notes, (struct note_record){json_incref(record), line});
}

static void add_message(void *context, const char *message)
{
    struct reading *reading = context;
    VEC_PUSH(&reading->result.messages, xstrdup(message));
}

static size_t fill_from_file(struct input *input, char *out, size_t room)
{
    struct reading *reading = input->source;
    struct pollfd file = {.fd = reading->unpacking.fd, .events = POLLIN};
    while (!reading->readers->stopping) {
        if (poll(&file, 1, TICK_MS) <= 0) /* a pipe may stay silent for ever */
            continue;
        ssize_t got = read(file.fd, out, room);
        if (got >= 0) {
            reading->unpacking.packed += (size_t)got;
            reading->readers->bytes_read += (size_t)got;
            return (size_t)got;
        }
        if (errno != EINTR && errno != EAGAIN)
            return input_fail(input, "%s", strerror(errno));
    }
    return input_fail(input, "cancelled");
}

static void read_file(struct readers *readers, size_t index, struct companions *companions)
{
    const struct input_file *file = readers->files[index];
    bool is_stdin = strcmp(file->name, "-") == 0;
    struct reading reading = {.readers = readers, .index = index};
    struct unpacking *unpacking = &reading.unpacking;
    struct metric_rule metric = {file->flags.metric, file->flags.unit};
    unpacking->python = readers->options->python;
    unpacking->request = (struct log_request){
        .name = is_stdin ? "standard input" : file->name,
        .path = file->path,
        .named = file->named,
        .all_files = readers->options->all_files,
        .has_reference = readers->options->has_reference,
        .repository = flag_is_on(file->flags.repository) && folder_exists(file->flags.repository)
                          ? file->flags.repository
                          : NULL,
        .metric = flag_is_on(metric.pattern) ? &metric : NULL,
        .companions = companions,
        .add_run = add_run,
        .add_parts = add_parts,
        .add_note = add_note,
        .report = add_message,
        .context = &reading};
    unpacking->fd = file->error ? -1
                    : is_stdin  ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (unpacking->fd < 0) {
        unpack_refuse(unpacking, "%s", strerror(file->error ? file->error : errno));
    } else {
        struct input input = {.fill = fill_from_file, .source = &reading};
        unpack(unpacking, &input);
        input_release(&input);
        close(unpacking->fd);
    }
    if (unpacking->corrupt)
        drop_runs(&reading.result);
    if ((size_t)file->status.st_size > unpacking->packed)
        readers->bytes_read += (size_t)file->status.st_size - unpacking->packed;
    reading.result.is_last = true;
    reading.result.refused = unpacking->refused;
    reading.result.skipped = unpacking->skipped;
    reading.result.companions = companions->asked;
    companions->asked = (struct buf){0};
    hand_over(&reading);
}

/* The next file to read, once there is room for it; `count` if none is left. */
static size_t claim_file(struct readers *readers)
{
    pthread_mutex_lock(&readers->lock);
    while (!readers->stopping && readers->started < readers->count &&
           readers->started > readers->taken + 1 &&
           readers->bytes_ahead + weight_of(readers->files[readers->started]) > BYTES_AHEAD)
        pthread_cond_wait(&readers->emptied, &readers->lock);
    size_t index = readers->stopping ? readers->count : readers->started;
    if (index < readers->count)
        readers->bytes_ahead += weight_of(readers->files[readers->started++]);
    pthread_mutex_unlock(&readers->lock);
    return index;
}

static void *read_files(void *context)
{
    struct readers *readers = context;
    struct companions companions = {0};
    for (size_t index; (index = claim_file(readers)) < readers->count;)
        read_file(readers, index, &companions);
    companions_release(&companions);
    return NULL;
}

struct readers *readers_start(const struct input_file *const *files, size_t count,
                              const struct import_options *options)
{
    struct readers *readers = xmalloc(sizeof *readers);
    *readers = (struct readers){.files = files,
                                .count = count,
                                .options = options,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .filled = PTHREAD_COND_INITIALIZER,
                                .emptied = PTHREAD_COND_INITIALIZER,
                                .slots = xcalloc(count, sizeof(struct slot))};
    size_t wanted = MIN(count, MIN(allowance().cores, (size_t)MOST_THREADS));
    for (pthread_t thread;
         readers->threads.len < wanted && thread_try_start(&thread, read_files, readers);)
        VEC_PUSH(&readers->threads, thread);
    if (count && !readers->threads.len)
        fatal("cannot start a thread");
    return readers;
}

bool readers_take(struct readers *readers, struct file_result *result)
{
    double deadline = seconds_now() + TICK_MS / 1e3;
    pthread_mutex_lock(&readers->lock);
    struct slot *slot = &readers->slots[readers->taken];
    while (!slot->full && thread_wait_until(&readers->filled, &readers->lock, deadline))
        continue;
    bool got = slot->full;
    *result = slot->result;
    *slot = (struct slot){0};
    if (result->is_last)
        readers->bytes_ahead -= weight_of(readers->files[readers->taken++]);
    pthread_cond_broadcast(&readers->emptied);
    pthread_mutex_unlock(&readers->lock);
    return got;
}

size_t readers_bytes_read(const struct readers *readers)
{
    return readers->bytes_read;
}

void readers_stop(struct readers *readers)
{
    pthread_mutex_lock(&readers->lock);
    readers->stopping = true;
    pthread_cond_broadcast(&readers->emptied);
    pthread_mutex_unlock(&readers->lock);
    VEC_EACH (thread, &readers->threads)
        pthread_join(*thread, NULL);
    for (size_t i = readers->taken; i < readers->count; i++)
        file_result_release(&readers->slots[i].result);
    VEC_RELEASE(&readers->threads);
    free(readers->slots);
    free(readers);
}
