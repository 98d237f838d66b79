#include "train/likelihood.h"

#include "base/matrix.h"
#include "linalg/blas.h"

/* A tuning takes slopes up to so many conditions in all, or so many slopes if that is more. */
enum { TUNED_CONDITIONS = 576, LEAST_TUNED_SLOPES = 192 };

/* Fewer rows cannot tell noise in the slopes from a curve between them, so the slopes are trusted.
 */
enum { ROWS_TO_DOUBT = 10 };
static const double TRUSTED_SLOPE_RIDGE = 1e-6;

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
    for (int64_t at = bf_slope_ridge_at(inputs, 0);
         at < bf_tuned_count(self->task->points->rows.samples); at++)
        cost += add_bounds(
            theta[at], -INFINITY,
            log(self->centres.count < ROWS_TO_DOUBT ? TRUSTED_SLOPE_RIDGE : BF_MOST_RIDGE),
            &gradient[at]);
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

/* Sets dv / dt at each listed slope, and the derivative of its logarithm by the bend. */
static void find_rates(const bf_likelihood *self, const double *theta)
{
    const bf_conditions *c = &self->conditions;
    for (int64_t s = 0; s < c->listed; s++) {
        int64_t j = c->places[s].input;
        double a = theta[bf_bend_at(j)], e = expm1(a),
               t = self->t[j * self->centres.pitch + c->places[s].point];
        bool straight = fabs(a) < BF_LEAST_BEND;
        c->rates[s] =
            exp(-theta[bf_length_at(j)]) * (straight ? 1 + a * (0.5 - t) : e / (a * (1 + e * t)));
        self->rate_slopes[s] = straight ? 0.5 - t : (1 + e) / (e * (1 + e * t)) - 1 / a;
    }
}

/* The cost changes by tr(M dK) / 2, where M is the sum over the targets of K^-1 - K^-1 y y' K^-1 /
 * s. This turns the factor into M's lower triangle. */
static void find_sensitivity(const bf_likelihood *self)
{
    int64_t n = self->conditions.count;
    bf_range run = self->conditions.run;
    bf_solve_rows(n, self->matrix, true, run.count, self->solved, n);
    bf_cholesky_inverse(n, self->matrix);
    for (int64_t i = 0; i < n; i++) {
        double *restrict row = self->matrix + i * n;
        for (int64_t l = 0; l <= i; l++)
            row[l] *= (double)run.count;
        for (int64_t k = 0; k < run.count; k++) {
            const double *alpha = self->solved + k * n;
            double factor = alpha[i] / self->amplitudes[run.first + k];
            for (int64_t l = 0; l <= i; l++)
                row[l] -= factor * alpha[l];
        }
    }
}

static void add_noise_slopes(const bf_likelihood *self, const double *theta, double *gradient)
{
    const bf_points *points = self->task->points;
    double own = isnan(self->task->ridge) ? exp(theta[BF_RIDGE_AT]) : 0;
    for (int64_t first = 0, end = 0; first < self->centres.count; first = end) {
        end = bf_group_end(points, first);
        for (int64_t i = first; i < end; i++) {
            const double *row = self->matrix + i * self->conditions.count;
            gradient[BF_RIDGE_AT] += row[i] * own / points->weights[i] / 2;
            for (int64_t l = first; l <= i; l++)
                gradient[BF_SHARED_AT] += row[l] * self->noise.shared / (l == i ? 2 : 1);
        }
    }
}

/* What each known slope adds through its ridge, and through the rate that it is divided by. */
static void add_rate_slopes(const bf_likelihood *self, const double *theta, double *gradient)
{
    const bf_conditions *c = &self->conditions;
    for (int64_t n = self->centres.count, at = n; at < c->count; at++) {
        bf_slope_place place = c->known[at - n];
        int64_t ridge = bf_slope_ridge_at(self->centres.inputs, place.input);
        gradient[ridge] += self->matrix[at * (c->count + 1)] * exp(theta[ridge]) /
                           c->points->weights[place.point] / 2;
        for (int64_t k = c->run.first; k < c->run.first + c->run.count; k++) {
            double slope = bf_given(c, k)[n + place.number] / c->rates[place.number];
            double pull =
                1 - self->solved[(k - c->run.first) * c->count + at] * slope / self->amplitudes[k];
            gradient[bf_length_at(place.input)] -= pull;
            gradient[bf_bend_at(place.input)] += pull * self->rate_slopes[place.number];
        }
    }
}

/* The cost's slope by v_ij is the sum over l of M_il K_il (v_lj - v_ij), and what slopes add. */
static void add_input_slopes(const bf_likelihood *self, double *gradient)
{
    const bf_centres *c = &self->centres;
    int64_t n = c->count, size = c->inputs * c->pitch;
    double *both = self->kernel, *added = self->pulls + size, *sums = added + size;
    bf_zero(added, size + n);
    bf_fold_slopes(&self->conditions, c, self->kernel, self->matrix, added);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t l = 0; l < i; l++)
            both[l * n + i] = both[i * n + l] *= self->matrix[i * self->conditions.count + l];
        both[i * n + i] = 0;
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t l = 0; l < n; l++)
            sums[l] += both[i * n + l];
    bf_product(c->inputs, n, n, (bf_operand){c->values, c->pitch}, (bf_operand){both, n},
               self->pulls, c->pitch);
    for (int64_t j = 0; j < c->inputs; j++)
        for (int64_t i = 0, at = j * c->pitch; i < n; i++, at++) {
            double slope = self->pulls[at] - sums[i] * c->values[at] + added[at];
            gradient[bf_length_at(j)] -= slope * c->values[at];
            gradient[bf_bend_at(j)] += slope * self->bend_slopes[at];
        }
}

/* Of the present run of targets. */
static double run_cost(bf_likelihood *self, const double *theta, double *gradient)
{
    const bf_conditions *c = &self->conditions;
    int64_t n = c->count;
    bf_kernel_matrix(self->objective.job->kernels, &self->centres, self->v, self->kernel);
    bf_fill_covariance(c, &self->centres, self->kernel, self->noise, self->matrix);
    if (!bf_cholesky(n, self->matrix))
        return INFINITY;
    bf_gather_run(c, self->solved);
    bf_solve_rows(n, self->matrix, false, c->run.count, self->solved, n);
    double half_log_det = 0, cost = 0;
    for (int64_t i = 0, first = self->centres.count; i < n; i++)
        half_log_det +=
            log(self->matrix[i * n + i] * (i < first ? 1 : c->rates[c->known[i - first].number]));
    for (int64_t k = c->run.first; k < c->run.first + c->run.count; k++) {
        const double *solved = self->solved + (k - c->run.first) * n;
        self->amplitudes[k] = bf_dot(solved, solved, n) / (double)n + 1e-30;
        cost += self->costs[k] =
            (double)n / 2 * log(self->amplitudes[k]) + half_log_det + self->offsets[k];
    }
    if (gradient) {
        find_sensitivity(self);
        add_noise_slopes(self, theta, gradient);
        add_rate_slopes(self, theta, gradient);
        add_input_slopes(self, gradient);
    }
    return cost;
}

static bf_value evaluate(bf_objective *objective, const double *theta, bf_batch batch,
                         double *gradient)
{
    (void)batch;
    bf_likelihood *self = (bf_likelihood *)objective;
    double *slopes = gradient ? gradient : self->pulls;
    bf_zero(slopes, objective->size);
    if (self->evaluations-- <= 0)
        return (bf_value){INFINITY, INFINITY};
    self->noise.own =
        BF_LEAST_RIDGE + (isnan(self->task->ridge) ? exp(theta[BF_RIDGE_AT]) : self->task->ridge);
    self->noise.shared = self->task->points->groups ? exp(theta[BF_SHARED_AT]) : 0;
    for (int64_t j = 0; self->conditions.listed > 0 && j < self->centres.inputs; j++)
        self->noise.slopes[j] =
            BF_LEAST_SLOPE_RIDGE + exp(theta[bf_slope_ridge_at(self->centres.inputs, j)]);
    warp(self, theta);
    find_rates(self, theta);
    double cost = priors(self, theta, slopes);
    while (bf_next_run(&self->conditions))
        cost += run_cost(self, theta, gradient);
    for (int64_t j = 0; self->straight && j < self->centres.inputs; j++)
        slopes[bf_bend_at(j)] = 0;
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

/* The change in a cell for a unit change in its transformed value. */
static double stretch(const bf_tuning_task *task, int64_t row, int64_t column)
{
    return task->logarithms && task->logarithms[column]
               ? *bf_cell(task->points->rows.samples, row, column)
               : 1;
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

/* As slopes of the standardised target by t. */
static void read_slopes(const bf_likelihood *self, int64_t k, int64_t column, double deviation)
{
    const bf_tuning_task *task = self->task;
    const bf_conditions *c = &self->conditions;
    const bf_rows *rows = &task->points->rows;
    for (int64_t s = 0; s < c->listed; s++) {
        int64_t row = bf_row_number(rows, c->places[s].point), j = c->places[s].input;
        double side = transformed(task, j, task->points->high[j]) -
                      transformed(task, j, task->points->low[j]);
        double factor = side * stretch(task, row, j) / (deviation * stretch(task, row, column));
        double slope = bf_slopes(rows->samples, row, column - rows->samples->inputs)[j];
        bf_given(c, k)[rows->count + s] = factor > 0 ? factor * slope : NAN;
        self->offsets[k] -= factor > 0 && !isnan(slope) ? log(factor) : 0;
    }
}

/* The offset makes costs comparable between a target and its logarithm. */
static void read_target(const bf_likelihood *self, int64_t k, int64_t column)
{
    const bf_tuning_task *task = self->task;
    int64_t n = self->centres.count;
    double *y = bf_given(&self->conditions, k), sum = 0, squares = 0;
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
    read_slopes(self, k, column, deviation);
}

bool bf_likelihood_new(const bf_job *job, bf_pool *pool, const bf_tuning_task *task,
                       int64_t targets, bf_likelihood *self)
{
    const bf_samples *samples = task->points->rows.samples;
    int64_t n = task->points->rows.count, inputs = samples->inputs, pitch = bf_padded(n);
    targets = bf_min(targets, samples->outputs);
    *self = (bf_likelihood){{job, bf_padded(bf_tuned_count(samples)), .evaluate = evaluate},
                            task,
                            INFINITY,
                            INT64_MAX,
                            .targets = targets};
    self->centres = (bf_centres){1, inputs, n, pitch, .values = bf_doubles(pool, inputs * pitch)};
    self->conditions =
        bf_new_conditions(pool, task->points, targets,
                          task->values_only ? 0 : bf_max(TUNED_CONDITIONS, n + LEAST_TUNED_SLOPES));
    int64_t most = n + self->conditions.listed;
    const struct {
        double **place;
        int64_t count;
    } arrays[] = {{&self->costs, targets},
                  {&self->amplitudes, targets},
                  {&self->offsets, targets},
                  {&self->solved, targets * most},
                  {&self->rate_slopes, most},
                  {&self->noise.slopes, inputs},
                  {&self->least_lengths, inputs},
                  {&self->bend_priors, inputs},
                  {&self->v, inputs},
                  {&self->t, inputs * pitch},
                  {&self->bend_slopes, inputs * pitch},
                  {&self->pulls, (2 * inputs + 1) * pitch},
                  {&self->kernel, n * n},
                  {&self->matrix, most * most}};
    for (int a = 0; a < BF_COUNT(arrays); a++)
        if (!(*arrays[a].place = bf_doubles(pool, arrays[a].count)))
            return false;
    for (int64_t j = 0; j < inputs; j++)
        read_input(self, j);
    for (int64_t k = 0; k < targets; k++)
        read_target(self, k, inputs + k * samples->outputs / targets);
    return true;
}
