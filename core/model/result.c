#include "core/model/result.h"

const char *const convention_names[CONVENTION_COUNT] = {
    NULL, "kernelbench", "sol-execbench", "flashinfer", "gpumode", "command", "program"};
const char *const score_names[SCORE_COUNT] = {NULL, "geomean", "mean", "last"};
const char *const builder_names[BUILDER_COUNT] = {"none", "auto", "nvrtc", "stock"};
const char *const severity_names[SEVERITY_COUNT] = {"note", "warning", "failure"};
const char *const against_log_names[AGAINST_LOG_COUNT] = {
    NULL, "reproduced", "faster", "slower", "inconclusive", "not comparable"};
static const char *const blame_names[BLAME_COUNT] = {NULL, "harness", "toolchain"};

/* A job's key is a hash of this text, so a new rule must be optional, and the order must stay. */
#define RECORD rules
const struct codec rules_codec = RECORD_CODEC(
    FIELD(name), FIELD(guessed), FIELD(seed), FIELD(trials), FIELD(precision), FIELD(atol),
    FIELD(rtol), FIELD(cast_inputs), FIELD(same_dtype), FIELD(jitter), FIELD(reseed_forward),
    FIELD(clone_inputs), FIELD(candidate_first), FIELD(eval_mode), FIELD(shared_globals),
    FIELD(warmups), FIELD(timed_trials), FIELD(flush), FIELD(clone_when_timed), FIELD(cuda_flags),
    FIELD(overridden), OPTIONAL_FIELD(same_globals), OPTIONAL_FIELD(seeds_all),
    OPTIONAL_FIELD(nan_matches), OPTIONAL_FIELD(exact_integers), OPTIONAL_FIELD(no_tf32),
    OPTIONAL_FIELD(new_weights), OPTIONAL_FIELD(second_call), OPTIONAL_FIELD(broadcasts),
    OPTIONAL_FIELD(timed_with_grad), OPTIONAL_FIELD(passes_untimed));
#undef RECORD

#define RECORD logged
static const struct codec logged_codec =
    RECORD_CODEC(FIELD_AS(verdict, WORD_IN(verdict_names)), FIELD(error), FIELD(time_us),
                 FIELD(rounding_us), FIELD(ref_time_us), FIELD(speedup), FIELD(timer), FIELD(gpu));
#undef RECORD

#define RECORD claim
const struct codec claim_codec =
    RECORD_CODEC(FIELD(address), FIELD_AS(logged, &logged_codec), FIELD(source_notes),
                 OPTIONAL_FIELD_AS(logged_figures, POINTER_TO(&known_figures_codec)));
#undef RECORD

#define RECORD wrong_values
static const struct codec wrong_values_codec =
    RECORD_CODEC(FIELD(elements), FIELD(wrong), FIELD(shape), FIELD(offset), FIELD(index),
                 FIELD_AS(expected, &value_codec), FIELD_AS(actual, &value_codec),
                 FIELD_AS(absolute_error, &value_codec), FIELD_AS(relative_error, &value_codec),
                 OPTIONAL_FIELD_AS(map, POINTER_TO(LIST_OF(&counts_codec))));
#undef RECORD

#define RECORD mismatch
const struct codec mismatch_codec =
    RECORD_CODEC(OPTIONAL_FIELD(output), OPTIONAL_FIELD(expected_form), OPTIONAL_FIELD(actual_form),
                 FIELDS_OF(values, POINTER_TO(&wrong_values_codec)), FIELD(seed), FIELD(inputs));
#undef RECORD

#define RECORD finding
static const struct codec finding_codec =
    RECORD_CODEC(FIELD(check), FIELD_AS(severity, WORD_IN(severity_names)), FIELD(detail),
                 OPTIONAL_FIELD_AS(counterexample, POINTER_TO(&mismatch_codec)));
#undef RECORD

#define RECORD histogram
static const struct codec histogram_codec =
    RECORD_CODEC(FIELD(low_us), FIELD(high_us), FIELD(counts));
#undef RECORD

#define RECORD sample_summary
static const struct codec summary_codec =
    RECORD_CODEC(FIELD(count), FIELD(mean_us), FIELD(median_us), FIELD(spread_us), FIELD(min_us),
                 FIELD(max_us), FIELD_AS(histogram, &histogram_codec), FIELD(mean_low_us),
                 FIELD(mean_high_us), OPTIONAL_FIELD(timer));
#undef RECORD

#define RECORD launch
const struct codec launch_codec = RECORD_CODEC(
    FIELD(name), FIELD(own), FIELD(calls), FIELD(time_us), FIELD(share),
    FIELD_AS(grid, POINTER_TO(&counts_codec)), FIELD_AS(block, POINTER_TO(&counts_codec)),
    FIELD(registers), FIELD(shared_bytes), FIELD(spill_bytes), FIELD(possible_occupancy_pct),
    OPTIONAL_FIELD_AS(counters, POINTER_TO(&counters_codec)));
#undef RECORD

#define RECORD footprint
const struct codec footprint_codec =
    RECORD_CODEC(FIELD(launch_count), FIELD(peak_bytes), FIELD(io_bytes));
#undef RECORD

#define RECORD race
const struct codec race_codec =
    RECORD_CODEC(FIELD(rival), FIELD_AS(rival_verdict, WORD_IN(verdict_names)), FIELD(winner),
                 OPTIONAL_FIELD(reason), FIELD(ratio), FIELD(ratio_low), FIELD(ratio_high),
                 FIELD(time_us), FIELD(rival_time_us), FIELD(timer));
#undef RECORD

#define RECORD case_result
static const struct codec case_codec = RECORD_CODEC(
    FIELD(number), FIELD(name), FIELD_AS(verdict, WORD_IN(verdict_names)), OPTIONAL_FIELD(reason),
    FIELD(time_us), FIELD(ref_time_us), OPTIONAL_FIELD_AS(race, POINTER_TO(&race_codec)));
#undef RECORD

#define RECORD environment
static const struct codec environment_codec =
    RECORD_CODEC(FIELD(driver), FIELD(arch), FIELD(cuda), FIELD(torch), FIELD(python), FIELD(cxx),
                 FIELD(sandbox), FIELD(warpback));
#undef RECORD

#define RECORD limits
const struct codec limits_codec = RECORD_CODEC(FIELD(timeout_s), FIELD(memory_gb));
#undef RECORD

/* clang-format off */
#define RECORD replay_result
const struct codec result_codec = RECORD_CODEC(
    FIELD_NAMED("address", claim.address, &string_codec),
    FIELD_AS(verdict, WORD_IN(verdict_names)), FIELD_AS(cause, WORD_IN(cause_names)), FIELD(reason),
    FIELD_NAMED("logged_verdict", claim.logged.verdict, WORD_IN(verdict_names)),
    FIELD_AS(strict_verdict, WORD_IN(verdict_names)), FIELD_AS(findings, LIST_OF(&finding_codec)),
    FIELD_AS(builder, WORD_IN(builder_names)), FIELD(cached), FIELD(build_s), FIELD(time_us),
    FIELD(ref_time_us), FIELD(speedup), FIELD(timer),
    FIELD(believable_time_us), FIELD(believable_ref_time_us), FIELD(believable_speedup),
    FIELD_AS(convention, WORD_IN(convention_names)), FIELD_AS(cases, LIST_OF(&case_codec)),
    OPTIONAL_FIELD_AS(score, WORD_IN(score_names)), OPTIONAL_FIELD(examined_case),
    OPTIONAL_FIELD(by_median),
    FIELD_NAMED("profile", rules.name, &string_codec), FIELD(gpu),
    FIELD_AS(against_log, WORD_IN(against_log_names)),
    FIELD(against_log_reason), FIELD_AS(blame, WORD_IN(blame_names)), FIELD(fallback_reason),
    FIELD(inputs_drawn_on), FIELD(replayed_at), FIELD(job_key), FIELD_AS(rules, &rules_codec),
    OPTIONAL_FIELD_AS(environment, POINTER_TO(&environment_codec)), OPTIONAL_FIELD(trials_passed),
    OPTIONAL_FIELD_AS(mismatch, POINTER_TO(&mismatch_codec)), OPTIONAL_FIELD(inputs),
    OPTIONAL_FIELD_AS(samples, POINTER_TO(&summary_codec)), FIELD(ref_time_shared),
    OPTIONAL_FIELD_AS(precise, POINTER_TO(&summary_codec)),
    OPTIONAL_FIELD_AS(launches, POINTER_TO(LIST_OF(&launch_codec))), FIELD(cupti_us),
    FIELDS_OF(footprint, &footprint_codec),
    FIELD_NAMED("ref_launch_count", ref_footprint.launch_count, &count_codec),
    FIELD_NAMED("ref_peak_bytes", ref_footprint.peak_bytes, &count_codec),
    OPTIONAL_FIELD_AS(counters, POINTER_TO(&counters_codec)),
    OPTIONAL_FIELD_AS(ref_counters, POINTER_TO(&counters_codec)), OPTIONAL_FIELD(counters_note),
    OPTIONAL_FIELD(copy_gbs), OPTIONAL_FIELD_AS(machine_code, POINTER_TO(&machine_code_codec)),
    OPTIONAL_FIELD_AS(race, POINTER_TO(&race_codec)), FIELD(output), OPTIONAL_FIELD(cancelled),
    FIELDS_OF(claim, &claim_codec), FIELD(wall_s), OPTIONAL_FIELD(device),
    FIELD_AS(limits, &limits_codec), FIELD(problem), FIELD(same_work_as));
#undef RECORD
/* clang-format on */

struct replay_result *result_new(void)
{
    struct arena *arena = xcalloc(1, sizeof *arena);
    struct replay_result *result = codec_new(&result_codec, arena);
    result->arena = arena;
    return result;
}

struct replay_result *result_parse(struct str json)
{
    struct replay_result *result = result_new();
    if (!codec_parse(&result_codec, json, result->arena, result) || !result->verdict) {
        result_free(result);
        return NULL;
    }
    if (!result->cause)
        result->cause = cause_of_old_result(result);
    return result;
}

void result_free(struct replay_result *result)
{
    if (!result)
        return;
    struct arena *arena = result->arena;
    arena_release(arena);
    free(arena);
}

void result_fail(struct replay_result *result, enum cause cause, const char *reason)
{
    result->verdict = causes[cause].verdict;
    result->cause = cause;
    result->reason = arena_strdup(result->arena, reason);
}

enum verdict verdict_that_counts(enum verdict verdict, enum verdict strict)
{
    return verdict == VERDICT_CORRECT && verdict_is_failure(strict) ? strict : verdict;
}

bool result_fails_only_strictly(const struct replay_result *result)
{
    return verdict_that_counts(result->verdict, result->strict_verdict) != result->verdict;
}

bool race_was_run(const struct replay_result *result)
{
    return result->race && isfinite(result->race->ratio) && !result->cancelled;
}

bool asked_for_counters(const struct replay_result *result)
{
    return result && (result->counters || result->counters_note);
}

bool found_machine_code(const struct replay_result *result)
{
    return result && result->machine_code && result->machine_code->kernels.len;
}

double speedup_that_counts(const struct replay_result *result)
{
    return isnan(result->believable_speedup) ? result->speedup : result->believable_speedup;
}

const struct finding *result_finding(const struct replay_result *result, const char *check,
                                     enum severity severity)
{
    VEC_EACH (finding, &result->findings)
        if (finding->severity >= severity && finding->check &&
            (!check || str_is(str_of(finding->check), check)))
            return finding;
    return NULL;
}

enum cause mismatch_cause(const struct mismatch *mismatch)
{
    if (!mismatch->values)
        return CAUSE_WRONG_FORM;
    return isfinite(mismatch->values->actual) ? CAUSE_WRONG_VALUES : CAUSE_NOT_FINITE;
}
