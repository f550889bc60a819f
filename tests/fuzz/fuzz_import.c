/* Every format, through every layer: the bytes are a file that the user named. */
#include "import/decode/unpack.h"
#include "import/limits.h"
#include "import/tasks/join.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_run(void *context, struct run *run)
{
    (void)context;
    VEC_EACH (turn, &run->turns)
        VEC_EACH (use, &(*turn)->uses)
            if (((*use)->kernel != UNKNOWN && !run_kernel(run, (*use)->kernel)) ||
                (*use)->call >= (int64_t)(*turn)->calls.len)
                abort();
    VEC_EACH (kernel, &run->kernels)
        if (!(*kernel)->source.text.body.data)
            abort();
    if (run->summary.final_kernel != UNKNOWN && !run_kernel(run, run->summary.final_kernel))
        abort();
    run_free(run);
}

static void count_message(void *count, const char *message)
{
    *(size_t *)count += message[0] != '\0';
}

static bool check_joined(void *context, struct run *run)
{
    check_run(context, run);
    return true;
}

static struct part_files parts;

static void keep_parts(void *context, struct parts *more)
{
    (void)context;
    part_files_add(&parts, more);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t messages = 0;
    struct str bytes = {(const char *)data, size};
    struct input input = input_of_bytes(&bytes);
    struct unpacking unpacking = {.request = {.name = "log",
                                              .path = "log",
                                              .named = true,
                                              .all_files = size % 2,
                                              .add_run = check_run,
                                              .add_parts = keep_parts,
                                              .report = count_message,
                                              .context = &messages},
                                  .python = "/no/python",
                                  .fd = -1,
                                  /* Starts near the limit, so that a bomb ends in good time. */
                                  .unpacked = FREE_EXPANSION_BYTES - 4 * MEGABYTE};
    unpack(&unpacking, &input);
    input_release(&input);
    join_parts(&parts, &(struct join_request){NULL, check_joined, count_message, &messages});
    part_files_release(&parts);
    parts = (struct part_files){0};
    if (unpacking.refused && !messages)
        abort();
    return 0;
}
