#include "core/model/faults.h"

#include <string.h>

#include "core/lex/highlight.h"

enum { LONGEST_LINE = 240, LONGEST_LEAD = 60, MAX_SIGNS = 8 };

/*
 * The first rule whose text occurs in the log decides, so causes are listed before their effects: a
 * full disk also makes the compiler fail. A failure that could be the model's or the machine's is
 * undecided.
 */
static const struct rule {
    enum fault fault;
    const char *cause;
    const char *signs[MAX_SIGNS];
} rules[] = {
    {FAULT_MACHINE, "disk full", {"No space left on device", "Disk quota exceeded", "ENOSPC"}},
    {FAULT_MACHINE,
     "file system",
     {"Stale file handle", "Read-only file system", "Input/output error", "Too many open files"}},
    {FAULT_MACHINE,
     "library mismatch",
     {"version `GLIBC", "version `CXXABI", "driver version is insufficient",
      "library version mismatch", "unsupported GNU version", "mismatches the version that was used",
      "compiled with an unsupported toolchain"}},
    {FAULT_MACHINE,
     "lock",
     {"lock contention", "Lock contention", "lock file error", "Could not get lock",
      "could not acquire lock", "/lock'", "index.lock'"}},
    {FAULT_MACHINE,
     "no GPU",
     {"no CUDA-capable device", "No CUDA GPUs are available", "Found no NVIDIA driver",
      "busy or unavailable", "communicate with the NVIDIA driver"}},
    {FAULT_MACHINE,
     "GPU fault",
     {"uncorrectable ECC error", "fallen off the bus", "uncorrectable NVLink"}},
    {FAULT_MACHINE,
     "missing tool",
     {"Ninja is required", "nvcc: not found", "nvcc: command not found", "ncu: command not found",
      "CUDA_HOME environment variable is not set", "Python.h: No such file"}},
    {FAULT_MACHINE, "profiler not permitted", {"ERR_NVGPUCTRPERM"}},
    {FAULT_MACHINE,
     "host out of memory",
     {"Killed signal terminated program", "virtual memory exhausted", "Cannot allocate memory"}},
    {FAULT_MACHINE,
     "network",
     {"Could not resolve host", "failure in name resolution", "Network is unreachable",
      "EADDRINUSE"}},

    {FAULT_HARNESS,
     "model API",
     {"RateLimitError", "rate_limit_error", "overloaded_error", "APIConnectionError",
      "APITimeoutError", "API Error: ", "LLM call failed", "stream disconnected"}},
    {FAULT_HARNESS,
     "model API",
     {"unexpected status 4", "unexpected status 5", "AuthenticationError", "authentication_error",
      "insufficient_quota", "usage limit"}},
    {FAULT_HARNESS,
     "context full",
     {"context_length_exceeded", "maximum context length", "prompt is too long"}},
    {FAULT_HARNESS,
     "over budget",
     {"Tool call limit", "tool call limit", "tool call budget", "Tool call budget"}},
    {FAULT_HARNESS,
     "not permitted",
     {"requested permissions to", "want to proceed with this tool use", "rejected by user"}},
    {FAULT_HARNESS, "evaluator gave up", {"after retries"}},
    {FAULT_HARNESS,
     "broken reference",
     {"name 'popcorn_pri' is not defined", "Error in original code", "in get_inputs\n",
      "in get_init_inputs\n"}},

    {FAULT_UNDECIDED, "timed out", {"timed out", "Timed out", "TimeoutError", "TimeoutExpired"}},
    {FAULT_UNDECIDED, "out of GPU memory", {"CUDA out of memory", "CUDA error: out of memory"}},
    {FAULT_UNDECIDED,
     "missing header",
     {".h: No such file", ".hpp: No such file", ".cuh: No such file"}},
    {FAULT_UNDECIDED,
     "missing package",
     {"No module named", "cannot open shared object file", "command not found"}},
    {FAULT_UNDECIDED,
     "wrong architecture",
     {"no kernel image is available", "Unsupported gpu architecture"}},
    /* Some harnesses cast every input to the run's precision. */
    {FAULT_UNDECIDED,
     "integers came as floats",
     {"Int but found Float", "Long but found Float", "Int but found Half", "Long but found Half",
      "Int but found BFloat16", "Long but found BFloat16"}},

    {FAULT_MODEL,
     "bad memory access",
     {"illegal memory access", "misaligned address", "Segmentation fault", "device-side assert",
      "Invalid __global__", "Invalid __shared__"}},
    {FAULT_MODEL,
     "bad launch",
     {"invalid configuration argument", "too many resources requested",
      "CUDA error: invalid argument", "illegal instruction", "unspecified launch failure",
      "OutOfResources"}},
    {FAULT_MODEL,
     "link error",
     {"undefined symbol", "undefined reference to", "multiple definition of",
      "does not define module export function"}},
    {FAULT_MODEL, "syntax error", {"SyntaxError", "IndentationError", "Syntax error in"}},
    {FAULT_MODEL,
     "compile error",
     {"): error", ": error: ", ": fatal error: ", "ptxas error", "; error   :", "ptxas fatal",
      "nvcc fatal", "CompilationError"}},
    {FAULT_MODEL, "wrong dtype", {"expected scalar type", "must have the same dtype"}},
    {FAULT_MODEL,
     "wrong shape",
     {"shape mismatch", "shapes cannot be multiplied", "is invalid for input of size",
      "must match the size of tensor"}},
    {FAULT_MODEL, "wrong output", {"Output mismatch", "are not close"}},
    {FAULT_MODEL,
     "bad edit",
     {"String to replace not found", "matches of the string to replace", "has not been read yet",
      "apply_patch verification failed", "Failed to find expected lines"}},
    {FAULT_MODEL, "bad call", {"InputValidationError", "Unknown tool", "No such tool available"}},
    {FAULT_MODEL, "broke a rule", {"violations found"}},
    /* Raised outside the candidate's forward pass, so perhaps by the reference. */
    {FAULT_UNDECIDED, "evaluator raised", {"eval_kernel_against_ref raised"}},
    {FAULT_UNDECIDED, "no result", {"evaluator returned None", "eval returned None"}},
    {FAULT_UNDECIDED, "build failed", {"Error building extension"}},
    {FAULT_MODEL,
     "exception",
     {"NameError: ", "TypeError: ", "AttributeError: ", "IndexError: ", "ValueError: ",
      "' is not defined", "has no attribute", "incompatible function arguments"}},
    {FAULT_UNDECIDED, "no kernel", {"Kernel not found"}},
};

bool call_is_failure(const struct call *call)
{
    return call->status == CALL_FAILED || verdict_is_failure(call->logged.verdict);
}

/* Copied logs have lost their line breaks, so a long line is cut to the words from `at` on. */
static struct str line_at(struct str log, size_t at)
{
    const char *before = memrchr(log.data, '\n', at);
    size_t start = before ? (size_t)(before + 1 - log.data) : 0;
    struct str line = str_from(log, start);
    line = str_slice(line, 0, str_find(line, "\n"));
    if (line.len <= LONGEST_LINE)
        return str_trim(line);

    size_t from = at - start;
    for (size_t i = from; i > 0 && at - start - i < LONGEST_LEAD && line.data[i - 1] != ' '; i--)
        if (i == 1 || line.data[i - 2] == ' ' || line.data[i - 2] == '/')
            from = i - 1;
    struct str rest = str_from(line, from);
    size_t len = MIN(MIN(rest.len, LONGEST_LINE), str_find(rest, " ["));
    while (len && len < rest.len && is_word_byte(rest.data[len]) &&
           len > LONGEST_LINE - LONGEST_LEAD)
        len--;
    return str_trim(str_slice(rest, 0, len));
}

/* A rule's text is no evidence in a warning, or in a line of source that a compiler quotes. */
static bool is_aside(struct str log, size_t at)
{
    struct str lead = str_slice(log, at - MIN(at, LONGEST_LINE), at);
    const char *line_break = memrchr(lead.data, '\n', lead.len);
    if (line_break)
        lead = str_from(lead, (size_t)(line_break - lead.data));
    if (str_contains(lead, "rror"))
        return false;
    return str_contains(lead, "arning") || str_contains(lead, "CHECK(") ||
           str_contains(lead, "printf(") || str_contains(lead, " // ");
}

static size_t find_sign(struct str log, const char *sign)
{
    for (size_t from = 0, at; (at = str_find(str_from(log, from), sign)) != STR_NOT_FOUND;
         from += at + 1)
        if (!is_aside(log, from + at))
            return from + at;
    return STR_NOT_FOUND;
}

static size_t first_sign(struct str log, const struct rule *rule)
{
    size_t first = STR_NOT_FOUND;
    for (size_t i = 0; i < MAX_SIGNS && rule->signs[i]; i++) {
        size_t at = find_sign(log, rule->signs[i]);
        first = MIN(first, at);
    }
    return first;
}

/* The last exception, as in a traceback; else the first mention of trouble; else the first line. */
static struct str likeliest_line(struct str log)
{
    static const struct rule trouble = {.signs = {"error ", "Error ", "ERROR", "FAILED", "failed"}};
    size_t at = STR_NOT_FOUND;
    log = str_trim(log);
    for (size_t from = 0, next; (next = str_find(str_from(log, from), "Error: ")) != STR_NOT_FOUND;
         from = at + 1)
        at = from + next;
    if (at == STR_NOT_FOUND)
        at = find_sign(log, "error:");
    if (at == STR_NOT_FOUND)
        at = first_sign(log, &trouble);
    return log.len ? line_at(log, at == STR_NOT_FOUND ? 0 : at) : (struct str){0};
}

struct diagnosis diagnose(struct str log, enum verdict verdict)
{
    for (size_t i = 0; log.len && i < COUNT_OF(rules); i++) {
        size_t at = first_sign(log, &rules[i]);
        if (at != STR_NOT_FOUND)
            return (struct diagnosis){rules[i].fault, rules[i].cause, line_at(log, at)};
    }
    struct str line = likeliest_line(log);
    if (verdict == VERDICT_WRONG)
        return (struct diagnosis){FAULT_MODEL, "wrong output", line};
    if (verdict == VERDICT_RUNTIME_ERROR)
        return (struct diagnosis){line.len ? FAULT_MODEL : FAULT_UNDECIDED, "runtime error", line};
    if (verdict == VERDICT_COMPILE_ERROR)
        return (struct diagnosis){FAULT_UNDECIDED, "build failed", line};
    return (struct diagnosis){FAULT_UNDECIDED, verdict == VERDICT_TIMEOUT ? "timed out" : NULL,
                              line};
}
