#include "train/likelihood.h"

#include "base/matrix.h"
#include "linalg/blas.h"

/* K is singular to rounding, and needs at least this. */
static const double LEAST_RIDGE = 1e-13;

/* The priors' deviations: of a bend, of a log length about the mean of all, and of that mean about
 * the log of half the box's diagonal. The first two narrow if there are few rows for each input. */
static const double BEND_PRIOR = 2, LENGTH_PRIOR = 2, MEAN_LENGTH_PRIOR = 1.5;

/* Any bend explains three levels, so the rows would choose one by chance. */
static const double THREE_LEVEL_BEND_PRIOR = 0.005;

/* Rows cannot show a length below this part of the gap between an input's levels. */
static const double LEAST_GAPS = 0.8;
static const double MOST_BEND = 16, WALL = 0.1; /* past a bound, the deviation is the second */

static double add_prior(double value, double mean, double deviation, double *slope)
{
    *slope += (value - mean) / (deviation * deviation);
    return pow((value - mean) / deviation, 2) / 2;
}

static double add_bounds(double value, double low, double high, double *slope)
{
    return add_prior(value, fmax(low, fmin(value, high)), WALL, slope);
}

static double priors(const bf_likelihood *self, const double *theta, double *gradient)
{
    int64_t inputs = self->centres.inputs;
    double narrow = fmin(1, sqrt((double)self->centres.count / (double)(4 * inputs))), mean = 0,
           pull = 0;
    for (int64_t j = 0; j < inputs; j++)
        mean += theta[bf_length_at(j)] / (double)inputs;
    double cost = add_prior(mean, log(sqrt((double)inputs) / 2), MEAN_LENGTH_PRIOR, &pull);
    for (int64_t j = 0; j < inputs; j++) {
        int64_t length = bf_length_at(j), bend = bf_bend_at(j);
        gradient[length] += pull / (double)inputs;
        cost += add_prior(theta[length], mean, narrow * LENGTH_PRIOR, &gradient[length]);
        cost += add_bounds(theta[length], self->least_lengths[j], INFINITY, &gradient[length]);
        cost += add_prior(theta[bend], 0, narrow * self->bend_priors[j], &gradient[bend]);
        cost += add_bounds(theta[bend], -MOST_BEND, MOST_BEND, &gradient[bend]);
    }
    return cost +
           add_bounds(theta[BF_RIDGE_AT], -INFINITY, log(self->most_ridge), &gradient[BF_RIDGE_AT]);
}

/* Sets each v, and its derivative by the bend. */
static void warp(const bf_likelihood *self, const double *theta)
{
    const bf_centres *c = &self->centres;
    for (int64_t j = 0; j < c->inputs; j++) {
        double a = theta[bf_bend_at(j)], e = expm1(a), gain = exp(-theta[bf_length_at(j)]);
        for (int64_t at = j * c->pitch; at < j * c->pitch + c->count; at++) {
            double t = self->t[at], slope = t * (1 - t) / 2, bent = t + a * slope;
            if (fabs(a) >= BF_LEAST_BEND) {
                bent = log1p(e * t) / a;
                slope = (t * (1 + e) / (1 + e * t) - bent) / a;
            }
            c->values[at] = gain * bent;
            self->bend_slopes[at] = gain * slope;
        }
    }
}

/* The cost changes by tr(M dK) / 2, where M is the sum over the targets of K^-1 - K^-1 y y' K^-1 /
 * s. This turns the factor into M's lower triangle. */
static void find_sensitivity(const bf_likelihood *self)
{
    int64_t n = self->centres.count;
    bf_solve_rows(n, self->matrix, true, self->targets, self->solved, n);
    bf_cholesky_inverse(n, self->matrix);
    for (int64_t i = 0; i < n; i++) {
        double *restrict row = self->matrix + i * n;
        for (int64_t l = 0; l <= i; l++)
            row[l] *= (double)self->targets;
        for (int64_t k = 0; k < self->targets; k++) {
            const double *alpha = self->solved + k * n;
            double factor = alpha[i] / self->amplitudes[k];
            for (int64_t l = 0; l <= i; l++)
                row[l] -= factor * alpha[l];
        }
    }
}

static void add_noise_slopes(const bf_likelihood *self, const double *theta, double *gradient)
{
    const bf_points *points = self->task->points;
    int64_t n = self->centres.count;
    double own = isnan(self->task->ridge) ? exp(theta[BF_RIDGE_AT]) : 0;
    for (int64_t first = 0, end = 0; first < n; first = end) {
        end = bf_group_end(points, first);
        for (int64_t i = first; i < end; i++) {
            const double *row = self->matrix + i * n;
            gradient[BF_RIDGE_AT] += row[i] * own / points->weights[i] / 2;
            for (int64_t l = first; l <= i; l++)
                gradient[BF_SHARED_AT] += row[l] * self->shared / (l == i ? 2 : 1);
        }
    }
}

/* The cost's slope by v_ij is the sum over l of M_il K_il (v_lj - v_ij). */
static void add_input_slopes(const bf_likelihood *self, double *gradient)
{
    const bf_centres *c = &self->centres;
    int64_t n = c->count;
    double *both = self->kernel, *sums = self->pulls + c->inputs * c->pitch;
    bf_zero(sums, n);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t l = 0; l < i; l++)
            both[l * n + i] = both[i * n + l] *= self->matrix[i * n + l];
        both[i * n + i] = 0;
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t l = 0; l < n; l++)
            sums[l] += both[i * n + l];
    bf_product(c->inputs, n, n, (bf_operand){c->values, c->pitch}, (bf_operand){both, n},
               self->pulls, c->pitch);
    for (int64_t j = 0; j < c->inputs; j++)
        for (int64_t i = 0, at = j * c->pitch; i < n; i++, at++) {
            double slope = self->pulls[at] - sums[i] * c->values[at];
            gradient[bf_length_at(j)] -= slope * c->values[at];
            gradient[bf_bend_at(j)] += slope * self->bend_slopes[at];
        }
}

static bf_value evaluate(bf_objective *objective, const double *theta, bf_batch batch,
                         double *gradient)
{
    (void)batch;
    bf_likelihood *self = (bf_likelihood *)objective;
    const bf_points *points = self->task->points;
    int64_t n = self->centres.count;
    double *slopes = gradient ? gradient : self->pulls;
    bf_zero(slopes, objective->size);
    if (self->evaluations-- <= 0)
        return (bf_value){INFINITY, INFINITY};
    self->ridge =
        LEAST_RIDGE + (isnan(self->task->ridge) ? exp(theta[BF_RIDGE_AT]) : self->task->ridge);
    self->shared = points->groups ? exp(theta[BF_SHARED_AT]) : 0;
    warp(self, theta);
    bf_kernel_matrix(objective->job->kernels, &self->centres, self->v, self->kernel);
    bf_copy(self->matrix, self->kernel, n * n);
    bf_add_noise(points, self->ridge, self->shared, self->matrix);
    if (!bf_cholesky(n, self->matrix))
        return (bf_value){INFINITY, INFINITY};
    bf_copy(self->solved, self->y, self->targets * n);
    bf_solve_rows(n, self->matrix, false, self->targets, self->solved, n);
    double half_log_det = 0, cost = priors(self, theta, slopes);
    for (int64_t i = 0; i < n; i++)
        half_log_det += log(self->matrix[i * n + i]);
    for (int64_t k = 0; k < self->targets; k++) {
        self->amplitudes[k] =
            bf_dot(self->solved + k * n, self->solved + k * n, n) / (double)n + 1e-30;
        cost += self->costs[k] =
            (double)n / 2 * log(self->amplitudes[k]) + half_log_det + self->offsets[k];
    }
    if (gradient) {
        find_sensitivity(self);
        add_noise_slopes(self, theta, gradient);
        add_input_slopes(self, gradient);
    }
    return isnan(cost) ? (bf_value){INFINITY, INFINITY} : (bf_value){cost, cost};
}

static double transformed(const bf_tuning_task *task, int64_t column, double value)
{
    return task->logarithms && task->logarithms[column] ? log(value) : value;
}

static void read_column(const bf_tuning_task *task, int64_t column, double *out)
{
    const bf_rows *rows = &task->points->rows;
    for (int64_t i = 0; i < rows->count; i++)
        out[i] = transformed(task, column, *bf_cell(rows->samples, bf_row_number(rows, i), column));
}

static void read_input(const bf_likelihood *self, int64_t j)
{
    const bf_tuning_task *task = self->task;
    int64_t n = self->centres.count, levels = 1;
    double low = transformed(task, j, task->points->low[j]),
           high = transformed(task, j, task->points->high[j]);
    double *t = self->t + j * self->centres.pitch, *sorted = self->solved;
    bool varies = high - low > 1e-14 * fmax(fabs(low), fabs(high));
    read_column(task, j, t);
    for (int64_t i = 0; i < n; i++)
        sorted[i] = t[i] = varies ? (t[i] - low) / (high - low) : 0;
    bf_sort(sorted, n);
    for (int64_t i = 1; i < n; i++)
        levels += sorted[i] - sorted[i - 1] > 1e-9;
    self->bend_priors[j] = levels == 3 ? THREE_LEVEL_BEND_PRIOR : BEND_PRIOR;
    self->least_lengths[j] = log(LEAST_GAPS / (double)bf_max(1, levels - 1));
}

/* The offset makes costs comparable between a target and its logarithm. */
static void read_target(const bf_likelihood *self, int64_t k, int64_t column)
{
    const bf_tuning_task *task = self->task;
    int64_t n = self->centres.count;
    double *y = self->y + k * n, sum = 0, squares = 0;
    read_column(task, column, y);
    for (int64_t i = 0; i < n; i++)
        sum += y[i];
    for (int64_t i = 0; i < n; i++) {
        y[i] -= task->points->centred ? sum / (double)n : 0;
        squares += y[i] * y[i] / (double)n;
    }
    double deviation = squares > 0 ? sqrt(squares) : 1;
    for (int64_t i = 0; i < n; i++)
        y[i] /= deviation;
    self->offsets[k] =
        (double)n * log(deviation) + (task->logarithms && task->logarithms[column] ? sum : 0);
}

bool bf_likelihood_new(const bf_job *job, bf_pool *pool, const bf_tuning_task *task,
                       int64_t targets, bf_likelihood *self)
{
    const bf_samples *samples = task->points->rows.samples;
    int64_t n = task->points->rows.count, inputs = samples->inputs, pitch = bf_padded(n);
    targets = bf_min(targets, samples->outputs);
    *self = (bf_likelihood){{job, bf_padded(bf_length_at(inputs)), .evaluate = evaluate},
                            task,
                            INFINITY,
                            INT64_MAX,
                            .targets = targets};
    self->centres = (bf_centres){1, inputs, n, pitch, .values = bf_doubles(pool, inputs * pitch)};
    const struct {
        double **place;
        int64_t count;
    } arrays[] = {{&self->costs, targets},
                  {&self->amplitudes, targets},
                  {&self->offsets, targets},
                  {&self->y, targets * n},
                  {&self->solved, targets * n},
                  {&self->least_lengths, inputs},
                  {&self->bend_priors, inputs},
                  {&self->v, inputs},
                  {&self->t, inputs * pitch},
                  {&self->bend_slopes, inputs * pitch},
                  {&self->pulls, (inputs + 1) * pitch},
                  {&self->kernel, n * n},
                  {&self->matrix, n * n}};
    for (int a = 0; a < BF_COUNT(arrays); a++)
        if (!(*arrays[a].place = bf_doubles(pool, arrays[a].count)))
            return false;
    for (int64_t j = 0; j < inputs; j++)
        read_input(self, j);
    for (int64_t k = 0; k < targets; k++)
        read_target(self, k, inputs + k * samples->outputs / targets);
    return true;
}
