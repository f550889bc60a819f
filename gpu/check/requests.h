/*
 * What the supervisor can ask of a runner: one function for each op_NAME of gpu/runner/session.py.
 * False means that the runner's `failure` is set. Answers live in the result's arena, and may come
 * from a log's code.
 */
#ifndef GPU_CHECK_REQUESTS_H
#define GPU_CHECK_REQUESTS_H

#include "gpu/check/runner_client.h"
#include "gpu/measure/samples.h"

enum model { MODEL_REFERENCE, MODEL_CANDIDATE, MODEL_RIVAL, MODEL_COUNT };

extern const char *const model_names[MODEL_COUNT];

/* Starts the runner and loads the reference. Close it also after a failure. */
bool runner_open(struct runner *runner, struct evaluation *evaluation);
/* Moves it on to the evaluation's case, with the whole time limit for that. */
bool runner_select(struct runner *runner);
/* Has it make its CUDA context while we go on. runner_await takes the answer. */
void runner_begin_warm_up(struct runner *runner, bool for_probes);
/* Runs the source of the candidate or the rival, which makes its builds. */
bool runner_load(struct runner *runner, enum model model);
/* The candidate, where it cannot change the task's names, whatever its harness allows. */
bool runner_load_apart(struct runner *runner);
bool runner_construct(struct runner *runner, enum model model);
/* *mismatch is NULL if the model's outputs match the reference's. */
bool runner_trial(struct runner *runner, enum model model, int64_t seed, bool true_dtypes,
                  struct mismatch **mismatch);
/* The same with a second reference in the candidate's place. */
bool runner_trial_of_twin(struct runner *runner, int64_t seed, struct mismatch **mismatch);
/* Frees what it can of the GPU's memory. True if little is left; false is no failure. */
bool runner_vacate(struct runner *runner);

/* Every request that times a model needs this first. */
bool runner_draw_timed_inputs(struct runner *runner);
/* These append to `samples`. The first two time as the harness does. */
bool runner_time(struct runner *runner, enum model model, struct samples *samples);
bool runner_time_new_reference(struct runner *runner, struct samples *samples);
bool runner_sample(struct runner *runner, enum model model, int count, double gate_s,
                   struct samples *samples);
/* Calls the candidate `count` times without waiting in between. */
bool runner_burst(struct runner *runner, int count);

/* How the candidate's timed calls differ from the harness's. */
struct retiming {
    int warmups, count;
    bool fresh;    /* each call has values that none has had */
    bool unpinned; /* nothing persists in L2 */
};

bool runner_retime(struct runner *runner, struct retiming retiming, struct samples *samples);

struct launch_event {
    struct launch launch;
    const char *operator_name; /* of PyTorch's, if one launched it */
};

struct launch_events {
    struct launch_event *items;
    size_t len, capacity;
};

bool runner_launches(struct runner *runner, int count, struct launch_events *events);
bool runner_footprint(struct runner *runner, enum model model, struct footprint *footprint);
/* Bytes read and written in a large copy on the GPU, in GB/s. */
bool runner_copy_bandwidth(struct runner *runner, double *gbs);
/* Those that a call of the candidate launches. */
bool runner_triton_kernels(struct runner *runner, const struct binary **binary);

/* For a runner under a profiler, which sees only these calls. The reference's follows a marker. */
bool runner_profiled_call(struct runner *runner, enum model model);
/* Its last request. The report is what the profiler has printed. */
bool runner_leave_profiler(struct runner *runner, struct str *report);

/* Weights whose elements all start at one value. */
struct constant_weight {
    double value;
    int64_t elements;
};

struct constant_weights {
    struct constant_weight *items;
    size_t len, capacity;
};

/* How a check's call is made. All zero is a plain one: true dtypes, nominal sizes. */
struct probe {
    int64_t seed;
    bool jitter, cast_indices; /* as the harness has them */
    bool signed_inputs;
    double scale;                      /* of the inputs, or 0 */
    bool nudge;                        /* the inputs, by about half precision's rounding */
    struct constant_weights constants; /* that are varied */
    bool lists_constants;
    bool other_draws; /* the forward's own random numbers come from another seed */
    bool float64, no_tf32;
    bool as_timed;         /* with autograd on, if the harness times so */
    bool training;         /* the model is in the mode in which the harness times it */
    int64_t earlier_calls; /* on other values */
    bool same_addresses;   /* as those calls had */
    int64_t poison;        /* the byte that free memory is filled with, or 0 */
    bool at_return;  /* inputs arrive late on the stream, and the output is read there at once */
    int64_t repeats; /* further calls; the output furthest from the first is judged */
};

struct output_facts {
    const char *dtype;
    struct counts shape;
    double rms, largest; /* of the values that are finite */
    int64_t not_finite;
};

struct probe_facts {
    bool is_unvaried; /* no input could be varied as asked, so no call was made */
    VEC(struct output_facts) outputs;
    const char *inputs;       /* their dtypes and shapes */
    int64_t longest_sum;      /* that their shapes allow, by a guess */
    int64_t persisting_bytes; /* of L2, that its process has set aside */
    double call_us;
    double spread;  /* between the outputs of repeated calls */
    bool is_random; /* the reference's forward drew random numbers */
    bool changed_after_return;
    struct counts changed_inputs;
    struct constant_weights constants; /* that the model has, if asked for or if some were varied */
    struct counts varied_weights;      /* how many tensors, for each of the probe's constants */
    struct strings subclasses;         /* of Tensor, among the outputs */
    struct strings replaced;           /* functions that a harness judges with */
    const char *complaint;             /* of the task's own check, if it has one */
};

/* The outputs of a probe, which stay in their runner under a name. */
struct kept_outputs {
    struct runner *runner;
    const char *name;
    bool is_yardstick; /* only its outputs matter, so it is run with no copies made */
    bool is_there;
    struct probe_facts facts;
};

bool runner_probe(struct kept_outputs *kept, enum model model, const struct probe *probe);
/* Frees the outputs. Cannot fail, and accepts a runner that is closed. */
void runner_forget(const struct kept_outputs *kept);
/* The same for all that its probes have kept. */
void runner_end_probes(const struct runner *runner);

/* A stretch of one kept output. */
struct chunk {
    size_t output, start, count;
};

/* An element passes within absolute + relative * |expected| + of_rms * the output's RMS. */
struct tolerance {
    double absolute, relative, of_rms;
    double may_fail;  /* the share of an output's elements that need only be finite */
    bool finite_only; /* any value passes where the expected one is not finite */
    bool stops_early; /* at the first chunk that fails, so the counts are incomplete */
};

struct chunk_tally {
    int64_t wrong, infinite; /* of the wrong ones, those where just one side is finite */
    /* Of the finite errors, passing or not. The last is the largest over its tolerance. */
    double largest, squares, excess;
    int64_t offset; /* in the chunk, of the worst wrong element, which the rest describes */
    double worst, expected, actual;
};

/* The runner that holds `expected` compares. If another holds `actual`, that one posts it first. */
bool runner_tally(const struct kept_outputs *expected, const struct kept_outputs *actual,
                  struct chunk chunk, struct tolerance tolerance, struct chunk_tally *tally);

#endif
