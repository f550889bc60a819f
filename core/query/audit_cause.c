/* Sorts the replays that did not pass by cause. */
#include "core/query/audit.h"

#include "core/model/faults.h"

/* Signs in a result's reason. The first that applies decides. */
static const struct {
    enum verdict verdict;
    const char *sign, *cause;
} rules[] = {
    {VERDICT_NOT_RUN, "it has no reference", "no reference"},
    {VERDICT_NOT_RUN, "the reference fails", "broken reference"},
    {VERDICT_NOT_RUN, "pass --ref with one", "reference of another form"},
    {VERDICT_NOT_RUN, "the task does not fit", "out of memory"},
    {VERDICT_NOT_RUN, "the Python package", "missing package"},
    {VERDICT_NOT_RUN, "the device is cpu", "needs a GPU"},
    {VERDICT_NOT_RUN, "it needs a GPU", "needs a GPU"},
    {VERDICT_NOT_RUN, "no GPU", "needs a GPU"},
    {VERDICT_NOT_RUN, "nothing to compile", "nothing to compile"},
    {VERDICT_NOT_RUN, "exports no forward", "no entry point"},
    {VERDICT_NOT_RUN, "not in functional form", "no functional reference"},
    {VERDICT_NOT_RUN, "the fast build refused", "fast build refused"},
    {VERDICT_NOT_RUN, "", "this machine could not run it"},
    {VERDICT_COMPILED, "", "only compiled"},
    {VERDICT_TIMEOUT, "", "timed out"},
    {VERDICT_WRONG, "where the reference gave", "wrong shape or dtype"},
    {VERDICT_WRONG, "got nan", "output is not finite"},
    {VERDICT_WRONG, "got inf", "output is not finite"},
    {VERDICT_WRONG, "got -inf", "output is not finite"},
    {VERDICT_WRONG, "", "wrong values"},
    {VERDICT_COMPILE_ERROR, "it defines no ", "no entry point"},
    {VERDICT_RUNTIME_ERROR, "while being timed", "fails when called again"},
    {VERDICT_RUNTIME_ERROR, "crashed with signal", "crash"},
    {VERDICT_RUNTIME_ERROR, "before it had finished", "exited early"},
    {VERDICT_RUNTIME_ERROR, "it used more than", "out of memory"},
    {VERDICT_RUNTIME_ERROR, "PermissionError", "refused by the sandbox"},
    {VERDICT_RUNTIME_ERROR, "captur", "CUDA graph capture"},
    {VERDICT_RUNTIME_ERROR, "on the same device", "tensors on two devices"},
};

static const char *strict_cause(const json_t *result, struct str *detail)
{
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(result, "findings"), index, finding) {
        if (json_member_is(finding, "severity", "failure") && json_get_string(finding, "check")) {
            *detail = json_get_str(finding, "detail");
            return json_get_string(finding, "check");
        }
    }
    return "strict checks";
}

static bool has_finding(const json_t *result, const char *check)
{
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (json_member_is(json_array_get(findings, i), "check", check))
            return true;
    return false;
}

const char *audit_cause_of(const json_t *result, struct str *detail)
{
    enum verdict verdict = verdict_from_name(json_get_string(result, "verdict"));
    *detail = json_get_str(result, "reason");
    if (verdict == VERDICT_CORRECT)
        return strict_cause(result, detail);
    if (json_member_is(result, "blame", "harness"))
        return has_finding(result, "true_dtypes") ? "the harness casts indices"
                                                  : "the tolerance is too tight";
    if (json_member_is(result, "blame", "toolchain"))
        return "written for another PyTorch or CUDA";
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].verdict == verdict &&
            (!*rules[i].sign || str_contains(*detail, rules[i].sign)))
            return rules[i].cause;
    const char *cause = diagnose(*detail, verdict).cause;
    return cause ? cause : "unknown";
}
