/* A task's score: one time, or one race, from those of its cases. */
#include "gpu/check/evaluation.h"

/* A case without a time makes the score NAN, unless only the last one counts. */
struct scoring {
    enum score score;
    double sum, log_sum, last, count;
};

static void add_time(struct scoring *scoring, double time_us)
{
    scoring->sum += time_us;
    scoring->log_sum += log(time_us);
    scoring->last = time_us;
    scoring->count++;
}

static double score_of(const struct scoring *scoring)
{
    if (!scoring->count)
        return NAN;
    if (scoring->count == 1 || scoring->score == SCORE_LAST)
        return scoring->last;
    return scoring->score == SCORE_MEAN ? scoring->sum / scoring->count
                                        : exp(scoring->log_sum / scoring->count);
}

static bool is_timed(const struct evaluation *evaluation, const struct case_result *row)
{
    return evaluation->task.cases.items[row->number - 1].is_timed;
}

/* How far the logarithm of the score moves with that of one case's time. */
static double weight_of(const struct scoring *scoring, double time_us, bool is_last)
{
    return scoring->score == SCORE_LAST   ? is_last
           : scoring->score == SCORE_MEAN ? time_us / scoring->sum
                                          : 1 / scoring->count;
}

/* The cases' errors are taken to go the same way, so the interval is no narrower than theirs. */
static void score_race(struct evaluation *evaluation, const struct scoring *own,
                       const struct scoring *rival)
{
    double middle = 0, low = 0, high = 0, seen = 0;
    struct race *race = race_new(evaluation);
    VEC_EACH (row, &evaluation->result->cases) {
        if (!row->race)
            continue;
        double weight = weight_of(own, row->race->time_us, ++seen == own->count);
        middle += weight * log(row->race->ratio);
        low += weight * log(row->race->ratio_low);
        high += weight * log(row->race->ratio_high);
        race->timer = row->race->timer;
    }
    race->time_us = score_of(own);
    race->rival_time_us = score_of(rival);
    double ratio = own->score == SCORE_MEAN ? race->time_us / race->rival_time_us : exp(middle);
    race_decide(race, evaluation->result->claim.address, ratio,
                (struct interval){ratio * exp(low - middle), ratio * exp(high - middle)});
}

void score_cases(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    struct scoring own = {.score = evaluation->task.score}, reference = own, rival = own;
    VEC_EACH (row, &result->cases) {
        if (!is_timed(evaluation, row))
            continue;
        add_time(&own, row->race ? row->race->time_us : row->time_us);
        add_time(&reference, row->ref_time_us);
        add_time(&rival, row->race ? row->race->rival_time_us : NAN);
    }
    bool is_one_of_several = evaluation->task.cases.len > 1;
    result->score = own.count > 1 ? own.score : SCORE_NONE;
    if (is_one_of_several)
        result->examined_case = (int64_t)evaluation->case_index + 1;
    if (is_one_of_several && result->verdict != VERDICT_CORRECT) {
        result->time_us = result->ref_time_us = result->speedup = NAN;
        result->samples = NULL;
    } else if (!evaluation->job->rival) {
        result->time_us = score_of(&own);
        result->ref_time_us = score_of(&reference);
        result->speedup = result->ref_time_us / result->time_us;
    } else if (!result->race && isfinite(rival.sum) && rival.count) {
        score_race(evaluation, &own, &rival);
    } else if (!result->race && result->verdict == VERDICT_CORRECT) {
        struct race *race = race_new(evaluation);
        race->rival_verdict = VERDICT_NOT_RUN;
        race->reason = "the task gives no time to compare";
    }
}
