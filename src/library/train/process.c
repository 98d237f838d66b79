/* (K + noise) theta = y. With C the inverse of that matrix, the residuals of a group G that is left
 * out are C_GG^-1 theta_G. */
#include "train/process.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "linalg/triangle.h"
#include "model/doubt.h"
#include "train/calibrate.h"
#include "train/lessons.h"

bf_kernel_recipe bf_tuned_recipe(const bf_fit *fit, const bf_points *points,
                                 const bf_tuning *tuning)
{
    int64_t inputs = fit->samples.inputs;
    bf_warp *warps = bf_allocate(fit->pool, inputs, sizeof *warps);
    for (int64_t j = 0; warps && j < inputs; j++)
        warps[j] = bf_tuned_warp(points, tuning, j);
    double *slopes = fit->samples.slopes ? bf_doubles(fit->pool, inputs) : NULL;
    for (int64_t j = 0; slopes && j < inputs; j++)
        slopes[j] = BF_LEAST_SLOPE_RIDGE + exp(tuning->vector[bf_slope_ridge_at(inputs, j)]);
    return (bf_kernel_recipe){1, warps, {tuning->ridge, tuning->shared, slopes}};
}

const bf_centres *bf_place_centres(bendfit_model *model, const bf_points *points,
                                   const bf_kernel_recipe *recipe, int64_t components)
{
    bf_centres *centres = bf_core_as_kernel(&model->pool, &model->core, points->rows.count,
                                            recipe->bandwidth, recipe->warps, components);
    for (int64_t i = 0; centres && i < points->rows.count; i++)
        bf_place_centre(centres, i, bf_row(&points->rows, i));
    return centres;
}

/* From L^-1, whose columns' products are C, turns a group's theta into its residuals. */
static bool leave_group_out(bf_error *error, double *inverse, int64_t n, bf_range group,
                            int64_t outputs, double *theta)
{
    bf_local_pool pool = {.error = error};
    double *block = bf_doubles(&pool, group.count * group.count),
           *corner = inverse + group.first * (n + 1);
    if (!block)
        return false;
    for (int64_t i = 0; i < group.count; i++)
        bf_zero(corner + i * n + i + 1, group.count - i - 1);
    bf_add_column_gram(group.count, n - group.first, (bf_operand){corner, n}, block);
    if (!bf_cholesky(group.count, block))
        return false;
    bf_solve_rows(group.count, block, false, outputs, theta + group.first, n);
    bf_solve_rows(group.count, block, true, outputs, theta + group.first, n);
    return true;
}

/* `theta` is outputs x points. Both it and the factor are destroyed. */
static bool leave_out(bf_error *error, const bf_points *points, double *factor, double *theta,
                      double *left_out)
{
    const bf_samples *samples = points->rows.samples;
    int64_t n = points->rows.count, outputs = samples->outputs;
    bf_cholesky_inverse_diagonal(n, factor, left_out);
    for (int64_t first = 0, end = 0; first < n; first = end) {
        end = bf_group_end(points, first);
        for (int64_t k = 0; end == first + 1 && k < outputs; k++)
            theta[k * n + first] /= left_out[first];
        if (end > first + 1 &&
            !leave_group_out(error, factor, n, (bf_range){first, end - first}, outputs, theta))
            return false;
    }
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < outputs; k++)
            left_out[i * outputs + k] =
                bf_targets(samples, bf_row(&points->rows, i))[k] - theta[k * n + i];
    return true;
}

static bool solve_targets(const bf_job *job, bendfit_model *model, const bf_points *points,
                          const bf_kernel_recipe *recipe, double *left_out)
{
    int64_t n = points->rows.count, outputs = model->outputs;
    bf_local_pool pool = {.error = job->error};
    const bf_centres *centres = bf_place_centres(model, points, recipe, 0);
    double *matrix = bf_doubles(&pool, n * n), *theta = bf_doubles(&pool, outputs * n),
           *v = bf_doubles(&pool, model->inputs);
    if (!v)
        return false;
    bf_kernel_matrix(job->kernels, centres, v, matrix);
    bf_fill_covariance(&(bf_conditions){points, .count = n}, centres, matrix, recipe->noise,
                       matrix);
    bf_meter meter = {.job = job, .total = pow((double)n, 3) / 3};
    if (!bf_factorise_triangle(&meter, &(bf_triangle){matrix, n, n, n}))
        return false;
    for (int64_t at = 0; at < n * outputs; at++)
        theta[at] = bf_targets(points->rows.samples, bf_row(&points->rows, at % n))[at / n];
    bf_solve_rows(n, matrix, false, outputs, theta, n);
    bf_solve_rows(n, matrix, true, outputs, theta, n);
    bendfit_matrix solution = bendfit_columns(theta, n, outputs);
    bf_read_rows(&solution, (bf_range){0, n}, model->core.theta, outputs);
    bf_poll(job, (bendfit_progress){.fraction = 0.5, .loss = NAN});
    if (left_out && n > BF_QUICK_POINTS && bf_stopped(job))
        return false;
    return !left_out || leave_out(job->error, points, matrix, theta, left_out);
}

/* The last components are dropped while they add little to the error of the points left out. */
static int64_t components_worth_keeping(const bf_predictions *left_out)
{
    const double most_added = 0.05;
    const bf_rows *rows = &left_out->rows;
    int64_t all = rows->samples->outputs, kept = all;
    double error = 0, added = 0;
    for (int64_t at = 0; at < rows->count * all; at++)
        error += pow(
            left_out->values[at] - bf_targets(rows->samples, bf_row(rows, at / all))[at % all], 2);
    for (; kept > 1; kept--) {
        for (int64_t i = 0; i < rows->count; i++)
            added += pow(bf_targets(rows->samples, bf_row(rows, i))[kept - 1], 2);
        if (added > most_added * error)
            break;
    }
    return kept;
}

static bool solve_components(const bf_job *job, bendfit_model *model, const bf_points *points,
                             const bf_kernel_recipe *recipe, double *left_out)
{
    const bf_components *components = points->rows.samples->components;
    int64_t n = points->rows.count, all = components->samples.outputs;
    bf_points own = *points;
    own.rows.samples = &components->samples;
    bendfit_model *scores = bf_model_new(job->error, model->inputs, all, NULL, NULL);
    bf_predictions unseen = {own.rows, scores ? bf_doubles(&scores->pool, n * all) : NULL};
    bool solved = unseen.values && solve_targets(job, scores, &own, recipe, unseen.values);
    int64_t kept = solved ? components_worth_keeping(&unseen) : 0;
    if (solved && bf_place_centres(model, points, recipe, kept)) {
        bendfit_matrix theta = {scores->core.theta, n, kept, all, 1};
        bf_read_rows(&theta, (bf_range){0, n}, model->core.theta, kept);
        bf_copy(model->core.theta + n * kept, components->mixing, kept * model->outputs);
        if (left_out)
            bf_combine_columns(n, model->outputs, kept, (bf_operand){unseen.values, all},
                               components->mixing, left_out);
    }
    bendfit_model_free(scores);
    return solved && bf_ok(job->error);
}

/* The model keeps its plain form, and learns the process's values at the points and beside them. */
static bool solve_with_slopes(const bf_job *job, bendfit_model *model, const bf_points *points,
                              const bf_kernel_recipe *recipe, double *left_out)
{
    bf_local_pool pool = {.error = job->error};
    const bf_centres *centres = bf_place_centres(model, points, recipe, 0);
    bf_lessons lessons;
    if (!centres ||
        !bf_learn_slopes(job, &pool, points, centres, recipe->noise, left_out, &lessons))
        return false;
    model->report.derivatives = (double)lessons.slopes;
    bf_kernel_recipe exact = {recipe->bandwidth, NULL, {.own = BF_LEAST_RIDGE}};
    while (!solve_targets(job, model, &lessons.points, &exact, NULL))
        if (!bf_ok(job->error) || bf_stopped(job) || (exact.noise.own *= 10) > 1)
            return false;
    ((bf_centres *)model->core.data)->warps = centres->warps;
    return true;
}

bool bf_solve_kernel(const bf_job *job, bendfit_model *model, const bf_points *points,
                     const bf_kernel_recipe *recipe, double *left_out)
{
    const bf_components *components = points->rows.samples->components;
    if (recipe->noise.slopes && points->rows.count < BF_MOST_CONDITIONS && !bf_stopped(job))
        return solve_with_slopes(job, model, points, recipe, left_out);
    /* With so few points, the mixing would be as large as what it saves. */
    return components && points->rows.count > components->samples.outputs
               ? solve_components(job, model, points, recipe, left_out)
               : solve_targets(job, model, points, recipe, left_out);
}

/* The amplitude that fits the held-out errors. They can flatter a tuning that saw them, so it is at
 * least the likelihood's own wherever the doubt has all that the process was told. */
static void find_amplitudes(const bf_points *points, const bf_process *p)
{
    const bf_rows *rows = &p->held_out.rows;
    int64_t outputs = rows->samples->outputs, n = points->rows.count;
    for (int64_t k = 0; k < outputs; k++) {
        double seen = 0, believed = 0;
        for (int64_t i = 0; i < rows->count; i++)
            seen += bf_weight(rows->samples, bf_row(rows, i)) *
                    pow((p->held_out.values[i * outputs + k] -
                         bf_targets(rows->samples, bf_row(rows, i))[k]) /
                            p->doubts[i],
                        2);
        for (int64_t i = 0; n <= BF_DOUBT_CENTRES && !rows->samples->slopes && i < n; i++)
            believed += bf_kernel_weight(&p->model->core, i, k) *
                        bf_targets(rows->samples, bf_row(&points->rows, i))[k];
        p->amplitudes[k] = fmax(seen / rows->weight, believed / (double)n);
    }
}

bool bf_fit_process(const bf_fit *fit, bendfit_model *model, const bf_points *points,
                    const bf_tuning *tuning, bool leave_out, const bf_rows *others,
                    bf_process *process)
{
    const bf_job *job = fit->job;
    int64_t own = leave_out ? points->rows.count : 0, count = own + others->count,
            outputs = model->outputs;
    bf_kernel_recipe recipe = bf_tuned_recipe(fit, points, tuning);
    uint32_t *index = bf_allocate(fit->pool, count, sizeof *index);
    double *values = bf_doubles(fit->pool, count * outputs);
    *process = (bf_process){model, .doubts = bf_doubles(fit->pool, count),
                            .amplitudes = bf_doubles(fit->pool, outputs)};
    /* More rows than the tuning saw may need more ridge to be solved at all. */
    while (bf_ok(job->error) &&
           !bf_solve_kernel(job, model, points, &recipe, leave_out ? values : NULL)) {
        if (bf_stopped(job))
            return false;
        for (int64_t j = 0; recipe.noise.slopes && j < model->inputs; j++)
            recipe.noise.slopes[j] *= 10;
        if (!((recipe.noise.own *= 10) <= 1e6))
            bf_fail(job->error, BENDFIT_ERROR_NUMERICAL, "the kernel matrix has no factor");
    }
    int64_t chosen[BF_DOUBT_CENTRES];
    bf_local_pool pool = {.error = job->error};
    if (!bf_ok(job->error) ||
        !bf_doubt_of(job, &model->pool, &model->core, points->rows.count,
                     recipe.noise.own + recipe.noise.shared, chosen, &process->doubt))
        return false;
    const double *predicted = bf_predict_rows(job, &pool, model, others).values;
    if (!bf_ok(job->error))
        return false;
    bf_copy(values + own * outputs, predicted, others->count * outputs);
    for (int64_t i = 0; i < count; i++)
        index[i] =
            (uint32_t)(i < own ? bf_row_number(&points->rows, i) : bf_row_number(others, i - own));
    process->held_out =
        (bf_predictions){bf_rows_of(job, points->rows.samples, index, count), values};
    bf_doubt_at(job, &process->doubt, &process->held_out.rows, process->doubts);
    if (leave_out)
        bf_doubt_left_out(job->error, &process->doubt, chosen, process->doubts);
    find_amplitudes(points, process);
    model->report.solver = "cholesky";
    model->report.l2 = recipe.noise.own / ((double)outputs * fit->split.train.total);
    return bf_ok(job->error);
}

void bf_calibrate_process(const bf_fit *fit, const bf_process *process, double caution)
{
    bendfit_model *model = fit->model;
    /* Points that are left out still tuned two numbers for each input, and so flatter it. */
    caution *= 1 + 4 * (double)model->inputs /
                       (process->held_out.rows.total *
                        (1 + fit->samples.known_slopes / (double)model->outputs));
    bf_calibrate(fit->job, model, &process->held_out, process->doubts);
    for (int64_t b = 0; b < model->band_count && bf_ok(fit->job->error); b++) {
        bf_band *band = &model->bands[b];
        double variance = 0;
        for (int64_t k = 0; k < band->count; k++)
            variance += band->scales[k] > 0
                            ? process->amplitudes[band->targets[k]] / pow(band->scales[k], 2)
                            : 0;
        band->doubt = process->doubt;
        bf_raise_scores(&model->pool, band, caution * sqrt(variance / (double)band->count),
                        process->held_out.rows.total);
    }
}
