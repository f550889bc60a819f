/* One job on its way to a result, and its stages. Private to gpu/. */
#ifndef GPU_CHECK_EVALUATION_H
#define GPU_CHECK_EVALUATION_H

#include "gpu/build/builder.h"
#include "gpu/cache.h"
#include "gpu/check/task_facts.h"
#include "gpu/devices.h"
#include "gpu/lease.h"
#include "gpu/measure/reference_times.h"
#include "gpu/measure/samples.h"

struct built_extension {
    struct extension extension;
    struct build_result result;
};

struct evaluation {
    const struct job *job;
    struct replay_result *result; /* its arena also holds what the stages need meanwhile */
    struct worker *worker;
    const struct gpu *gpu; /* NULL on the CPU and when only compiling */
    bool compile_only;
    bool cast_an_index;             /* the harness turned an integer input into floats */
    bool weights_on_host;           /* because they are small, or for the reason below */
    bool needs_host_weights;        /* a constructor reads its weights' memory */
    bool drew_on_gpu, drew_on_host; /* where large tensors were drawn */
    bool draws_otherwise;           /* the kernel's random numbers are not the reference's */
    bool hides_source;              /* of the candidate, from `inspect` */
    bool ran_out_of_memory;
    bool has_met_strangers; /* on the GPU, and said so */
    bool left_for_a_build;  /* it has given up its seat once, for a slow build */
    bool start_over;        /* this attempt's verdict does not count */
    struct lease lease;
    /* Triton's and torch.compile's, for a job of several processes. Its path may be NULL. */
    struct scratch compiler_cache;
    struct reference_times *reference_times;
    struct builder builder;
    struct progress progress;
    struct named_texts sources;         /* that were built */
    VEC(struct built_extension) builds; /* the candidate's, that succeeded */
    const struct binary *triton;        /* the kernels that it launches; NULL if not asked for */
    struct task_facts task;             /* known once a runner has opened */
    size_t case_index;                  /* being checked; afterwards, the one to look at further */
    bool measures_closely;              /* this case gets the precise time and the launches */
    struct str decisive_output;         /* of an earlier process, in which the verdict fell */
};

void conclude(struct evaluation *evaluation, const struct failure *failure);
/* The finding is valid until the next. One that is there already is not added again. */
struct finding *add_finding(struct evaluation *evaluation, const char *check,
                            enum severity severity, const char *format, ...) PRINTF_LIKE(4);
/* Sets `strict_verdict`, unless it is a failure already. */
void conclude_strictly(struct evaluation *evaluation, enum verdict verdict);

/* Of the first trial. */
int64_t first_seed(const struct evaluation *evaluation);

/* Whether --case leaves it in. */
bool case_is_chosen(const struct evaluation *evaluation, size_t index);
const struct case_facts *current_case(const struct evaluation *evaluation);
/* For a failure before the first case, which is as much any other's. */
void conclude_all_cases(struct evaluation *evaluation, const struct failure *failure);

struct runner;

/* Builds the candidate, waits for the device and runs the checks that the job asks for. */
void run_on_device(struct evaluation *evaluation);

/* Builds the candidate without running it. True if its source ran to the end. */
bool check_compiles(struct evaluation *evaluation);
/* Opens the runner and only runs the candidate's source. True if that gave `compile_error`. */
bool check_import(struct evaluation *evaluation, struct runner *runner);
/* Judges and times it under the log's rules, in an open runner, which it closes. */
void check_as_logged(struct evaluation *evaluation, struct runner *runner);
/* Its parts, which are false if the kernel fails. `check_cases` calls the others as it needs. */
bool set_up_models(struct runner *runner);
bool run_trials(struct runner *runner, bool of_rival, bool true_dtypes);
bool check_case(struct evaluation *evaluation, struct runner *runner);
void check_cases(struct evaluation *evaluation, struct runner *runner);
void check_strictly(struct evaluation *evaluation);
void check_with_sanitizer(struct evaluation *evaluation);
/* Gives the result the machine code of the builds and of Triton's kernels. Needs no GPU. */
void find_machine_code(struct evaluation *evaluation);
/* Runs both models once more, under Nsight Compute. It changes no verdict. */
void read_counters(struct evaluation *evaluation);

/* Before the candidate is loaded: times a slow reference that other kernels have met too. */
bool time_shared_reference(struct evaluation *evaluation, struct runner *runner);

/* These work in the runner where the candidate has just passed, and are false if it then fails. */
bool time_as_logged(struct evaluation *evaluation, struct runner *runner);
bool time_precisely(struct evaluation *evaluation, struct runner *runner);
bool time_race(struct evaluation *evaluation, struct runner *runner);
bool list_launches(struct evaluation *evaluation, struct runner *runner);

/* A case's time, as its task has it: the samples' mean or their median. */
double time_of_samples(const struct evaluation *evaluation, struct samples *samples);

/* Gives the result a race with the job's rival, whose figures are unknown. */
struct race *race_new(struct evaluation *evaluation);
/* For a rival that is correct. `ratio` is the time of the kernel at `address` over the rival's. */
void race_decide(struct race *race, const char *address, double ratio, struct interval interval);
/* Gives the result its time, or its race, from its cases. */
void score_cases(struct evaluation *evaluation);
/* Sets `against_log`, from the result's own fields. */
void compare_time_with_log(struct replay_result *result);

#endif
