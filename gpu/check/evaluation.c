#include "gpu/check/evaluation.h"

enum { MOST_FINDINGS = 100 };

void conclude(struct evaluation *evaluation, enum verdict verdict, const char *reason)
{
    json_put_string(evaluation->result, "verdict", verdict_names[verdict]);
    json_put_string(evaluation->result, "reason", reason);
}

enum verdict verdict_so_far(const struct evaluation *evaluation)
{
    return verdict_from_name(json_get_string(evaluation->result, "verdict"));
}

void conclude_strictly(struct evaluation *evaluation, enum verdict verdict)
{
    if (!verdict_is_failure(
            verdict_from_name(json_get_string(evaluation->result, "strict_verdict"))))
        json_put_string(evaluation->result, "strict_verdict", verdict_names[verdict]);
}

json_t *add_finding(struct evaluation *evaluation, const char *check, enum severity severity,
                    const char *format, ...)
{
    static const char *const severity_names[] = {"note", "warning", "failure"};
    struct buf detail = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&detail, format, args);
    va_end(args);
    json_t *finding = json_pack("{ss ss so}", "check", check, "severity", severity_names[severity],
                                "detail", json_of_str(buf_str(&detail)));
    buf_release(&detail);

    json_t *findings = json_object_get(evaluation->result, "findings"), *known;
    size_t index;
    json_array_foreach (findings, index, known) {
        if (json_equal(known, finding) ||
            (index + 1 >= MOST_FINDINGS && severity != SEVERITY_FAILURE)) {
            json_decref(finding);
            return known;
        }
    }
    json_array_append_new(findings, finding);
    return finding;
}
