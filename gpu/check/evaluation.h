/* One job on its way to a result, and its stages. Private to gpu/. */
#ifndef GPU_CHECK_EVALUATION_H
#define GPU_CHECK_EVALUATION_H

#include "core/model/model.h"
#include "gpu/build/builder.h"
#include "gpu/devices.h"
#include "gpu/lease.h"
#include "gpu/measure/reference_times.h"

struct evaluation {
    const json_t *job, *rules;
    json_t *result;
    struct worker *worker;
    const struct gpu *gpu; /* NULL on the CPU and when only compiling */
    bool compile_only;
    bool cast_an_index;             /* the harness turned an integer input into floats */
    bool weights_on_host;           /* they are small, or a constructor needs them there */
    bool large_weights_on_host;     /* the latter */
    bool drew_on_gpu, drew_on_host; /* something large */
    bool ran_out_of_memory, left_for_a_build;
    bool start_over; /* this attempt's verdict does not count */
    struct lease lease;
    struct reference_times *reference_times;
    struct builder builder;
    struct progress progress;
    json_t *sources;        /* file name: text, of what was built */
    json_t *assembler_logs; /* what ptxas said of each fast build */
    json_t *seeds;          /* of the trials */
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_FAILURE };

void conclude(struct evaluation *evaluation, enum verdict verdict, const char *reason);
enum verdict verdict_so_far(const struct evaluation *evaluation);
/* Gives the finding, which stays the result's. One that is there already is not added again. */
json_t *add_finding(struct evaluation *evaluation, const char *check, enum severity severity,
                    const char *format, ...) PRINTF_LIKE(4);
/* Sets `strict_verdict`, unless it is a failure already. */
void conclude_strictly(struct evaluation *evaluation, enum verdict verdict);

struct runner;

/* Builds the candidate, waits for the device and runs the checks that the job asks for. */
void run_on_device(struct evaluation *evaluation);

/* Builds the candidate without running it. True if its source ran to the end. */
bool check_compiles(struct evaluation *evaluation);
/* Opens the runner and only runs the candidate's source. True if that gave `compile_error`. */
bool check_import(struct evaluation *evaluation, struct runner *runner);
/* Judges and times it under the log's rules, in an open runner, which it closes. */
void check_as_logged(struct evaluation *evaluation, struct runner *runner);
void check_strictly(struct evaluation *evaluation);
void check_with_sanitizer(struct evaluation *evaluation);

/* Before the candidate is loaded: times a slow reference that other kernels have met too. */
bool time_shared_reference(struct evaluation *evaluation, struct runner *runner);

/* These work in the runner where the candidate has just passed, and are false if it then fails. */
bool time_as_logged(struct evaluation *evaluation, struct runner *runner);
bool time_precisely(struct evaluation *evaluation, struct runner *runner);
bool time_race(struct evaluation *evaluation, struct runner *runner);
bool list_launches(struct evaluation *evaluation, struct runner *runner);

/* Sets `against_log`, from the result's own fields. */
void compare_time_with_log(json_t *result);

#endif
