#include "core/tally/pairing.h"

#include <ctype.h>

#include "core/base/map.h"
#include "core/model/ending.h"

static const double Z_95 = 1.959964;

static bool passed(const struct run_summary *run)
{
    return run_standing(run) == STANDING_PASSED;
}

/* KernelBench's problems go by their numbers, since some logs give no name. False if the run names
 * none. */
static bool write_key(struct buf *key, const struct run_summary *run)
{
    struct str name = str_of(run->problem);
    buf_clear(key);
    if (run_has_kernelbench_number(run))
        buf_printf(key, "#%lld", (long long)run->problem_number);
    else if (name.len)
        for (size_t i = 0; i < name.len - 3 * (size_t)str_ends_with(name, ".py"); i++)
            buf_putc(key, (char)tolower((unsigned char)name.data[i]));
    if (!key->len)
        return false;
    bool is_backward = str_is(str_of(run->variant), "backward");
    buf_printf(key, "\n%lld\n%d", (long long)run->level, is_backward);
    return true;
}

static bool may_be_equal(const char *a, const char *b)
{
    return !a || !b || str_is(str_of(a), b);
}

static bool has_own_speedup(const struct run_summary *run)
{
    return run->logged.speedup > 0 && !run->baseline;
}

/* A speedup allows for the GPU that it was measured on, but one from a baseline does not. */
static double speed_ratio(const struct run_summary *a, const struct run_summary *b, double *doubt)
{
    const struct logged *x = &a->logged, *y = &b->logged;
    if (has_own_speedup(a) && has_own_speedup(b)) {
        *doubt = x->speedup / fmax(logged_least_speedup(x), 0) * y->speedup /
                     fmax(logged_least_speedup(y), 0) -
                 1;
        return x->speedup / y->speedup;
    }
    *doubt = fmax(x->rounding_us / x->time_us, 0) + fmax(y->rounding_us / y->time_us, 0);
    if (may_be_equal(a->gpu, b->gpu) && may_be_equal(x->timer, y->timer))
        return y->time_us / x->time_us;
    bool have_own_baselines =
        !may_be_equal(a->baseline, b->baseline) || !a->baseline != !b->baseline;
    return have_own_baselines ? x->speedup / y->speedup : NAN;
}

static bool is_better(const struct run_summary *run, const struct run_summary *best)
{
    double doubt;
    if (!best || passed(run) != passed(best))
        return !best || passed(run);
    return speed_ratio(run, best, &doubt) > 1 ||
           (isnan(best->logged.time_us) && run->logged.time_us > 0);
}

static void add_side(struct pairing *pairing, struct map *indexes, const struct run_selection *runs,
                     int side)
{
    struct buf key = {0};
    VEC_EACH (run, runs) {
        if (run_standing(*run) == STANDING_UNJUDGED)
            continue;
        if (!write_key(&key, *run)) {
            pairing->unnamed++;
            continue;
        }
        size_t index = (size_t)map_get(indexes, buf_str(&key));
        if (index >= pairing->pairs.len) {
            index = pairing->pairs.len;
            map_put(indexes, buf_str(&key), (int64_t)index);
            ARENA_PUSH(&pairing->arena, &pairing->pairs, (struct pair){.ratio = NAN});
        }
        struct pair *pair = &pairing->pairs.items[index];
        pair->samples[side]++;
        if (is_better(*run, pair->best[side]))
            pair->best[side] = *run;
    }
    buf_release(&key);
}

static void settle(struct pair *pair, double margin)
{
    const struct run_summary *a = pair->best[SIDE_A], *b = pair->best[SIDE_B];
    double doubt = 0, ratio = a && b && passed(a) && passed(b) ? speed_ratio(a, b, &doubt) : NAN;
    pair->ratio = ratio > 0 && isfinite(ratio) ? ratio : NAN;
    pair->outcome = PAIR_TIE;
    if (!a || !b) {
        pair->outcome = a ? PAIR_ONLY_A : PAIR_ONLY_B;
    } else if (passed(a) != passed(b)) {
        pair->outcome = passed(a) ? PAIR_WIN : PAIR_LOSS;
        pair->ground = BY_PASSING;
    } else if (isnan(pair->ratio)) {
        pair->ground = passed(a) ? BY_LACK_OF_TIMES : BY_BOTH_FAILING;
    } else if (fmax(ratio, 1 / ratio) > 1 + fmax(margin, doubt)) {
        pair->outcome = ratio > 1 ? PAIR_WIN : PAIR_LOSS;
        pair->ground = BY_SPEED;
    } else {
        pair->ground = BY_EQUAL_SPEED;
    }
}

static void count(struct pairing *pairing, const struct pair *pair)
{
    pairing->outcomes[pair->outcome]++;
    if (pair->outcome > PAIR_TIE)
        return;
    pairing->problems++;
    pairing->counts[pair->outcome][pair->ground]++;
    pairing->timed += !isnan(pair->ratio);
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        enum fault fault = pair->best[side]->fault;
        pairing->passed[side] += passed(pair->best[side]);
        pairing->samples[side] += pair->samples[side];
        pairing->excused +=
            pair->ground == BY_PASSING && (fault == FAULT_MACHINE || fault == FAULT_HARNESS);
    }
}

/* Bonett and Price's interval for paired proportions, which holds for small counts too. */
static struct estimate paired_difference(int64_t wins, int64_t losses, int64_t problems)
{
    if (!problems)
        return (struct estimate){NAN, NAN, NAN};
    double n = (double)problems + 2, up = (double)(wins + 1) / n, down = (double)(losses + 1) / n;
    double reach = Z_95 * sqrt((up + down - (up - down) * (up - down)) / n);
    return (struct estimate){(double)(wins - losses) / (double)problems,
                             fmax(up - down - reach, -1), fmin(up - down + reach, 1)};
}

/* Student's 97.5% point. From 4 degrees of freedom on, this series is within 0.3% of it. */
static double student_t(double freedom)
{
    return freedom < 4 ? NAN : Z_95 + (2.37227 + (2.82250 + 2.55585 / freedom) / freedom) / freedom;
}

static struct estimate mean_ratio(const struct pairing *pairing)
{
    double n = (double)pairing->timed, mean = n > 0 ? 0 : NAN, squares = 0;
    VEC_EACH (pair, &pairing->pairs)
        mean += isnan(pair->ratio) ? 0 : log(pair->ratio) / n;
    VEC_EACH (pair, &pairing->pairs)
        squares += isnan(pair->ratio) ? 0 : pow(log(pair->ratio) - mean, 2);
    double reach = student_t(n - 1) * sqrt(squares / (n - 1) / n);
    return (struct estimate){exp(mean), exp(mean - reach), exp(mean + reach)};
}

void pairing_compute(struct pairing *pairing, const struct run_selection sides[2], double margin)
{
    struct map indexes = {0};
    for (int side = SIDE_A; side <= SIDE_B; side++)
        add_side(pairing, &indexes, &sides[side], side);
    map_release(&indexes);
    VEC_EACH (pair, &pairing->pairs) {
        settle(pair, margin);
        count(pairing, pair);
    }
    pairing->lead = paired_difference(pairing->outcomes[PAIR_WIN], pairing->outcomes[PAIR_LOSS],
                                      pairing->problems);
    pairing->pass_lead =
        paired_difference(pairing->counts[PAIR_WIN][BY_PASSING],
                          pairing->counts[PAIR_LOSS][BY_PASSING], pairing->problems);
    pairing->ratio = mean_ratio(pairing);
}

void pairing_release(struct pairing *pairing)
{
    arena_release(&pairing->arena);
    *pairing = (struct pairing){0};
}
