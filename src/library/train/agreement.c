/* Between two near rows, a target rises by about the sum over the inputs of the step times the mean
 * of the slopes at its ends. A robust regression of the rises on those terms gives each column of
 * derivatives a factor, which is 1 if it is right, -1 for a wrong sign, and near 0 if it belongs to
 * another input. Where a slope is not known, the step itself is the term. */
#include "train/agreement.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "train/derivatives.h"
#include "train/neighbours.h"

enum {
    MOST_ROWS = 1024,
    NEIGHBOURS = 3,
    SEARCH_WORK = 400000000,
    REWEIGHTINGS = 4,
    LEAST_FREEDOM = 4
};

/* A column's roughness is the size of its terms' changes from end to end, over that of the terms.
 * If it is right, its factor and the inverse are at least LEAST_FACTOR - ROUGH_TOLERANCE roughness.
 */
static const double LEAST_FACTOR = 0.9, ROUGH_TOLERANCE = 0.85;
/* Above this, the rows lie too far apart to tell. */
static const double MOST_ROUGHNESS = 1.2;

/* An unknown slope's effect leaks into the other terms, by up to this times what is left of it. */
static const double BLANK_BIAS = 2;

typedef struct regression {
    const bf_fit *fit;
    const bf_row_pair *pairs;
    int64_t count, rows; /* of pairs, and of the rows that they start from */
    int64_t factors;     /* one for each input, or one for all */
    int64_t side;        /* of a line: the factors' terms, the steps, and then the rise */
    double *lines, *changes, *sorted, *sizes, *gram, *solution, *variances;
} regression;

static regression find_pairs(const bf_fit *fit, bf_pool *pool)
{
    const bf_samples *samples = &fit->samples;
    int64_t rows = bf_clamp(SEARCH_WORK / (samples->rows * samples->inputs), 64, MOST_ROWS);
    uint32_t *sloped = bf_allocate(pool, samples->rows, sizeof *sloped);
    bf_row_pair *pairs = bf_allocate(pool, rows * NEIGHBOURS, sizeof *pairs);
    bf_rows all = {samples, .index = sloped};
    for (int64_t i = 0; pairs && i < samples->rows; i++) {
        bool any = false;
        for (int64_t j = 0; j < samples->outputs * samples->inputs; j++)
            any |= !isnan(bf_slopes(samples, i, 0)[j]);
        sloped[all.count] = (uint32_t)i;
        all.count += any;
    }
    regression r = {fit, pairs, .rows = bf_min(rows, all.count)};
    for (int64_t i = 0; i < r.rows; i++) {
        int64_t from = sloped[i * all.count / r.rows];
        bf_neighbours near = bf_find_neighbours(&all, bf_cell(samples, from, 0), NEIGHBOURS);
        for (int n = 0; n < near.count; n++)
            pairs[r.count++] = (bf_row_pair){from, sloped[near.places[n]]};
    }
    return r;
}

static void write_line(const regression *r, int64_t target, int64_t p)
{
    const bf_samples *samples = &r->fit->samples;
    int64_t from = r->pairs[p].from, to = r->pairs[p].to, inputs = samples->inputs;
    double *line = r->lines + p * r->side, *changes = r->changes + p * r->factors;
    bf_zero(line, r->side);
    bf_zero(changes, r->factors);
    for (int64_t j = 0; j < inputs; j++) {
        double step = *bf_cell(samples, to, j) - *bf_cell(samples, from, j);
        double first = step * bf_slopes(samples, from, target)[j],
               last = step * bf_slopes(samples, to, target)[j];
        if (isnan(first + last)) {
            line[r->factors + j] = step;
        } else {
            line[j % r->factors] += (first + last) / 2;
            changes[j % r->factors] += last - first;
        }
    }
    line[r->side - 1] =
        *bf_cell(samples, to, inputs + target) - *bf_cell(samples, from, inputs + target);
}

/* Divides each line whose size is well above the usual one by that ratio. */
static void damp_large_lines(const regression *r)
{
    bf_copy(r->sorted, r->sizes, r->count);
    bf_sort(r->sorted, r->count);
    double usual =
        fmax(4 * r->sorted[r->count / 2], r->sorted[r->count - 1 - r->count / 50] / 1000);
    for (int64_t p = 0; p < r->count && usual > 0; p++) {
        double factor = 1 / fmax(1, r->sizes[p] / usual);
        for (int64_t t = 0; t < r->side; t++)
            r->lines[p * r->side + t] *= factor;
        for (int64_t t = 0; t < r->factors; t++)
            r->changes[p * r->factors + t] *= factor;
    }
}

/* Sets the solution, its variances and the sizes of the residuals. Returns the degrees of freedom,
 * which count rows, since pairs that share one are not independent. */
static int64_t solve(const regression *r)
{
    int64_t terms = r->side - 1, freedom = r->rows;
    bf_zero(r->gram, r->side * r->side);
    bf_add_column_gram(terms, r->count, (bf_operand){r->lines, r->side}, r->gram);
    for (int64_t t = 0; t < terms; t++) {
        double *diagonal = r->gram + t * (terms + 1);
        freedom -= *diagonal > 0;
        *diagonal = *diagonal > 0 ? *diagonal * (1 + 1e-10) : 1;
    }
    if (freedom < LEAST_FREEDOM || !bf_cholesky(terms, r->gram))
        return 0;
    for (int64_t p = 0; p < r->count; p++)
        r->sizes[p] = r->lines[p * r->side + terms];
    bf_product(1, terms, r->count, (bf_operand){r->sizes, 0}, (bf_operand){r->lines, r->side},
               r->solution, 0);
    bf_cholesky_solve(terms, r->gram, r->solution);
    for (int64_t p = 0; p < r->count; p++)
        r->sizes[p] = fabs(r->sizes[p] - bf_dot(r->lines + p * r->side, r->solution, terms));
    bf_cholesky_inverse_diagonal(terms, r->gram, r->variances);
    for (int64_t t = 0; t < terms; t++)
        r->variances[t] *= bf_dot(r->sizes, r->sizes, r->count) / (double)freedom;
    return freedom;
}

/* How far a factor lies outside what the roughness allows, over what chance could do. */
static double misfit(const regression *r, int64_t t, int64_t freedom)
{
    double terms = 0, fourths = 0, pulls = 0, changes = 0, unexplained = 0;
    for (int64_t p = 0; p < r->count; p++) {
        const double *line = r->lines + p * r->side, *steps = line + r->factors;
        terms += pow(line[t], 2);
        fourths += pow(line[t], 4);
        pulls += pow(line[t] * r->sizes[p], 2);
        changes += pow(r->changes[p * r->factors + t], 2);
        unexplained += bf_dot(steps, steps, r->fit->samples.inputs) > 0 ? pow(r->sizes[p], 2) : 0;
    }
    double roughness = sqrt(changes / terms), least = LEAST_FACTOR - ROUGH_TOLERANCE * roughness;
    if (!(roughness < MOST_ROUGHNESS))
        return 0;
    double beyond = fmax(r->solution[t] - 1 / fmax(least, 0.02), least - r->solution[t]) -
                    BLANK_BIAS * sqrt(unexplained / terms);
    double evidence = fmin((double)freedom, terms * terms / fourths); /* a few pairs may hold all */
    /* The second allows for residuals that grow with the term (White 1980). */
    double variance = fmax(r->variances[t], pulls / (terms * terms));
    return beyond / sqrt(variance + 1e-12) / (4 + 20 / evidence);
}

/* False if there are too few rows for so many factors. */
static bool test_target(regression *r, int64_t target, int64_t factors)
{
    r->factors = factors;
    r->side = factors + r->fit->samples.inputs + 1;
    for (int64_t p = 0; p < r->count; p++) {
        write_line(r, target, p);
        const double *line = r->lines + p * r->side;
        r->sizes[p] = sqrt(bf_dot(line, line, factors)) + fabs(line[r->side - 1]);
    }
    int64_t freedom = LEAST_FREEDOM, worst = 0;
    for (int round = 0; round < REWEIGHTINGS && freedom > 0; round++) {
        damp_large_lines(r);
        freedom = solve(r);
    }
    for (int64_t t = 1; t < factors && freedom > 0; t++)
        worst = misfit(r, t, freedom) > misfit(r, worst, freedom) ? t : worst;
    int64_t inputs = r->fit->samples.inputs;
    if (freedom > 0 && misfit(r, worst, freedom) > 1)
        bf_refuse_derivative(
            r->fit, target * inputs + worst, factors < inputs,
            bf_print(r->fit->pool,
                     "between near rows, the target changes by %.2g times what they say",
                     r->solution[worst]));
    return freedom > 0;
}

bool bf_check_agreement(const bf_fit *fit)
{
    if (!fit->samples.slopes)
        return true;
    bf_local_pool pool = {.error = fit->job->error};
    int64_t inputs = fit->samples.inputs, side = 2 * inputs + 1;
    regression r = find_pairs(fit, &pool);
    r.lines = bf_doubles(&pool, r.count * side);
    r.changes = bf_doubles(&pool, r.count * inputs);
    r.sorted = bf_doubles(&pool, r.count);
    r.sizes = bf_doubles(&pool, r.count);
    r.gram = bf_doubles(&pool, side * side);
    r.solution = bf_doubles(&pool, side);
    r.variances = bf_doubles(&pool, side);
    for (int64_t k = 0; k < fit->samples.outputs && r.count > 0 && bf_ok(pool.error); k++)
        if (bf_check_order(fit, r.pairs, r.count, k) && !test_target(&r, k, inputs))
            test_target(&r, k, 1);
    return bf_ok(pool.error);
}
