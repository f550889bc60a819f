/* What a replay found. Members are the JSON fields of docs/replay.md; unknown is as in model.h. */
#ifndef CORE_MODEL_RESULT_H
#define CORE_MODEL_RESULT_H

#include "core/base/codec.h"
#include "core/model/cause.h"
#include "core/model/counters.h"

/* How a task calls, checks and times a kernel. */
enum convention {
    CONVENTION_UNKNOWN,
    CONVENTION_KERNELBENCH,
    CONVENTION_SOL_EXECBENCH,
    CONVENTION_FLASHINFER,
    CONVENTION_GPUMODE,
    CONVENTION_COMMAND,
    CONVENTION_PROGRAM,
    CONVENTION_COUNT
};

/* How a kernel is judged and timed. gpu/rules.c has each harness's. */
struct rules {
    const char *name;    /* of the profile */
    const char *guessed; /* the rules that no source confirms, between spaces */
    int64_t seed, trials;
    const char *precision;
    double atol, rtol;   /* NAN: the task's own */
    bool cast_inputs;    /* every tensor is cast to the precision, integers too */
    bool same_dtype;     /* an output of another dtype fails */
    bool jitter;         /* popcorn_pri varies the sizes */
    bool reseed_forward; /* the generator is seeded again before each forward */
    bool clone_inputs;   /* each side gets its own copy */
    bool candidate_first;
    bool eval_mode;      /* checked in evaluation mode; timed as constructed, like the others */
    bool shared_globals; /* the candidate sees the reference's names */
    bool same_globals;   /* and can change them for the reference too */
    bool seeds_all;      /* NumPy's and Python's generators too, for weights and forwards */
    bool nan_matches;
    bool exact_integers;         /* `rtol` does not apply to them */
    bool no_tf32;                /* but for the candidate's timed calls */
    bool new_weights;            /* the models are made again from each trial's seed */
    bool broadcasts;             /* outputs of other shapes are compared if they broadcast */
    bool second_call;            /* of the candidate, after the reference's, must match too */
    const char *timed_with_grad; /* "candidate" or "both"; NULL for neither */
    bool passes_untimed;         /* an exception under the timer leaves it correct */
    int64_t warmups, timed_trials;
    bool flush; /* L2 is flushed before each timed call */
    bool clone_when_timed;
    const char *cuda_flags; /* for a bare .cu file */
    bool overridden;        /* by the user's flags */
};

/* A kernel version, and what its log says of it. */
struct claim {
    const char *address;
    struct logged logged;
    struct strings source_notes;           /* repairs and doubts */
    const struct counters *logged_figures; /* from the log's own profiles, or NULL */
};

/* How many elements are wrong in each cell of a coarse grid over an output. */
struct error_map {
    struct counts *items; /* rows */
    size_t len, capacity;
};

struct wrong_values {
    int64_t elements, wrong;
    struct counts shape;
    int64_t offset; /* of the worst element, which the rest describes */
    struct counts index;
    double expected, actual, absolute_error, relative_error;
    const struct error_map *map;
};

/* A call that went wrong. One that gave no output has only the seed and the inputs. */
struct mismatch {
    int64_t output; /* which of them */
    const char *expected_form, *actual_form;
    struct wrong_values *values; /* NULL if the forms differ */
    int64_t seed;
    const char *inputs; /* their dtypes and shapes */
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_FAILURE, SEVERITY_COUNT };

struct finding {
    const char *check;
    enum severity severity;
    const char *detail;
    const struct mismatch *counterexample;
};

struct histogram {
    double low_us, high_us;
    struct counts counts;
};

struct sample_summary {
    int64_t count;
    double mean_us, median_us, min_us, max_us;
    double spread_us;                 /* between the quartiles */
    double mean_low_us, mean_high_us; /* two standard errors to each side */
    struct histogram histogram;
    const char *timer; /* only where it is not the result's */
};

/* One GPU kernel's launches in an average call. */
struct launch {
    const char *name;
    bool own; /* the candidate's, not a library's */
    double calls, time_us, share;
    const struct counts *grid, *block; /* NULL for a copy */
    int64_t registers, shared_bytes, spill_bytes;
    double possible_occupancy_pct;   /* worked out from the above and the card's limits */
    const struct counters *counters; /* of one launch, or NULL */
};

struct launches {
    struct launch *items;
    size_t len, capacity;
};

/* What one call costs beside time. */
struct footprint {
    int64_t launch_count; /* kernels, copies and fills */
    int64_t peak_bytes;   /* its inputs and weights, and the most that it allocates */
    int64_t io_bytes;     /* its inputs, weights and outputs */
};

struct race {
    const char *rival, *winner; /* addresses */
    enum verdict rival_verdict;
    const char *reason; /* why there was no race */
    double ratio, ratio_low, ratio_high, time_us, rival_time_us;
    const char *timer;
};

/* One shape or workload of a task. */
struct case_result {
    int64_t number; /* from 1 */
    const char *name;
    enum verdict verdict;
    const char *reason;
    double time_us, ref_time_us;
    const struct race *race;
};

struct case_results {
    struct case_result *items;
    size_t len, capacity;
};

/* How one time is made of several cases' times. */
enum score { SCORE_NONE, SCORE_GEOMEAN, SCORE_MEAN, SCORE_LAST, SCORE_COUNT };

struct environment {
    const char *driver, *arch, *cuda, *torch, *python, *cxx, *warpback;
    struct strings sandbox; /* its layers */
};

struct limits {
    double timeout_s;
    double memory_gb; /* 0 for the default */
};

/* NONE only in a result, and AUTO only in a job. */
enum builder_kind { BUILDER_NONE, BUILDER_AUTO, BUILDER_NVRTC, BUILDER_STOCK, BUILDER_COUNT };

/* Who else a failure is due to. */
enum blame { BLAME_NONE, BLAME_HARNESS, BLAME_TOOLCHAIN, BLAME_COUNT };

/* How the time compares with the logged one. */
enum against_log {
    AGAINST_LOG_UNTIMED,
    AGAINST_LOG_REPRODUCED,
    AGAINST_LOG_FASTER,
    AGAINST_LOG_SLOWER,
    AGAINST_LOG_INCONCLUSIVE,
    AGAINST_LOG_NOT_COMPARABLE,
    AGAINST_LOG_COUNT
};

struct replay_result {
    struct arena *arena; /* holds all below; a copy of the struct shares it */
    struct claim claim;
    const char *replayed_at, *job_key;

    enum verdict verdict; /* under the log's rules */
    enum verdict strict_verdict;
    enum cause cause; /* CAUSE_NONE for a pass */
    const char *reason;
    enum blame blame;
    VEC(struct finding) findings;
    const struct mismatch *mismatch;
    int64_t trials_passed;
    const char *inputs, *inputs_drawn_on;
    struct str output; /* the build's log, a traceback, and what the kernel printed */
    bool cancelled;

    enum builder_kind builder;
    const char *fallback_reason;
    bool cached;
    double build_s, wall_s;

    enum convention convention;
    struct case_results cases;
    int64_t examined_case; /* of several: the one that samples, launches and findings are about */
    enum score score;

    double time_us, ref_time_us, speedup;
    /* Where a strict check found a time that is not to be believed; otherwise all NAN. */
    double believable_time_us, believable_ref_time_us, believable_speedup;
    bool by_median; /* not the mean */
    bool ref_time_shared;
    const char *timer;
    enum against_log against_log;
    const char *against_log_reason; /* why it is not comparable */
    const struct sample_summary *samples, *precise;
    const struct launches *launches;
    double cupti_us;
    struct footprint footprint, ref_footprint;
    const struct counters *counters, *ref_counters; /* of a whole call */
    const char *counters_note;                      /* why some or all are missing */
    double copy_gbs;                                /* the card's bandwidth, as measured here */
    const struct machine_code *machine_code;        /* the store keeps it apart from the rest */
    const struct race *race;

    struct rules rules;
    struct limits limits;
    const char *device, *gpu;
    const struct environment *environment; /* NULL if the job never reached Python */

    /* Set by a batch. */
    const char *problem;
    const char *same_work_as; /* the address that really ran */
};

extern const char *const convention_names[CONVENTION_COUNT];
extern const char *const score_names[SCORE_COUNT];
extern const char *const builder_names[BUILDER_COUNT];
extern const char *const against_log_names[AGAINST_LOG_COUNT];
extern const char *const severity_names[SEVERITY_COUNT];
extern const struct codec rules_codec, claim_codec, limits_codec, mismatch_codec, launch_codec,
    footprint_codec, race_codec, result_codec;

/* With every field unknown. */
struct replay_result *result_new(void);
/* NULL unless the text is a result. One from before causes existed gets its cause here. */
struct replay_result *result_parse(struct str json);
/* Accepts NULL. */
void result_free(struct replay_result *result);

/* Sets the verdict, the cause and the reason. */
void result_fail(struct replay_result *result, enum cause cause, const char *reason);

/* The strict verdict if only that is a failure, else the one under the log's rules. */
enum verdict verdict_that_counts(enum verdict verdict, enum verdict strict);
bool result_fails_only_strictly(const struct replay_result *result);

/* Whether both sides of its race were timed. */
bool race_was_run(const struct replay_result *result);
/* Whether it has counters, or says why not. Accepts NULL. */
bool asked_for_counters(const struct replay_result *result);
/* Whether it holds the machine code of any kernel. Accepts NULL. */
bool found_machine_code(const struct replay_result *result);

/* The speedup, or the believable one if there is that too. */
double speedup_that_counts(const struct replay_result *result);
/* The first finding of that check, or for NULL of any, that is at least so severe. Or NULL. */
const struct finding *result_finding(const struct replay_result *result, const char *check,
                                     enum severity severity);

enum cause mismatch_cause(const struct mismatch *mismatch);
/* The cause of a result that has none stored, from the sentences that warpback then wrote. */
enum cause cause_of_old_result(const struct replay_result *result);

#endif
