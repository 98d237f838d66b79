/* Columns of derivatives that have changed places can be so alike that each looks right alone. The
 * search exchanges two at a time while that brings the pairs' trapezoid sums nearer to their rises.
 */
#include "train/agreement.h"

#include "train/derivatives.h"

enum { MOST_INPUTS = 64, MOST_PAIRS = 300, LEAST_PAIRS = 24 };

/* Another order must leave at most this part of the rises, and of what the given order leaves.
 * Among few pairs, each exchange gains by chance up to the second, times log(inputs) / pairs. */
static const double MOST_LEFT = 0.5, CHANCE_GAIN = 8;

typedef struct search {
    int64_t inputs, count;
    double *terms; /* for each pair, inputs x inputs: a step times the mean slope in a column */
    double *residuals;
    int64_t order[MOST_INPUTS]; /* the column that each input is tried with */
} search;

/* Each pair is scaled to a size of 1. Returns that of its rise. One with an unknown slope is left
 * out. */
static double add_pair(const bf_fit *fit, bf_row_pair pair, int64_t target, search *s)
{
    const bf_samples *samples = &fit->samples;
    double *terms = s->terms + s->count * s->inputs * s->inputs, sum = 0, size = 0;
    double rise = *bf_cell(samples, pair.to, s->inputs + target) -
                  *bf_cell(samples, pair.from, s->inputs + target);
    for (int64_t at = 0; at < s->inputs * s->inputs; at++) {
        int64_t j = at / s->inputs, column = at % s->inputs;
        double step = *bf_cell(samples, pair.to, j) - *bf_cell(samples, pair.from, j);
        terms[at] = 0;
        for (int end = 0; end < 2 && step != 0; end++) {
            int64_t row = end ? pair.to : pair.from;
            terms[at] += step / 2 * bf_slopes(samples, row, target)[column] *
                         bf_unit_at(fit, row, j) / bf_unit_at(fit, row, column);
        }
        sum += j == column ? terms[at] : 0;
        size += j == column ? fabs(terms[at]) : 0;
    }
    size += fabs(rise);
    if (!(size > 0))
        return 0;
    for (int64_t at = 0; at < s->inputs * s->inputs; at++)
        terms[at] /= size;
    s->residuals[s->count++] = (rise - sum) / size;
    return fabs(rise) / size;
}

static double residual_after(const search *s, int64_t pair, int64_t a, int64_t b)
{
    const double *one = s->terms + (pair * s->inputs + a) * s->inputs,
                 *other = s->terms + (pair * s->inputs + b) * s->inputs;
    return s->residuals[pair] + one[s->order[a]] - one[s->order[b]] + other[s->order[b]] -
           other[s->order[a]];
}

static double sum_after(const search *s, int64_t a, int64_t b)
{
    double sum = 0;
    for (int64_t pair = 0; pair < s->count; pair++)
        sum += fabs(residual_after(s, pair, a, b));
    return sum;
}

/* Makes the best exchange, and returns one of its inputs; -1 if none gains. */
static int64_t exchange(search *s)
{
    int64_t best[2] = {-1, -1};
    double least = 0.99 * sum_after(s, 0, 0);
    for (int64_t a = 0; a < s->inputs; a++)
        for (int64_t b = 0; b < a; b++) {
            double sum = sum_after(s, a, b);
            if (sum < least) {
                least = sum;
                best[0] = b;
                best[1] = a;
            }
        }
    for (int64_t pair = 0; best[0] >= 0 && pair < s->count; pair++)
        s->residuals[pair] = residual_after(s, pair, best[0], best[1]);
    if (best[0] >= 0) {
        int64_t column = s->order[best[0]];
        s->order[best[0]] = s->order[best[1]];
        s->order[best[1]] = column;
    }
    return best[0];
}

bool bf_check_order(const bf_fit *fit, const bf_row_pair *pairs, int64_t count, int64_t target)
{
    int64_t inputs = fit->samples.inputs, used = bf_min(count, MOST_PAIRS);
    if (inputs > MOST_INPUTS)
        return true;
    bf_local_pool pool = {.error = fit->job->error};
    search s = {inputs, .terms = bf_doubles(&pool, used * inputs * inputs),
                .residuals = bf_doubles(&pool, used)};
    if (!s.terms || !s.residuals)
        return false;
    double rises = 0;
    for (int64_t p = 0; p < used; p++)
        rises += add_pair(fit, pairs[p * count / used], target, &s);
    if (s.count < LEAST_PAIRS)
        return true;
    for (int64_t j = 0; j < inputs; j++)
        s.order[j] = j;
    double given = sum_after(&s, 0, 0);
    int64_t first = exchange(&s);
    int64_t exchanges = 1;
    while (first >= 0 && exchanges < inputs && exchange(&s) >= 0)
        exchanges++;
    double part =
        MOST_LEFT * exp(-CHANCE_GAIN * (double)exchanges * log((double)inputs) / (double)s.count);
    if (first < 0 || s.order[first] == first ||
        !(sum_after(&s, 0, 0) < fmin(part * given, MOST_LEFT * rises)))
        return true;
    return bf_refuse_derivative(fit, target * inputs + s.order[first], false,
                                bf_print(&pool, "they fit far better as d%s/d%s",
                                         fit->model->link.targets[target].name,
                                         fit->model->columns.each[first].name));
}
