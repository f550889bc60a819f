#include "gpu/check/evaluation.h"

#include <string.h>

enum { MOST_FINDINGS = 100 };

void conclude(struct evaluation *evaluation, const struct failure *failure)
{
    result_fail(evaluation->result, failure->cause, failure->reason.message);
}

void conclude_strictly(struct evaluation *evaluation, enum verdict verdict)
{
    if (!verdict_is_failure(evaluation->result->strict_verdict))
        evaluation->result->strict_verdict = verdict;
}

struct finding *add_finding(struct evaluation *evaluation, const char *check,
                            enum severity severity, const char *format, ...)
{
    struct replay_result *result = evaluation->result;
    struct buf detail = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&detail, format, args);
    va_end(args);
    bool is_full = result->findings.len >= MOST_FINDINGS && severity != SEVERITY_FAILURE;
    struct finding *finding = is_full ? &result->findings.items[MOST_FINDINGS - 1] : NULL;
    VEC_EACH (known, &result->findings)
        if (strcmp(known->check, check) == 0 && known->severity == severity &&
            strcmp(known->detail, buf_cstr(&detail)) == 0)
            finding = known;
    if (!finding) {
        ARENA_PUSH(result->arena, &result->findings,
                   (struct finding){check, severity, arena_strdup(result->arena, buf_cstr(&detail)),
                                    NULL});
        finding = &result->findings.items[result->findings.len - 1];
    }
    buf_release(&detail);
    return finding;
}

int64_t first_seed(const struct evaluation *evaluation)
{
    return evaluation->task.seeds.len ? evaluation->task.seeds.items[0] : 0;
}
