/*
 * The vocabulary: runs, turns, calls and kernel versions. Importers fill it in; the store saves
 * and loads it. Everything a run points to lives in its arena and keeps its address.
 *
 * Unknown is NULL for a string, NAN for a double and UNKNOWN for an integer, never 0.
 */
#ifndef CORE_MODEL_MODEL_H
#define CORE_MODEL_MODEL_H

#include <math.h>
#include <stdint.h>

#include "core/base/arena.h"
#include "core/base/hash.h"
#include "core/model/note.h"
#include "core/system/spill.h"

#define UNKNOWN ((int64_t)-1)

enum { RUN_ID_LEN = 12 };

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_CORRECT,
    VERDICT_WRONG,
    VERDICT_COMPILE_ERROR,
    VERDICT_RUNTIME_ERROR,
    VERDICT_TIMEOUT,
    VERDICT_COMPILED,
    VERDICT_NOT_RUN,
    VERDICT_COUNT
};

enum fidelity { FIDELITY_EXACT, FIDELITY_REPAIRED, FIDELITY_DOUBTFUL, FIDELITY_COUNT };

enum block_kind {
    BLOCK_INPUT, /* from the user or the harness, before the reply */
    BLOCK_REASONING,
    BLOCK_TEXT,     /* the reply */
    BLOCK_FEEDBACK, /* an answer to the reply that belongs to no call */
    BLOCK_NOTE,     /* about the log itself: a compaction, a cut, an image left out */
    BLOCK_KIND_COUNT
};

enum call_status { CALL_UNANSWERED, CALL_OK, CALL_FAILED, CALL_STATUS_COUNT };

/* Who caused a failure. */
enum fault { FAULT_NONE, FAULT_MODEL, FAULT_MACHINE, FAULT_HARNESS, FAULT_UNDECIDED, FAULT_COUNT };

/* The words that the database and --json use. VERDICT_UNKNOWN and FAULT_NONE have NULL. */
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const fidelity_names[FIDELITY_COUNT];
extern const char *const block_kind_names[BLOCK_KIND_COUNT];
extern const char *const call_status_names[CALL_STATUS_COUNT];
extern const char *const fault_names[FAULT_COUNT];

/* An unknown or NULL name gives VERDICT_UNKNOWN. */
enum verdict verdict_from_name(const char *name);
bool verdict_is_failure(enum verdict verdict);
bool verdict_shows_it_built(enum verdict verdict);

/* A text of any size. A loaded run has only the id: read the body with store_text. */
struct text {
    struct str body;
    int64_t id;                /* its row in the store, or 0 */
    const struct hash *sha256; /* set by run_text */
    bool is_quoted;            /* a reply of its run holds it whole; set by run_finish */
};

static inline bool text_exists(const struct text *text)
{
    return text->body.data || text->id;
}

/* Source code, and how far it can be trusted to be what the agent had. */
struct source {
    struct text text;
    struct text logged; /* as the log had it, only if that differs */
    enum fidelity fidelity;
    const char *note; /* what was repaired, which lines have two readings, or why it is doubtful */
};

/* What the log says of a kernel. */
struct logged {
    enum verdict verdict;
    const char *error; /* the decisive line of a failure */
    double time_us;
    double rounding_us; /* the true time lies within this much of time_us */
    double ref_time_us;
    double speedup;
    const char *timer; /* see docs/schema.md */
    const char *gpu;   /* only in a job or a result: a stored run has one for all its kernels */
};

#define LOGGED_NOTHING                                                                             \
    ((struct logged){.time_us = NAN, .rounding_us = NAN, .ref_time_us = NAN, .speedup = NAN})

/* A figure that the log rounded coarsely has a "~", as has a speedup that is reckoned from one. */
struct label logged_reference_label(const struct logged *logged);
struct label logged_speedup_label(const struct logged *logged);
/* The least that the speedup can be, for all that rounding. */
double logged_least_speedup(const struct logged *logged);

/* Any other figure or fact in a log: a profiler's counter, an error norm, a setting. */
struct metric {
    const char *section;
    const char *name;
    double value; /* NAN if it is no number */
    const char *unit;
    const char *text; /* only if it is no number */
};

struct metrics {
    struct metric *items;
    size_t len, capacity;
};

struct block {
    enum block_kind kind;
    struct text text;
};

struct call {
    const char *tool;
    struct text arguments; /* a JSON object where the log has one, else the raw text */
    struct text result;
    enum call_status status;
    bool by_harness; /* made on the model's behalf, so not counted among the run's calls */
    struct logged logged;
    enum fault fault;
    const char *cause; /* a few words, such as "disk full" */
    struct metrics metrics;
};

/* A place where a version appears or is tested, or a gap where one cannot be known. */
struct use {
    int64_t call;     /* index among the turn's calls; UNKNOWN for code in the reply */
    int64_t kernel;   /* version number; UNKNOWN for a gap */
    int64_t previous; /* the version that this use edited, else UNKNOWN */
    const char *path;
    const char *note; /* why there is a gap */
    const char *edit; /* what the log shows of a gap's change, as a diff's hunks; or NULL */
    /* The use whose state this gap brings back, or likely does: its turn's index and its own.
     */
    int64_t restored_turn, restored_use;

    /* Known only during import. */
    bool is_as_found;  /* the file as the run found it, before any change */
    bool follows_test; /* its call had already run a program, whose figures are not of this state */
};

/* A figure that a log prints for a state of a kernel file. Turns and calls are indexes. */
struct measurement {
    double value;       /* as printed; lower is better */
    const char *unit;   /* "ns", "us", "ms" or "s"; NULL if the log does not say */
    const char *origin; /* what recognised it: a harness's name, or "metric" */
    const char *series; /* what was measured; only figures of one series compare */
    const char *caveat; /* why it is not to be ranked, or NULL */
    int64_t turn, call; /* whose output holds it */
    /* The version or gap that was measured. UNKNOWN for a state before the file's first use. */
    int64_t use_turn, use;
};

struct turn {
    int64_t number; /* the log's own, else counted from 0 */
    const char *started_at;
    double wall_s, model_s, tools_s;
    int64_t tokens_in, tokens_out;
    bool is_final;
    VEC(struct block *) blocks;
    VEC(struct call *) calls;
    VEC(struct use *) uses;
};

struct kernel {
    int64_t number; /* from 1 */
    const char *path;
    struct source source;
    struct logged logged;
};

/* A run's one row: all that lists and statistics need. */
struct run_summary {
    int64_t key; /* its row in the store */
    const char *id;
    const char *parent_id; /* of a sub-agent */
    const char *source;    /* the log file */
    const char *format;
    const char *harness; /* whose rules judged its kernels; see docs/schema.md */
    const char *sweep;
    const char *variant;
    const char *problem;
    int64_t level, problem_number;
    const char *model;
    const char *backend, *precision, *gpu;
    const char *started_at, *finished_at; /* ISO 8601, UTC */
    const char *outcome;                  /* the log's own word */
    struct logged logged;                 /* of the run's final answer */
    double wall_s;
    int64_t max_turns;
    int64_t tokens_in, tokens_out;
    int64_t final_kernel; /* the submitted version */

    /* Worked out by run_finish. */
    int64_t turns, calls, kernels;
    double model_s, tools_s;
    int64_t best_kernel; /* the fastest that passed, else the last that passed */
    double best_us, best_rounding_us;
    const char *happened; /* what the evidence shows, in a few words */
    bool disagrees;       /* `outcome` is at odds with that */
    enum fault fault;

    /* The user's, in a run from the store. */
    struct notes notes;
    struct strings tags;        /* of all its notes */
    const char *logged_problem; /* the log's stand-in for a name, where a task gave the real one */
    const char *baseline; /* the file that gave the reference's time, where the log has none */
};

/* The format of a run that holds the user's own kernel; see core/store/kept.h. */
#define KEPT_FORMAT "kept"

struct run {
    struct arena arena;
    struct spill spill; /* holds the texts of a very large run */
    struct run_summary summary;
    struct text prompt;
    struct source reference;
    struct metrics metrics;
    VEC(struct turn *) turns;
    VEC(struct kernel *) kernels;         /* version N is item N - 1 */
    VEC(struct measurement) measurements; /* in the order of the log */
};

/* The problem, else the log's folder and file name, else the id. */
const char *run_title(const struct run_summary *run);

/* Whether its level and number are those of a problem of KernelBench, as several benchmarks' are.
 */
bool run_has_kernelbench_number(const struct run_summary *run);
bool run_is_kept(const struct run_summary *run);
/* Among runs in order of their keys. NULL if it is not there. */
struct run_summary *run_with_key(struct run_summary *runs, size_t count, int64_t key);

/* These make parts with every field unknown. Strings and texts are copied. */
struct run *run_new(void);
void run_free(struct run *run);
struct turn *run_add_turn(struct run *run, int64_t number);
struct block *run_add_block(struct run *run, struct turn *turn, enum block_kind kind,
                            struct str body);
struct call *run_add_call(struct run *run, struct turn *turn, const char *tool);
struct use *run_add_use(struct run *run, struct turn *turn, int64_t call, int64_t kernel);
void run_add_metric(struct run *run, struct metrics *metrics, struct metric metric);
struct kernel *run_append_kernel(struct run *run);

/* Copies for the run's fields. A name is cut at a NUL, and an empty one is NULL. */
struct text run_text(struct run *run, struct str body);
struct text run_hashed_text(struct run *run, struct str body, struct hash hash);
const char *run_name(struct run *run, struct str name);

/* The id for what identifies a run on any machine and stays the same as its log grows. */
const char *run_id_for(struct run *run, struct str identity);

/* The version with exactly these bytes, added as `exact` if it is new. For importers. */
struct kernel *run_intern_kernel(struct run *run, struct str body);

/* NULL if there is none with that number. */
struct kernel *run_kernel(const struct run *run, int64_t number);
struct turn *run_turn(const struct run *run, int64_t number);

/* Zeroed at the first call. */
struct call_cursor {
    size_t turn, call;
};

/* NULL after the last. It keeps a pass over the texts of a very large run within little memory. */
const struct call *run_next_call(const struct run *run, struct call_cursor *cursor);

/* The path of the file that an agent's work was about, even if it has only gaps; else NULL. */
const char *run_main_file(const struct run *run);
void run_set_main_file(struct run *run, const char *path);

/* Fills in what follows from the rest: counts, missing totals, each version's logged result. */
void run_finish(struct run *run);

#endif
