/* Why a replay was no pass. It is set where the failure is found; the verdict follows from it. */
#ifndef CORE_MODEL_CAUSE_H
#define CORE_MODEL_CAUSE_H

#include "core/base/error.h"
#include "core/model/model.h"

/* When a batch runs a job again although it has a result. */
enum retry { RETRY_NEVER, RETRY_ALWAYS, RETRY_WITH_MORE_TIME, RETRY_WITH_OTHER_MEMORY };

/* The names are public: docs/replay.md lists them. The labels are for people. */
/* clang-format off */
#define CAUSES(X) \
    X(WRONG_VALUES,        "wrong_values",        WRONG,         NEVER,             "wrong values") \
    X(WRONG_FORM,          "wrong_form",          WRONG,         NEVER,             "wrong shape or dtype") \
    X(NOT_FINITE,          "not_finite",          WRONG,         NEVER,             "output is not finite") \
    X(FAILED_CHECK,        "failed_check",        WRONG,         NEVER,             "fails the task's check") \
    X(STRICT_CHECK,        "strict_check",        CORRECT,       NEVER,             "strict checks") \
    X(BUILD_ERROR,         "build_error",         COMPILE_ERROR, NEVER,             "build failed") \
    X(IMPORT_ERROR,        "import_error",        COMPILE_ERROR, NEVER,             "exception on import") \
    X(NO_ENTRY_POINT,      "no_entry_point",      COMPILE_ERROR, NEVER,             "no entry point") \
    X(EXCEPTION,           "exception",           RUNTIME_ERROR, NEVER,             "exception") \
    X(CRASH,               "crash",               RUNTIME_ERROR, NEVER,             "crash") \
    X(EARLY_EXIT,          "early_exit",          RUNTIME_ERROR, NEVER,             "exited early") \
    X(FAILS_WHEN_TIMED,    "fails_when_timed",    RUNTIME_ERROR, NEVER,             "fails when called again") \
    X(RUNAWAY,             "runaway",             RUNTIME_ERROR, NEVER,             "endless output or processes") \
    X(MEMORY_LIMIT,        "memory_limit",        RUNTIME_ERROR, WITH_OTHER_MEMORY, "out of memory") \
    X(TIME_LIMIT,          "time_limit",          TIMEOUT,       WITH_MORE_TIME,    "timed out") \
    X(NO_REFERENCE,        "no_reference",        NOT_RUN,       NEVER,             "no reference") \
    X(UNKNOWN_CONVENTION,  "unknown_convention",  NOT_RUN,       NEVER,             "unknown convention") \
    X(UNSUPPORTED_TASK,    "unsupported_task",    NOT_RUN,       NEVER,             "unsupported task") \
    X(NOT_REACHED,         "not_reached",         NOT_RUN,       NEVER,             "case not reached") \
    X(MISSING_DATA,        "missing_data",        NOT_RUN,       ALWAYS,            "missing data file") \
    X(OTHER_GPU,           "other_gpu",           NOT_RUN,       ALWAYS,            "written for another GPU") \
    X(BROKEN_REFERENCE,    "broken_reference",    NOT_RUN,       NEVER,             "broken reference") \
    X(REFERENCE_FORM,      "reference_form",      NOT_RUN,       NEVER,             "reference of another form") \
    X(REFERENCE_TOO_SLOW,  "reference_too_slow",  NOT_RUN,       WITH_MORE_TIME,    "the reference timed out") \
    X(REFERENCE_TOO_LARGE, "reference_too_large", NOT_RUN,       WITH_OTHER_MEMORY, "out of memory") \
    X(NO_FORWARD,          "no_forward",          NOT_RUN,       NEVER,             "no entry point") \
    X(NOTHING_TO_COMPILE,  "nothing_to_compile",  NOT_RUN,       NEVER,             "nothing to compile") \
    X(FAST_BUILD_REFUSED,  "fast_build_refused",  NOT_RUN,       NEVER,             "fast build refused") \
    X(GPU_KERNEL_ON_CPU,   "gpu_kernel_on_cpu",   NOT_RUN,       NEVER,             "needs a GPU") \
    X(NO_GPU,              "no_gpu",              NOT_RUN,       ALWAYS,            "needs a GPU") \
    X(OUT_OF_MEMORY,       "out_of_memory",       NOT_RUN,       ALWAYS,            "out of memory") \
    X(MISSING_PACKAGE,     "missing_package",     NOT_RUN,       ALWAYS,            "missing package") \
    X(MISSING_HEADER,      "missing_header",      NOT_RUN,       ALWAYS,            "missing header") \
    X(MISSING_SOURCE,      "missing_source",      NOT_RUN,       NEVER,             "missing source file") \
    X(NEEDS_HOST_WEIGHTS,  "needs_host_weights",  NOT_RUN,       ALWAYS,            "needs --host-inputs") \
    X(SANDBOX_REFUSAL,     "sandbox_refusal",     NOT_RUN,       ALWAYS,            "refused by the sandbox") \
    X(KILLED,              "killed",              NOT_RUN,       ALWAYS,            "killed from outside") \
    X(CANCELLED,           "cancelled",           NOT_RUN,       ALWAYS,            "cancelled") \
    X(MACHINE,             "machine",             NOT_RUN,       ALWAYS,            "this machine could not run it")

#define CAUSE_ENUMERATOR(id, ...) CAUSE_##id,
enum cause { CAUSE_NONE, CAUSES(CAUSE_ENUMERATOR) CAUSE_COUNT };
/* clang-format on */

struct cause_info {
    enum verdict verdict;
    enum retry retry;
    const char *label;
};

/* CAUSE_NONE has no name and no verdict. */
extern const char *const cause_names[CAUSE_COUNT];
extern const struct cause_info causes[CAUSE_COUNT];

/* Code decides by the cause alone. The reason is a sentence for people, and may quote a kernel. */
struct failure {
    enum cause cause;
    struct error reason;
};

/* Returns false, as error_set does. */
bool failure_set(struct failure *failure, enum cause cause, const char *format, ...) PRINTF_LIKE(3);
/* Whether its verdict holds against the kernel, unlike `not_run`. */
bool failure_is_the_kernels(const struct failure *failure);

#endif
