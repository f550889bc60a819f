/* The logs' claims beside the stored replays: which hold, why the others do not, and the rates. */
#ifndef CORE_TALLY_AUDIT_H
#define CORE_TALLY_AUDIT_H

#include "core/tally/groups.h"
#include "core/tally/rates.h"

/* The disagreements come first, the gravest leading. */
enum agreement {
    AGREEMENT_REFUTED,      /* passed in the log, fails here */
    AGREEMENT_OVERSTATED,   /* passes, with under two thirds of its logged speedup */
    AGREEMENT_CLEARED,      /* failed in the log, passes here */
    AGREEMENT_EXCUSED,      /* fails here, by the fault of the harness or the toolchain */
    AGREEMENT_CONFIRMED,    /* passes in both */
    AGREEMENT_FAILS_TOO,    /* fails in both */
    AGREEMENT_UNCLAIMED,    /* only the replay judged it */
    AGREEMENT_UNJUDGED,     /* the replay could not run it, or only compiled it */
    AGREEMENT_NOT_REPLAYED, /* no result is stored */
    AGREEMENT_COUNT
};

/* The words of --json, and a few words on each for people. */
extern const char *const agreement_names[AGREEMENT_COUNT];
extern const char *const agreement_meanings[AGREEMENT_COUNT];

static inline bool agreement_is_dispute(enum agreement agreement)
{
    return agreement <= AGREEMENT_CLEARED;
}

/* One kernel version and the replay that counts. Strings may hold log text. */
struct audit_entry {
    const struct run_summary *run;
    int64_t kernel;
    const char *address;
    enum agreement agreement;
    enum verdict logged;
    enum verdict replayed; /* under the log's rules */
    enum verdict strict;
    enum verdict verdict; /* what counts: the strict one if only that fails, else `replayed` */
    double logged_us, logged_speedup;
    double least_speedup;    /* that the log can mean, if it rounded the times */
    double time_us, speedup; /* the believable ones, where a strict replay gave such */
    const char *profile, *gpu;
    const char *cause;  /* a few words; set for a dispute, a strict warning, or no pass */
    const char *detail; /* the line that shows it, or NULL */
};

/* The entries with one agreement and one cause: entries.items[first] and the next count - 1. */
struct audit_cause {
    enum agreement agreement;
    const char *cause;
    size_t first, count;
};

/*
 * Before and after are over the same kernels, those that both the log and a replay judged.
 * Where the log judged none, `after` is over those that a replay judged.
 */
struct audit_group {
    struct run_group group;
    int64_t kernels;
    struct rates before, after;
};

struct audit_options {
    bool every_version;           /* else each run's final version */
    struct grouping by;           /* no fields for the model */
    struct thresholds thresholds; /* for those who show its rates */
};

struct audit {
    struct arena arena;
    struct audit_options options;
    VEC(struct audit_entry) entries; /* by agreement, then cause, then order of import */
    VEC(struct audit_cause) causes;  /* by agreement, then the commonest first */
    VEC(struct audit_group) groups;
    struct audit_group total;
    int64_t agreements[AGREEMENT_COUNT];
    int64_t verdicts[VERDICT_COUNT][VERDICT_COUNT]; /* [logged][verdict], of the replayed ones */
};

/* Fills in zeroed `audit`, which points into the runs. A failure is left in the store. */
void audit_compute(struct audit *audit, struct store *store, const struct run_selection *runs,
                   struct audit_options options);
void audit_release(struct audit *audit);

/* Whether it has both speedups, and so is a point of the plot. */
bool audit_entry_is_plotted(const struct audit_entry *entry);

/* The range of both axes, which are logarithmic: powers of two around 1 and all the points. */
struct audit_axis {
    double low, high;
    size_t points;
};

struct audit_axis audit_axis(const struct audit *audit);
/* From 0 at `low` to 1 at `high`. */
double audit_axis_position(struct audit_axis axis, double speedup);
/* For a power of two: "8x", "1/4x". */
struct label audit_axis_label(double tick);

#endif
