#include "train/lessons.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "linalg/triangle.h"

/* In the bent inputs, where a bump's deviation is 1. A much shorter step is lost in rounding. */
static const double STEP = 0.2;

/* With many targets there are fewer centres, so that the model has at most about so many weights.
 */
enum { MOST_WEIGHTS = 1 << 18 };

typedef struct teacher {
    const bf_job *job;
    const bf_centres *centres;
    bf_conditions conditions;
    double *kernel, *matrix, *weights; /* the last has a row for each target of a run */
} teacher;

static void read_conditions(const teacher *t)
{
    const bf_conditions *c = &t->conditions;
    const bf_rows *rows = &c->points->rows;
    for (int64_t k = 0; k < c->targets; k++) {
        double *given = bf_given(c, k);
        for (int64_t i = 0; i < rows->count; i++)
            given[i] = bf_targets(rows->samples, bf_row(rows, i))[k];
        for (const bf_slope_place *s = c->places; s < c->places + c->listed; s++)
            given[rows->count + s->number] =
                bf_slopes(rows->samples, bf_row_number(rows, s->point), k)[s->input];
    }
    for (const bf_slope_place *s = c->places; s < c->places + c->listed; s++)
        c->rates[s->number] =
            bf_warp_slope(t->centres, s->input, bf_row(rows, s->point)[s->input], false);
}

/* Each step goes towards the middle of the range. */
static void place_lessons(bf_pool *pool, const teacher *t, bf_lessons *lessons)
{
    const bf_conditions *c = &t->conditions;
    const bf_points *points = c->points;
    int64_t n = points->rows.count, count = n + c->listed, inputs = points->rows.samples->inputs;
    lessons->samples = bf_samples_new(pool, count, inputs, c->targets, false);
    lessons->points =
        (bf_points){{&lessons->samples, .count = count}, .weights = bf_doubles(pool, count)};
    for (int64_t i = 0; lessons->points.weights && i < count; i++) {
        double *v = bf_cell(&lessons->samples, i, 0);
        int64_t point = i < n ? i : c->places[i - n].point;
        lessons->points.weights[i] = 1;
        for (int64_t j = 0; j < inputs; j++)
            v[j] = t->centres->values[j * t->centres->pitch + point];
        if (i >= n) {
            int64_t j = c->places[i - n].input;
            v[j] += copysign(STEP, points->low[j] + points->high[j] -
                                       2 * bf_row(&points->rows, point)[j]);
        }
    }
}

/* Writes the run's targets in each lesson. */
static void label(const teacher *t, const bf_samples *lessons)
{
    const bf_conditions *c = &t->conditions;
    bf_centres bent = *t->centres, *centres = &bent;
    bent.warps = NULL;
    bf_local_pool pool = {.error = t->job->error};
    double *v = bf_doubles(&pool, centres->inputs),
           *terms = bf_doubles(&pool, centres->pitch + c->listed);
    for (int64_t i = 0; terms && i < lessons->rows; i++) {
        bf_bumps(t->job->kernels, centres, bf_cell(lessons, i, 0), v, terms);
        for (int64_t at = centres->count; at < c->count; at++) {
            bf_slope_place s = c->known[at - centres->count];
            terms[at] =
                terms[s.point] * (v[s.input] - centres->values[s.input * centres->pitch + s.point]);
        }
        bf_matrix_vector(c->run.count, c->count, (bf_operand){t->weights, c->count}, terms,
                         bf_cell(lessons, i, lessons->inputs + c->run.first));
    }
}

/* With C the matrix's inverse, a group's conditions G have the residuals C_GG^-1 weights_G. */
static bool leave_group_out(const teacher *t, bf_range values, bf_range slopes, double *left_out)
{
    const bf_conditions *c = &t->conditions;
    int64_t size = values.count + slopes.count;
    bf_local_pool pool = {.error = t->job->error};
    double *block = bf_doubles(&pool, size * size), *residuals = bf_doubles(&pool, size);
    int64_t *at = bf_allocate(&pool, size, sizeof *at);
    for (int64_t i = 0; at && i < size; i++) {
        at[i] = i < values.count ? values.first + i : slopes.first + i - values.count;
        for (int64_t l = 0; l <= i; l++)
            block[i * size + l] = t->matrix[at[i] * c->count + at[l]];
    }
    if (!at || !bf_cholesky(size, block))
        return false;
    for (int64_t k = c->run.first; k < c->run.first + c->run.count; k++) {
        for (int64_t i = 0; i < size; i++)
            residuals[i] = t->weights[(k - c->run.first) * c->count + at[i]];
        bf_cholesky_solve(size, block, residuals);
        for (int64_t i = 0; i < values.count; i++)
            left_out[at[i] * c->targets + k] = bf_given(c, k)[at[i]] - residuals[i];
    }
    return true;
}

static bool leave_out(const teacher *t, double *left_out)
{
    const bf_conditions *c = &t->conditions;
    int64_t n = t->centres->count;
    bf_cholesky_inverse(c->count, t->matrix);
    bf_range slopes = {n, 0};
    for (int64_t first = 0, end = 0; first < n; first = end) {
        end = bf_group_end(c->points, first);
        slopes = (bf_range){slopes.first + slopes.count, 0};
        while (slopes.first + slopes.count < c->count &&
               c->known[slopes.first + slopes.count - n].point < end)
            slopes.count++;
        if (!leave_group_out(t, (bf_range){first, end - first}, slopes, left_out))
            return false;
    }
    return true;
}

bool bf_learn_slopes(const bf_job *job, bf_pool *pool, const bf_points *points,
                     const bf_centres *centres, bf_noise noise, double *left_out,
                     bf_lessons *lessons)
{
    bf_local_pool scratch = {.error = job->error};
    int64_t n = points->rows.count, outputs = points->rows.samples->outputs;
    int64_t most = bf_clamp(MOST_WEIGHTS / outputs, BF_MOST_CONDITIONS / 4, BF_MOST_CONDITIONS);
    teacher t = {job, centres, .conditions = bf_new_conditions(&scratch, points, outputs, most)};
    bf_conditions *c = &t.conditions;
    most = n + c->listed;
    t.kernel = bf_doubles(&scratch, n * n);
    t.matrix = bf_doubles(&scratch, most * most);
    t.weights = bf_doubles(&scratch, outputs * most);
    double *v = bf_doubles(&scratch, centres->inputs);
    *lessons = (bf_lessons){0};
    if (!bf_ok(job->error))
        return false;
    read_conditions(&t);
    place_lessons(pool, &t, lessons);
    if (!bf_ok(job->error))
        return false;
    bf_kernel_matrix(job->kernels, centres, v, t.kernel);
    while (bf_next_run(c)) {
        bf_fill_covariance(c, centres, t.kernel, noise, t.matrix);
        bf_meter meter = {.job = job, .total = pow((double)c->count, 3) / 3};
        if (!bf_factorise_triangle(&meter, &(bf_triangle){t.matrix, c->count, c->count, c->count}))
            return false;
        bf_gather_run(c, t.weights);
        bf_solve_rows(c->count, t.matrix, false, c->run.count, t.weights, c->count);
        bf_solve_rows(c->count, t.matrix, true, c->run.count, t.weights, c->count);
        label(&t, &lessons->samples);
        lessons->slopes += c->run.count * (c->count - n);
        if (left_out && !leave_out(&t, left_out))
            return false;
    }
    return bf_ok(job->error);
}
