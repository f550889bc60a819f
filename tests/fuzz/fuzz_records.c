/* Any line of a job folder is refused or can be used, and a second reading changes nothing. */
#include "core/query/describe_replay.h"
#include "gpu/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_result(struct str line)
{
    struct replay_result *result = result_parse(line);
    if (!result)
        return;
    struct description description = replay_describe(result);
    struct buf text = {0};
    codec_append(&text, &result_codec, result);
    struct replay_result *again = result_parse(buf_str(&text));
    if (!again || again->cause != result->cause || !explain_failure(again).label)
        abort();
    arena_release(&description.arena);
    buf_release(&text);
    result_free(again);
    result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (struct str rest = {(const char *)data, size}, line; str_next_line(&rest, &line);) {
        struct job *job = job_parse(line);
        if (job) {
            job_key(job);
            candidate_traits(&job->candidate);
        }
        job_free(job);
        try_result(line);
    }
    return 0;
}
