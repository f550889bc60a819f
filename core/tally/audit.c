#include "core/tally/audit.h"

#include <stdio.h>
#include <string.h>

#include "core/model/faults.h"
#include "core/query/describe_replay.h"
#include "core/store/replays.h"
#include "core/store/sql.h"

/* Reruns on other machines differ by tens of percent, so only a larger gap is a dispute. */
#define OVERSTATED_BELOW (2.0 / 3)

const char *const agreement_names[AGREEMENT_COUNT] = {
    "refuted",   "overstated", "cleared",  "excused",      "confirmed",
    "fails_too", "unclaimed",  "unjudged", "not_replayed",
};

const char *const agreement_meanings[AGREEMENT_COUNT] = {
    [AGREEMENT_REFUTED] = "passed in the log, fails here",
    [AGREEMENT_OVERSTATED] = "passes, with under 2/3 of the logged speedup",
    [AGREEMENT_CLEARED] = "failed in the log, passes here",
    [AGREEMENT_EXCUSED] = "fails here, but the harness or the toolchain is to blame",
    [AGREEMENT_CONFIRMED] = "passes in both",
    [AGREEMENT_FAILS_TOO] = "fails in both",
    [AGREEMENT_UNCLAIMED] = "the log did not judge it",
    [AGREEMENT_UNJUDGED] = "could not be judged here",
    [AGREEMENT_NOT_REPLAYED] = "not replayed yet",
};

enum entry_column {
    NUMBER,
    LOGGED_VERDICT,
    LOGGED_ERROR,
    LOGGED_US,
    LOGGED_SPEEDUP,
    LOGGED_ROUNDING_US,
    LOGGED_REF_US,
    VERDICT,
    STRICT_VERDICT,
    TIME_US,
    SPEEDUP,
    PROFILE,
    GPU,
    RESULT
};

/* Parsing results is most of the time: a plain pass's is not read, nor the bulk of any other. */
static const char entries_sql[] =
    "SELECT number, kernels.verdict, error, kernels.time_us, kernels.speedup, rounding_us,"
    " kernels.ref_time_us, r.verdict,"
    " r.strict_verdict, r.time_us, r.speedup, r.profile, r.gpu,"
    " CASE WHEN (r.verdict != 'correct' OR r.strict_verdict NOT NULL) AND json_valid(r.result)"
    " THEN json_remove(r.result, '$.rules', '$.environment', '$.logged', '$.output', '$.samples',"
    "  '$.precise', '$.launches', '$.mismatch.map') END"
    " FROM kernels LEFT JOIN replays AS r ON r.id = " COUNTED_REPLAY
    " WHERE kernels.run = ? AND number BETWEEN ? AND ? ORDER BY number";

static const char *word_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static bool is_judgement(enum verdict verdict)
{
    return verdict == VERDICT_CORRECT || verdict_is_failure(verdict);
}

/* A kernel that the toolchain fails is not known to be right, so a logged failure stands. */
static bool is_excused(const struct audit_entry *entry, const struct replay_result *result)
{
    return result && result->blame && !result_finding(result, NULL, SEVERITY_FAILURE) &&
           (result->blame == BLAME_HARNESS || entry->logged == VERDICT_CORRECT);
}

static enum agreement agreement_of(const struct audit_entry *entry,
                                   const struct replay_result *result)
{
    if (entry->verdict == VERDICT_UNKNOWN)
        return AGREEMENT_NOT_REPLAYED;
    if (!is_judgement(entry->verdict))
        return AGREEMENT_UNJUDGED;
    if (is_excused(entry, result))
        return AGREEMENT_EXCUSED;
    if (!is_judgement(entry->logged))
        return AGREEMENT_UNCLAIMED;
    if (entry->verdict != VERDICT_CORRECT)
        return entry->logged == VERDICT_CORRECT ? AGREEMENT_REFUTED : AGREEMENT_FAILS_TOO;
    if (entry->logged != VERDICT_CORRECT)
        return AGREEMENT_CLEARED;
    return entry->speedup < OVERSTATED_BELOW * entry->least_speedup ? AGREEMENT_OVERSTATED
                                                                    : AGREEMENT_CONFIRMED;
}

static void explain_result(struct arena *arena, struct audit_entry *entry,
                           const struct replay_result *result)
{
    struct explanation why =
        result ? explain_failure(result) : (struct explanation){"unknown", NULL};
    bool is_strict = entry->verdict != entry->replayed ||
                     (result && result->blame && result_finding(result, NULL, SEVERITY_FAILURE));
    entry->cause = arena_printf(arena, "%s%s", is_strict ? "strict: " : "", why.label);
    entry->detail = arena_strdup(arena, why.detail);
}

static void explain_pass(struct arena *arena, struct audit_entry *entry,
                         const struct replay_result *result)
{
    struct explanation why = explain_warning(result);
    if (!why.label)
        return;
    entry->cause = arena_printf(arena, "warning: %s", why.label);
    entry->detail = arena_strdup(arena, why.detail);
}

static void explain_speedup(struct arena *arena, struct audit_entry *entry, bool is_corrected)
{
    const char *logged_gpu = entry->run->gpu;
    entry->cause = is_corrected  ? "its time is not to be believed"
                   : !entry->gpu ? "timed on the CPU"
                   : !logged_gpu ? "less speedup; the log names no GPU"
                   : str_contains(str_of(entry->gpu), logged_gpu) ? "less speedup on the same GPU"
                                                                  : "less speedup on another GPU";
    entry->detail =
        arena_printf(arena, "%s here, %s in the log", format_speedup(entry->speedup).text,
                     format_speedup(entry->logged_speedup).text);
}

static void explain_logged_failure(struct arena *arena, struct audit_entry *entry, struct str error)
{
    const char *cause = diagnose(error, entry->logged).cause;
    entry->cause = arena_printf(arena, "logged: %s", cause ? cause : "failure");
    entry->detail = arena_copy(arena, error).data;
}

static struct audit_entry read_entry(struct arena *arena, const struct run_summary *run,
                                     sqlite3_stmt *row)
{
    struct audit_entry entry = {
        .run = run,
        .kernel = sql_count(row, NUMBER),
        .logged = verdict_from_name(word_at(row, LOGGED_VERDICT)),
        .replayed = verdict_from_name(word_at(row, VERDICT)),
        .strict = verdict_from_name(word_at(row, STRICT_VERDICT)),
        .logged_us = sql_number(row, LOGGED_US),
        .logged_speedup = sql_number(row, LOGGED_SPEEDUP),
        .time_us = sql_number(row, TIME_US),
        .speedup = sql_number(row, SPEEDUP),
        .profile = arena_strdup(arena, word_at(row, PROFILE)),
        .gpu = arena_strdup(arena, word_at(row, GPU)),
    };
    entry.least_speedup =
        logged_least_speedup(&(struct logged){.time_us = entry.logged_us,
                                              .rounding_us = sql_number(row, LOGGED_ROUNDING_US),
                                              .ref_time_us = sql_number(row, LOGGED_REF_US),
                                              .speedup = entry.logged_speedup});
    struct replay_result *result =
        sql_bytes(row, RESULT).data ? result_parse(sql_bytes(row, RESULT)) : NULL;
    bool is_corrected = result && !isnan(result->believable_time_us);
    if (is_corrected) {
        entry.time_us = result->believable_time_us;
        entry.speedup = result->believable_speedup;
    }
    entry.address = arena_printf(arena, "%s:k%lld", run->id, (long long)entry.kernel);
    entry.verdict = verdict_that_counts(entry.replayed, entry.strict);
    entry.agreement = agreement_of(&entry, result);
    if (entry.agreement == AGREEMENT_OVERSTATED)
        explain_speedup(arena, &entry, is_corrected);
    else if (entry.agreement == AGREEMENT_CLEARED)
        explain_logged_failure(arena, &entry, sql_bytes(row, LOGGED_ERROR));
    else if (entry.verdict != VERDICT_CORRECT && entry.verdict != VERDICT_UNKNOWN)
        explain_result(arena, &entry, result);
    else if (result)
        explain_pass(arena, &entry, result);
    result_free(result);
    return entry;
}

/* As run_final_kernel, without loading the run. */
static int64_t final_version(struct store *store, const struct run_summary *run)
{
    if (run->final_kernel != UNKNOWN || !run->kernels)
        return run->final_kernel;
    static const char sql[] =
        "SELECT 1 FROM metrics WHERE run = ? AND section = 'agent' AND name = 'main_file'";
    bool has_only_gaps = sql_single(store, sql_prepare(store, sql, "i", run->key)) != UNKNOWN;
    return has_only_gaps ? UNKNOWN : run->kernels;
}

static void add_run(struct audit *audit, struct store *store, const struct run_summary *run)
{
    bool all = audit->options.every_version;
    int64_t final = final_version(store, run);
    sqlite3_stmt *row = sql_prepare(store, entries_sql, "iii", run->key, all ? 1 : final,
                                    all ? run->kernels : final);
    while (sql_step(store, row)) {
        struct audit_entry entry = read_entry(&audit->arena, run, row);
        audit->agreements[entry.agreement]++;
        if (entry.agreement != AGREEMENT_NOT_REPLAYED)
            audit->verdicts[entry.logged][entry.verdict]++;
        VEC_PUSH(&audit->entries, entry);
    }
}

/* An excused kernel counts as a pass if it was timed. Otherwise it takes no pass from the log. */
static enum verdict rated_verdict(const struct audit_entry *entry)
{
    if (entry->agreement != AGREEMENT_EXCUSED)
        return entry->verdict;
    if (isfinite(entry->time_us))
        return VERDICT_CORRECT;
    return entry->logged == VERDICT_CORRECT ? VERDICT_UNKNOWN : entry->verdict;
}

typedef VEC(const struct audit_entry *) entry_list;

/* The entries must be in order of their runs' keys. */
static entry_list entries_of(const struct audit *audit, const struct run_selection *runs)
{
    entry_list found = {0};
    const struct audit_entry *entries = audit->entries.items;
    VEC_EACH (run, runs) {
        size_t at = 0;
        for (size_t end = audit->entries.len; at < end;) {
            size_t middle = (at + end) / 2;
            if (entries[middle].run->key < (*run)->key)
                at = middle + 1;
            else
                end = middle;
        }
        for (; at < audit->entries.len && entries[at].run->key == (*run)->key; at++)
            VEC_PUSH(&found, &entries[at]);
    }
    return found;
}

static struct audit_group group_of(struct audit *audit, struct run_group runs)
{
    entry_list entries = entries_of(audit, &runs.runs);
    struct audit_group group = {runs, .kernels = (int64_t)entries.len};
    bool has_claims = false;
    VEC_EACH (entry, &entries)
        has_claims |= is_judgement((*entry)->logged) && is_judgement(rated_verdict(*entry));
    VEC_EACH (each, &entries) {
        const struct audit_entry *entry = *each;
        if (!is_judgement(rated_verdict(entry)) || has_claims != is_judgement(entry->logged))
            continue;
        if (has_claims)
            rates_add(&group.before, &audit->arena, entry->logged == VERDICT_CORRECT,
                      entry->logged_speedup);
        rates_add(&group.after, &audit->arena, rated_verdict(entry) == VERDICT_CORRECT,
                  entry->speedup);
    }
    rates_finish(&group.before);
    rates_finish(&group.after);
    VEC_RELEASE(&entries);
    return group;
}

static void add_groups(struct audit *audit, const struct run_selection *runs)
{
    struct run_groups groups = group_runs(runs, &audit->options.by, &audit->arena);
    VEC_EACH (each, &groups) {
        struct audit_group group = group_of(audit, *each);
        if (group.kernels)
            VEC_PUSH(&audit->groups, group);
    }
    audit->total = group_of(audit, (struct run_group){.runs = *runs});
}

static int by_run(const void *left, const void *right)
{
    const struct audit_entry *a = left, *b = right;
    if (a->run->key != b->run->key)
        return a->run->key < b->run->key ? -1 : 1;
    return (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

static int compare_causes(const struct audit_entry *a, const struct audit_entry *b)
{
    if (a->agreement != b->agreement)
        return (int)a->agreement - (int)b->agreement;
    return strcmp(a->cause ? a->cause : "", b->cause ? b->cause : "");
}

static int by_cause(const void *left, const void *right)
{
    int order = compare_causes(left, right);
    return order ? order : by_run(left, right);
}

static int by_frequency(const void *left, const void *right)
{
    const struct audit_cause *a = left, *b = right;
    if (a->agreement != b->agreement)
        return (int)a->agreement - (int)b->agreement;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->cause, b->cause);
}

static void add_causes(struct audit *audit)
{
    struct audit_entry *entries = audit->entries.items;
    if (entries)
        qsort(entries, audit->entries.len, sizeof *entries, by_cause);
    for (size_t first = 0, end = 0; entries && first < audit->entries.len; first = end) {
        while (end < audit->entries.len && compare_causes(&entries[first], &entries[end]) == 0)
            end++;
        if (entries[first].cause)
            VEC_PUSH(&audit->causes,
                     (struct audit_cause){entries[first].agreement, entries[first].cause, first,
                                          end - first});
    }
    if (audit->causes.items)
        qsort(audit->causes.items, audit->causes.len, sizeof *audit->causes.items, by_frequency);
}

void audit_compute(struct audit *audit, struct store *store, const struct run_selection *runs,
                   struct audit_options options)
{
    audit->options = options;
    if (!options.by.len)
        audit->options.by = grouping_of("model");
    VEC_EACH (run, runs)
        add_run(audit, store, *run);
    if (audit->entries.len)
        qsort(audit->entries.items, audit->entries.len, sizeof *audit->entries.items, by_run);
    add_groups(audit, runs);
    add_causes(audit);
}

void audit_release(struct audit *audit)
{
    VEC_RELEASE(&audit->entries);
    VEC_RELEASE(&audit->causes);
    VEC_RELEASE(&audit->groups);
    arena_release(&audit->arena);
    *audit = (struct audit){0};
}

bool audit_entry_is_plotted(const struct audit_entry *entry)
{
    return entry->logged_speedup > 0 && entry->speedup > 0 &&
           isfinite(entry->logged_speedup * entry->speedup);
}

struct audit_axis audit_axis(const struct audit *audit)
{
    struct audit_axis axis = {.low = 0.5, .high = 2};
    VEC_EACH (entry, &audit->entries) {
        if (!audit_entry_is_plotted(entry))
            continue;
        axis.low = fmin(axis.low, fmin(entry->logged_speedup, entry->speedup));
        axis.high = fmax(axis.high, fmax(entry->logged_speedup, entry->speedup));
        axis.points++;
    }
    /* An absurd claim sits at the edge, and leaves room for the rest. */
    axis.low = exp2(fmax(floor(log2(axis.low)), -16));
    axis.high = exp2(fmin(ceil(log2(axis.high)), 16));
    return axis;
}

double audit_axis_position(struct audit_axis axis, double speedup)
{
    return fmin(fmax(log(speedup / axis.low) / log(axis.high / axis.low), 0), 1);
}

struct label audit_axis_label(double tick)
{
    struct label label;
    snprintf(label.text, sizeof label.text, tick < 1 ? "1/%.0fx" : "%.0fx", fmax(tick, 1 / tick));
    return label;
}
