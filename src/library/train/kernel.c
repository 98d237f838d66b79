/* Kernel ridge regression: (K + ridge W^-1) theta = y, where W holds the rows' weights and
 * ridge = l2 * outputs * sum of weights. Near-copies are merged first.
 *
 * Past BF_KERNEL_ROWS, a random subset of the rows serves as centres. Rows without noise need no
 * more than that. Otherwise least squares on all rows minimises the same objective over a smaller
 * subset (Williams and Seeger 2001). */
#include "train/kernel.h"

#include "base/matrix.h"
#include "linalg/blas.h"
#include "train/calibrate.h"
#include "train/process.h"

enum { RIDGE_ROWS = 2048, SUBSET_CENTRES = BF_QUICK_POINTS };

/* Under a named bandwidth, the ridges to try are sqrt(10) to these powers. */
enum { LOWEST_POWER = -24, FIRST_POWER = -4, HIGHEST_POWER = 4 };

double bf_named_ridge(const bf_fit *fit)
{
    return bf_number(fit->options, BF_OPT_L2, NAN) * (double)fit->samples.outputs *
           fit->split.train.total;
}

bf_tuning bf_retune(const bf_fit *fit, const bf_rows *rows, const bf_tuning *tuning, double ridge)
{
    bf_points points = bf_draw_points(fit, rows, BF_RETUNING_ROWS);
    if (!bf_ok(fit->job->error) || points.rows.count < BF_TUNING_ROWS * 5 / 4)
        return *tuning;
    return bf_tune(fit->job, fit->pool, &(bf_tuning_task){&points, .ridge = ridge}, tuning);
}

typedef struct search {
    const bf_fit *fit;
    bf_points points;
    bf_kernel_recipe recipe;
    int powers[2];
    double errors[2];
} search;

static void try_ridge(const bf_job *job, void *argument, int64_t index)
{
    search *s = argument;
    bf_kernel_recipe recipe = s->recipe;
    recipe.noise.own = pow(10, s->powers[index] / 2.0);
    bendfit_model *model = bf_model_like(job->error, s->fit->model);
    bf_predictions left_out = {
        s->points.rows,
        model ? bf_doubles(&model->pool, s->points.rows.count * model->outputs) : NULL};
    s->errors[index] = INFINITY;
    if (left_out.values && !bf_stopped(job) &&
        bf_solve_kernel(job, model, &s->points, &recipe, left_out.values))
        s->errors[index] = bf_score_predictions(job, &model->link, &left_out).loss;
    bendfit_model_free(model);
}

/* Downhill in the error of rows left out: by double steps, then by single ones. */
static double search_ridge(const bf_fit *fit, const bf_kernel_recipe *recipe)
{
    search s = {fit, bf_draw_points(fit, &fit->split.train, RIDGE_ROWS), *recipe,
                .powers = {FIRST_POWER}};
    bf_job_each(fit->job, 1, try_ridge, &s);
    double least = s.errors[0], before = INFINITY, fraction = 0;
    int best = FIRST_POWER;
    for (int step = 2; step > 0 && bf_ok(fit->job->error); step -= !(least < 0.999 * before)) {
        bf_begin_stage(fit->job, "tuning", fraction += (0.9 - fraction) / 4);
        s.powers[0] = (int)bf_max(best - step, LOWEST_POWER);
        s.powers[1] = (int)bf_min(best + step, HIGHEST_POWER);
        bf_job_each(fit->job, 2, try_ridge, &s);
        before = least;
        for (int i = 0; i < 2; i++)
            if (s.errors[i] < least) {
                least = s.errors[i];
                best = s.powers[i];
            }
    }
    fit->model->report.tuning_rows = s.points.rows.total;
    return pow(10, best / 2.0);
}

typedef struct subset {
    const bf_fit *fit;
    const bf_centres *centres;
    const double *factor; /* of the centres' K, times the root of the ridge */
} subset;

/* The training rows, and then rows whose squares add up to the penalty. */
static void fill_subset(const void *source, int64_t i, double *out, double *scratch)
{
    const subset *s = source;
    const bf_rows *train = &s->fit->split.train;
    int64_t terms = s->centres->count;
    if (i < train->count) {
        bf_bumps(s->fit->job->kernels, s->centres, bf_row(train, i), scratch + s->centres->pitch,
                 scratch);
        bf_copy(out, scratch, terms);
        bf_weigh_row(train->samples, bf_row(train, i), out, terms);
        return;
    }
    bf_zero(out, terms + train->samples->outputs);
    for (int64_t t = i - train->count; t < terms; t++)
        out[t] = s->factor[t * terms + i - train->count];
}

static bool fit_subset(const bf_fit *fit, const bf_points *points, const bf_kernel_recipe *recipe)
{
    bendfit_model *model = fit->model;
    const bf_rows *train = &fit->split.train;
    int64_t n = points->rows.count;
    const bf_centres *centres = bf_place_centres(model, points, recipe, 0);
    double *factor = bf_doubles(fit->pool, n * n), *v = bf_doubles(fit->pool, model->inputs);
    if (!v)
        return false;
    bf_kernel_matrix(fit->job->kernels, centres, v, factor);
    for (int64_t i = 0; i < n;
         i++) /* K is singular to rounding, so it needs a little ridge itself */
        factor[i * n + i] += 1e-10;
    if (!bf_cholesky(n, factor))
        return bf_fail(fit->job->error, BENDFIT_ERROR_NUMERICAL, "the kernel matrix has no factor");
    for (int64_t at = 0; at < n * n; at++)
        factor[at] *= sqrt(recipe->noise.own * train->weight / train->total);
    subset source = {fit, centres, factor};
    bf_least_squares problem = {.rows = train->count + n,
                                .terms = n,
                                .targets = model->outputs,
                                .fill = fill_subset,
                                .source = &source,
                                .scratch = centres->pitch + model->inputs,
                                .cutoff = 1e-14};
    if (!bf_solve_least_squares(fit->job, fit->pool, &problem))
        return false;
    bf_copy(model->core.theta, problem.solution, model->core.size);
    model->report.solver = problem.by_dgelsd && !problem.cut_short ? "dgelsd" : "qr";
    return problem.cut_short || bf_calibrate_by_leverage(fit, &problem);
}

static void report_left_out(const bf_fit *fit, const bf_predictions *left_out)
{
    fit->model->report.solver = "cholesky";
    fit->model->report.leave_one_out_mse =
        bf_score_predictions(fit->job, &fit->model->link, left_out).error;
    if (fit->split.held_out.count == 0)
        bf_report_targets(fit, left_out, BF_OWN_ERROR);
}

/* False, with no error, if the matrix is singular. */
static bool fit_plain(const bf_fit *fit, const bf_points *points, const bf_kernel_recipe *recipe)
{
    bf_predictions left_out = {points->rows,
                               bf_doubles(fit->pool, points->rows.count * fit->model->outputs)};
    if (!left_out.values || !bf_solve_kernel(fit->job, fit->model, points, recipe, left_out.values))
        return false;
    report_left_out(fit, &left_out);
    return bf_calibrate(fit->job, fit->model, &left_out, NULL);
}

static bool fit_tuned(const bf_fit *fit, const bf_points *points, const bf_tuning *tuning)
{
    bool validated = fit->split.held_out.count > 0;
    bf_process process;
    if (!bf_fit_process(fit, fit->model, points, tuning, !validated, &fit->split.held_out,
                        &process))
        return false;
    if (validated)
        bf_report_held_out(fit, &process.held_out);
    else
        report_left_out(fit, &process.held_out);
    bf_calibrate_process(fit, &process, 1);
    return bf_ok(fit->job->error);
}

bool bf_fit_kernel(const bf_fit *fit, const bf_tuning *first)
{
    const bf_rows *train = &fit->split.train;
    bf_report *report = &fit->model->report;
    bf_kernel_recipe recipe = {bf_number(fit->options, BF_OPT_BANDWIDTH, 0),
                               .noise.own = bf_named_ridge(fit)};
    bool tuned = recipe.bandwidth == 0;
    bf_tuning tuning = {0};
    if (tuned) {
        bf_begin_stage(fit->job, "tuning", 0.7);
        tuning = bf_retune(fit, train, first, recipe.noise.own);
        report->tuning_rows = fmin(train->total, BF_RETUNING_ROWS);
    } else {
        report->bandwidth = recipe.bandwidth;
        recipe.noise.own = isnan(recipe.noise.own) ? search_ridge(fit, &recipe) : recipe.noise.own;
    }
    bf_begin_stage(fit->job, "solving", 1);
    /* Leverages cannot leave a group out, and after a stop there is no time for all the rows. */
    bool direct = train->count <= BF_KERNEL_ROWS || tuning.exact || fit->places.grouped ||
                  fit->samples.slopes || bf_stopped(fit->job);
    bf_points points = bf_draw_points(
        fit, train, direct && !bf_stopped(fit->job) ? BF_KERNEL_ROWS : SUBSET_CENTRES);
    if (!bf_ok(fit->job->error))
        return false;
    recipe = tuned ? bf_tuned_recipe(fit, &points, &tuning) : recipe;
    report->l2 = recipe.noise.own / ((double)fit->samples.outputs * train->total);
    if (!direct || !(tuned ? fit_tuned(fit, &points, &tuning) : fit_plain(fit, &points, &recipe))) {
        points = direct ? bf_draw_points(fit, train, SUBSET_CENTRES) : points;
        fit_subset(fit, &points, &recipe);
    }
    if (points.rows.count < train->count &&
        (points.rows.count == SUBSET_CENTRES || points.rows.count == BF_KERNEL_ROWS))
        report->choice =
            bf_print(&fit->model->pool, "a random subset of %lld rows serves as centres",
                     (long long)points.rows.count);
    report->stop = bf_stopped(fit->job) ? bf_stopped(fit->job) : report->stop;
    return bf_ok(fit->job->error);
}
