/* Parquet has no C library, so the user's Python turns it into JSON Lines. */
#include "import/decode/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/system/embedded.h"
#include "core/system/files.h"
#include "core/system/process.h"
#include "import/text/text.h"

enum { NO_PYARROW = 3, NOT_FOUND = 127, LONGEST_COMPLAINT = 300 };

struct converter {
    struct unpacking *unpacking;
    pid_t pid; /* 0 once it has ended, and -1 if it did not start */
    int rows, complaints;
    int status;
};

static bool start(struct converter *converter, const char *python, int table)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    converter->rows = ends[0];
    converter->complaints = memfd_create("complaints", MFD_CLOEXEC);
    struct words argv = {0};
    words_add(&argv, python);
    words_add(&argv, "-c");
    words_add(&argv, embedded_text("import/decode/parquet.py").data);
    struct process_spec spec = {
        .argv = &argv, .input_fd = &table, .output_fd = ends[1], .error_fd = converter->complaints};
    converter->pid = process_start(&spec, &(struct error){0});
    words_release(&argv);
    close(ends[1]);
    return converter->pid > 0;
}

static void reap(struct converter *converter)
{
    converter->status = process_wait(converter->pid, NULL);
    converter->pid = 0;
}

static size_t fill_from_converter(struct input *input, char *out, size_t room)
{
    struct converter *converter = input->source;
    ssize_t got;
    while ((got = read(converter->rows, out, room)) < 0 && errno == EINTR)
        continue;
    if (got > 0)
        return unpack_count(converter->unpacking, input, (size_t)got);
    reap(converter);
    if (!converter->status)
        return 0;
    char complaint[LONGEST_COMPLAINT + 1] = "";
    if (pread(converter->complaints, complaint, LONGEST_COMPLAINT, 0) <= 0)
        strcpy(complaint, "Python failed");
    return input_fail(input, "cannot read the Parquet data: %.*s",
                      STR_ARG(text_before(str_of(complaint), "\n")));
}

/* False if that Python is missing or lacks pyarrow. */
static bool convert(struct unpacking *unpacking, const char *python, int table)
{
    struct converter converter = {unpacking, .rows = -1, .complaints = -1, .status = NOT_FOUND};
    struct input rows = {.fill = fill_from_converter, .source = &converter};
    bool able = start(&converter, python, table) &&
                (input_peek(&rows, 1).len || converter.status != NO_PYARROW);
    if (able)
        unpack(unpacking, &rows);
    if (converter.pid > 0) {
        kill(converter.pid, SIGKILL);
        reap(&converter);
    }
    input_release(&rows);
    close(converter.rows);
    close(converter.complaints);
    return able;
}

/* Parquet is read from its end, so a stream is first copied into memory. */
static int seekable_copy(struct input *input)
{
    struct str bytes = input_peek_all(input);
    int copy = input->failed ? -1 : memfd_create("parquet", MFD_CLOEXEC);
    if (copy >= 0 && fd_write(copy, bytes))
        return copy;
    input_fail(input, "%s", strerror(errno));
    if (copy >= 0)
        close(copy);
    return -1;
}

void unpack_parquet(struct unpacking *unpacking, struct input *input)
{
    bool is_file = unpacking->layers == 1 && lseek(unpacking->fd, 0, SEEK_SET) == 0;
    int table = is_file ? unpacking->fd : seekable_copy(input);
    if (table < 0) {
        unpack_refuse(unpacking, "%s", input->error.message);
        return;
    }
    const char *chosen = unpacking->python ? unpacking->python : getenv("WARPBACK_PYTHON");
    bool done = chosen && *chosen
                    ? convert(unpacking, chosen, table)
                    : convert(unpacking, "python3", table) || convert(unpacking, "python", table);
    if (!done)
        unpack_refuse(unpacking,
                      "reading Parquet needs a Python with pyarrow: run '%s -m pip install "
                      "pyarrow', or name another with --python",
                      chosen && *chosen ? chosen : "python3");
    if (!is_file)
        close(table);
}
