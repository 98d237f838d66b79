/* Kernel ridge regression: (K + ridge W^-1) theta = y, where W holds the rows' weights and
 * ridge = l2 * outputs * sum of weights. With C the inverse of that matrix, row i's leave-one-out
 * residual is theta_i / C_ii. Copies of a row are merged first, so that they are left out together.
 *
 * Past EXACT_ROWS, a random subset of the rows serves as centres (Williams and Seeger 2001), and
 * least squares on all rows minimises the same objective over those. */
#include "train/kernel.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "model/interval.h"
#include "model/kernel_family.h"

enum { EXACT_ROWS = 4096, TUNING_ROWS = 2048, SUBSET_CENTRES = 1024 };

/* Bandwidths are the rows' spread times powers of sqrt(2), ridges their mean weight times powers
 * of sqrt(10). */
enum { BANDWIDTHS = 29, SPREAD_AT = 18, RIDGES = 29, WEIGHT_AT = 24 };

/* Distinct rows, each with the weight of all its copies. */
typedef struct centres {
    bf_rows rows;
    double *weights;
    bf_centres bumps;
} centres;

static void add_centre(centres *c, uint32_t *index, uint32_t row)
{
    const bf_samples *samples = c->rows.samples;
    const double *values = samples->values + row * samples->pitch;
    size_t bytes = (size_t)bf_unweighted_size(samples) * sizeof *values;
    if (bf_weight(samples, values) == 0)
        return;
    int64_t i = 0;
    while (i < c->rows.count &&
           (bf_row(&c->rows, i)[0] != values[0] || memcmp(bf_row(&c->rows, i), values, bytes) != 0))
        i++;
    if (i == c->rows.count)
        index[c->rows.count++] = row;
    c->weights[i] += bf_weight(samples, values);
    c->rows.weight += bf_weight(samples, values);
}

static centres choose_centres(const bf_fit *fit, int64_t most)
{
    const bf_rows *train = &fit->split.train;
    int64_t count = bf_min(most, train->count), inputs = fit->samples.inputs;
    uint32_t *order = bf_allocate(fit->pool, train->count, sizeof *order);
    uint32_t *index = bf_allocate(fit->pool, count, sizeof *index);
    centres c = {.rows = {train->samples, index, 0, 0, 0}, .weights = bf_doubles(fit->pool, count)};
    c.bumps.values = bf_doubles(fit->pool, inputs * bf_padded(count));
    if (!c.bumps.values)
        return c;
    fit->job->kernels->shuffled(
        bf_shuffle_new(bf_random_stream(bf_seed(fit->options), BF_FOR_START, 0, 0), train->count),
        train->index, 0, train->count, order);
    for (int64_t i = 0; i < train->count && c.rows.count < most; i++)
        add_centre(&c, index, train->count > most ? order[i] : (uint32_t)bf_row_number(train, i));
    c.rows.total = (double)c.rows.count;
    c.bumps.count = c.rows.count;
    c.bumps.pitch = bf_padded(c.rows.count);
    for (int64_t i = 0; i < c.rows.count; i++)
        for (int64_t j = 0; j < inputs; j++)
            c.bumps.values[j * c.bumps.pitch + i] = bf_row(&c.rows, i)[j];
    return c;
}

/* The Cholesky factor of K + ridge W^-1. */
static bool factorise(const bf_job *job, const centres *c, double bandwidth, double ridge,
                      double *matrix)
{
    bf_centres bumps = c->bumps;
    bumps.bandwidth = bandwidth;
    int64_t n = c->rows.count;
    for (int64_t i = 0; i < n; i++) {
        bf_bumps(job->kernels, &bumps, c->rows.samples->inputs, bf_row(&c->rows, i),
                 matrix + i * n);
        /* Far smaller entries change nothing, and their products would be slow subnormals. */
        for (int64_t j = 0; j < i; j++)
            matrix[i * n + j] = matrix[i * n + j] < 1e-30 ? 0 : matrix[i * n + j];
        matrix[i * n + i] += ridge / c->weights[i];
    }
    return bf_cholesky(n, matrix);
}

/* Writes the parameters and the leave-one-out predictions, and returns the latter's mean square
 * error; infinity if the matrix is singular. */
static double solve_exactly(const bf_job *job, const centres *c, double bandwidth, double ridge,
                            double *theta, double *left_out)
{
    const bf_samples *samples = c->rows.samples;
    int64_t n = c->rows.count, outputs = samples->outputs;
    bf_pool pool = {.error = job->error};
    double *matrix = bf_doubles(&pool, n * n), *diagonal = bf_doubles(&pool, n);
    double *columns = bf_doubles(&pool, outputs * n), error = INFINITY;
    if (columns && factorise(job, c, bandwidth, ridge, matrix)) {
        for (int64_t k = 0; k < outputs; k++) {
            for (int64_t i = 0; i < n; i++)
                columns[k * n + i] = bf_targets(samples, bf_row(&c->rows, i))[k];
            bf_cholesky_solve(n, matrix, columns + k * n);
        }
        bf_cholesky_inverse_diagonal(n, matrix, diagonal);
        error = 0;
        for (int64_t at = 0; at < n * outputs; at++) {
            int64_t i = at / outputs, k = at % outputs;
            double residual = columns[k * n + i] / diagonal[i];
            error += c->weights[i] * residual * residual / (c->rows.weight * (double)outputs);
            if (theta) {
                theta[at] = columns[k * n + i];
                left_out[at] = bf_targets(samples, bf_row(&c->rows, i))[k] - residual;
            }
        }
    }
    bf_pool_free(&pool);
    return isfinite(error) ? error : INFINITY;
}

typedef struct point {
    int bandwidth, ridge;
} point;

typedef struct search {
    const bf_fit *fit;
    centres centres;
    double spread, fraction;
    bool free_bandwidth, free_ridge;
    bool tried[BANDWIDTHS][RIDGES];
    point best, queue[BANDWIDTHS];
    double best_error, errors[BANDWIDTHS];
    int queued;
} search;

static double bandwidth_at(const search *s, point p)
{
    return bf_number(s->fit->options, BF_OPT_BANDWIDTH,
                     s->spread * exp2((p.bandwidth - SPREAD_AT) / 2.0));
}

static double ridge_at(const search *s, point p)
{
    const bf_rows *train = &s->fit->split.train;
    if (s->free_ridge)
        return train->weight / train->total * pow(10, (p.ridge - WEIGHT_AT) / 2.0);
    return bf_number(s->fit->options, BF_OPT_L2, 0) * (double)train->samples->outputs *
           train->weight;
}

static void enqueue(search *s, point p)
{
    p.bandwidth = s->free_bandwidth ? (int)bf_clamp(p.bandwidth, 0, BANDWIDTHS - 1) : 0;
    p.ridge = s->free_ridge ? (int)bf_clamp(p.ridge, 0, RIDGES - 1) : 0;
    if (!s->tried[p.bandwidth][p.ridge])
        s->queue[s->queued++] = p;
    s->tried[p.bandwidth][p.ridge] = true;
}

static void try_point(const bf_job *job, void *argument, int64_t index)
{
    search *s = argument;
    point p = s->queue[index];
    s->errors[index] = bf_stopped(job) ? INFINITY
                                       : solve_exactly(job, &s->centres, bandwidth_at(s, p),
                                                       ridge_at(s, p), NULL, NULL);
    bf_poll(job, (bendfit_progress){.fraction = 1, .loss = NAN});
}

/* Returns whether a queued point was clearly better than the best so far. */
static bool try_queue(search *s)
{
    double before = s->best_error;
    bf_job_each(s->fit->job, s->queued, try_point, s);
    for (int i = 0; i < s->queued && bf_ok(s->fit->job->error); i++)
        if (s->errors[i] < s->best_error) {
            s->best_error = s->errors[i];
            s->best = s->queue[i];
        }
    s->queued = 0;
    return s->best_error < 0.999 * before;
}

static double spread_of(const centres *c)
{
    double variance = 0, n = (double)c->rows.count;
    for (int64_t j = 0; j < c->rows.samples->inputs; j++) {
        const double *values = c->bumps.values + j * c->bumps.pitch;
        double mean = 0;
        for (int64_t i = 0; i < c->rows.count; i++)
            mean += values[i] / n;
        for (int64_t i = 0; i < c->rows.count; i++)
            variance += (values[i] - mean) * (values[i] - mean) / n;
    }
    return variance > 1e-280 ? sqrt(variance) : 1;
}

/* A coarse scan of bandwidths, then downhill over the grid: by double steps, then by single ones.
 */
static void tune(search *s)
{
    s->centres = choose_centres(s->fit, TUNING_ROWS);
    if (!bf_ok(s->fit->job->error))
        return;
    s->spread = spread_of(&s->centres);
    bf_begin_stage(s->fit->job, "tuning", s->fraction = 0.1);
    for (int i = SPREAD_AT - 10; i <= SPREAD_AT + 2; i += 4)
        enqueue(s, (point){i, s->best.ridge});
    try_queue(s);
    for (int step = 2; step > 0; step--) {
        do {
            bf_begin_stage(s->fit->job, "tuning", s->fraction += (0.9 - s->fraction) / 4);
            for (int i = 0; i < 9; i++)
                enqueue(s, (point){s->best.bandwidth + step * (i / 3 - 1),
                                   s->best.ridge + step * (i % 3 - 1)});
        } while (try_queue(s));
    }
}

typedef struct subset {
    const bf_fit *fit;
    const bf_centres *bumps;
    const double *factor; /* of the centres' K, times the root of the ridge */
} subset;

/* The training rows, and then rows whose squares add up to the penalty. */
static void fill_subset(const void *source, int64_t i, double *out, double *scratch)
{
    const subset *s = source;
    const bendfit_model *model = s->fit->model;
    const bf_rows *train = &s->fit->split.train;
    if (i < train->count) {
        bf_bumps(s->fit->job->kernels, s->bumps, model->inputs, bf_row(train, i), scratch);
        bf_copy(out, scratch, s->bumps->count);
        bf_weigh_row(train->samples, bf_row(train, i), out, s->bumps->count);
        return;
    }
    bf_zero(out, s->bumps->count + model->outputs);
    for (int64_t t = i - train->count; t < s->bumps->count; t++)
        out[t] = s->factor[t * s->bumps->count + i - train->count];
}

static bool adopt_centres(bendfit_model *model, const centres *c, double bandwidth)
{
    bf_centres *own = bf_core_as_kernel(&model->pool, &model->core, c->rows.count, bandwidth);
    if (own)
        bf_copy(own->values, c->bumps.values, model->inputs * c->bumps.pitch);
    return own != NULL;
}

static bool fit_subset(const bf_fit *fit, double bandwidth, double ridge)
{
    bendfit_model *model = fit->model;
    centres c = choose_centres(fit, SUBSET_CENTRES);
    int64_t n = c.rows.count;
    double *factor = bf_doubles(fit->pool, n * n);
    if (!adopt_centres(model, &c, bandwidth))
        return false;
    /* K is singular to rounding, so it needs a little ridge itself. */
    for (int64_t i = 0; i < n; i++)
        c.weights[i] = 1;
    if (!factorise(fit->job, &c, bandwidth, 1e-10, factor))
        return bf_fail(fit->job->error, BENDFIT_ERROR_NUMERICAL, "the kernel matrix has no factor");
    for (int64_t at = 0; at < n * n; at++)
        factor[at] *= sqrt(ridge);
    c.bumps.bandwidth = bandwidth;
    subset source = {fit, &c.bumps, factor};
    bf_least_squares problem = {.rows = fit->split.train.count + n,
                                .terms = n,
                                .targets = model->outputs,
                                .fill = fill_subset,
                                .source = &source,
                                .scratch = c.bumps.pitch,
                                .cutoff = 1e-14};
    if (!bf_solve_least_squares(fit->job, fit->pool, &problem))
        return false;
    bf_copy(model->core.theta, problem.solution, model->core.size);
    model->report.solver = "dgelsd";
    if (n == SUBSET_CENTRES)
        model->report.choice =
            bf_print(&model->pool, "a random subset of %lld rows serves as centres", (long long)n);
    return bf_calibrate_by_leverage(fit, &problem);
}

/* False, with no error, if the matrix is singular. */
static bool fit_exactly(const bf_fit *fit, double bandwidth, double ridge)
{
    centres c = choose_centres(fit, EXACT_ROWS);
    double *left_out = bf_doubles(fit->pool, c.rows.count * fit->model->outputs);
    if (!adopt_centres(fit->model, &c, bandwidth) ||
        isinf(solve_exactly(fit->job, &c, bandwidth, ridge, fit->model->core.theta, left_out)))
        return false;
    fit->model->report.solver = "cholesky";
    bf_predictions held_out = {bf_rows_of(fit->job, c.rows.samples, c.rows.index, c.rows.count),
                               left_out};
    fit->model->report.leave_one_out_mse =
        bf_score_predictions(fit->job, &fit->model->link, &held_out).error;
    return bf_calibrate(fit->job, fit->model, &held_out, NULL);
}

bool bf_fit_kernel(const bf_fit *fit)
{
    const bf_rows *train = &fit->split.train;
    bendfit_model *model = fit->model;
    search s = {.fit = fit,
                .free_bandwidth = !bf_is_set(fit->options, BF_OPT_BANDWIDTH),
                .free_ridge = !bf_is_set(fit->options, BF_OPT_L2),
                .best = {SPREAD_AT, WEIGHT_AT - 4},
                .best_error = INFINITY};
    if (s.free_bandwidth || s.free_ridge) {
        tune(&s);
        model->report.tuning_rows = s.centres.rows.total;
    }
    if (bf_stopped(fit->job))
        model->report.stop = bf_stopped(fit->job);
    double bandwidth = bandwidth_at(&s, s.best), ridge = ridge_at(&s, s.best);
    model->report.bandwidth = bandwidth;
    model->report.l2 = ridge / ((double)model->outputs * train->weight);
    return (train->count <= EXACT_ROWS && fit_exactly(fit, bandwidth, ridge)) ||
           fit_subset(fit, bandwidth, ridge);
}
