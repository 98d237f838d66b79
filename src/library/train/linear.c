/* Linear least squares on a basis. Polynomials get one step of refinement by the corrected
 * semi-normal equations (Bjorck 1987), with the gradient taken from the user's own numbers in
 * extended precision. That gives full accuracy even where the residuals are large. */
#include "train/fit.h"

#include "base/matrix.h"
#include "model/linear_family.h"
#include "train/linear_descent.h"

#include <float.h>

/* Refinement multiplies the error by about the square of this times DBL_EPSILON. */
static const double WORST_REFINABLE = 1e6;

typedef struct design {
    const bf_linear *linear;
    const bf_rows *rows;
} design;

static void fill_terms(const void *source, int64_t i, double *out, double *scratch)
{
    const design *d = source;
    const bf_basis *basis = &d->linear->basis;
    const double *row = bf_row(d->rows, i);
    if (!bf_basis_is_plain(basis->choice))
        bf_basis_tables(basis, row, 0, scratch);
    bf_basis_values(basis, row, scratch, out);
    if (!basis->choice.intercept)
        memmove(out, out + 1, (size_t)d->linear->terms * sizeof *out);
    bf_weigh_row(d->rows->samples, row, out, d->linear->terms);
}

static bool solve(const bf_job *job, bf_pool *pool, bendfit_model *model, bf_basis_choice choice,
                  design *source, double l2, bf_least_squares *problem)
{
    if (!bf_core_as_linear(&model->pool, &model->core, choice))
        return false;
    const bf_linear *linear = source->linear = bf_linear_of(&model->core);
    const bf_rows *rows = source->rows;
    *problem = (bf_least_squares){.rows = rows->count,
                                  .terms = linear->terms,
                                  .targets = model->outputs,
                                  .fill = fill_terms,
                                  .source = source,
                                  .scratch = model->inputs * linear->basis.functions,
                                  .ridge = l2 * (double)model->outputs * rows->weight,
                                  .free_terms = choice.intercept,
                                  .cutoff = 8 * DBL_EPSILON *
                                            fmax(sqrt(rows->total), (double)linear->terms)};
    if (bf_solve_least_squares(job, pool, problem))
        bf_copy(model->core.theta, problem->solution, model->core.size);
    return bf_ok(job->error);
}

bool bf_solve_linear(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2)
{
    bf_local_pool pool = {.error = job->error};
    bf_least_squares problem;
    return solve(job, &pool, model, BF_PLAIN_BASIS, &(design){.rows = rows}, l2, &problem);
}

typedef struct refinement {
    const bf_fit *fit;
    bf_meter meter;
    int64_t parts;
    long double *sums[BF_MAX_PARTS]; /* terms x outputs, then scratch */
} refinement;

static long double precisely_scaled(const bendfit_column *column, double value)
{
    return bf_logged(column, value) - (long double)column->shift;
}

static void precise_terms(const bendfit_model *model, const bendfit_matrix *x, int64_t row,
                          long double *table, long double *terms)
{
    const bf_basis *basis = &bf_linear_of(&model->core)->basis;
    for (int64_t j = 0; j < model->inputs; j++) {
        long double *f = table + j * basis->functions;
        long double u =
            precisely_scaled(&model->columns.each[j], bf_at(x, row, j)) * model->columns.factors[j];
        f[1] = u;
        for (int64_t k = 2; k < basis->functions; k++)
            f[k] =
                basis->choice.intercept ? 2 * u * f[k - 1] - (k > 2 ? f[k - 2] : 1) : u * f[k - 1];
    }
    terms[0] = 1;
    for (int64_t t = 1; t < basis->count; t++) {
        bf_term term = basis->terms[t];
        terms[t] = terms[term.parent] * table[term.input * basis->functions + term.function];
    }
}

/* For one row. Extended precision has no vectors. */
static double precise_work(const bendfit_model *model)
{
    return 60 * (double)model->core.size;
}

static void sum_gradient(void *argument, int64_t part, int seat)
{
    refinement *r = argument;
    const bendfit_model *model = r->fit->model;
    const bf_linear *linear = bf_linear_of(&model->core);
    const bendfit_data *data = r->fit->data;
    long double *sums = r->sums[part], *all_terms = sums + model->core.size;
    const long double *terms = all_terms + !linear->basis.choice.intercept;
    bf_range range = bf_part(r->fit->split.train.count, r->parts, part);
    int64_t between_polls = 1 + (int64_t)(BF_POLL_WORK / precise_work(model));
    for (int64_t i = range.first, end = i + range.count; i < end; i++) {
        if ((i - range.first) % between_polls == 0 &&
            !bf_may_work(&r->meter, seat,
                         (double)bf_min(between_polls, end - i) * precise_work(model)))
            return;
        int64_t row = bf_origin(&r->fit->samples, bf_row_number(&r->fit->split.train, i));
        precise_terms(model, &data->x, row, all_terms + linear->basis.count, all_terms);
        for (int64_t k = 0; k < model->outputs; k++) {
            const bendfit_column *column = &model->link.targets[k];
            long double residual =
                column->scale > 0
                    ? precisely_scaled(column, bf_at(&data->y, row, k)) / column->scale
                    : 0;
            for (int64_t t = 0; t < linear->terms; t++)
                residual -= terms[t] * model->core.theta[t * model->outputs + k];
            residual *= data->weights ? data->weights[row] : 1;
            for (int64_t t = 0; t < linear->terms; t++)
                sums[t * model->outputs + k] += terms[t] * residual;
        }
    }
}

/* What to add to the parameters; null if refinement does not apply, or meets a stop. */
static double *refine(const bf_job *job, const bf_fit *fit, const bf_least_squares *problem)
{
    const bendfit_model *model = fit->model;
    const bf_linear *linear = bf_linear_of(&model->core);
    const bf_basis *basis = &linear->basis;
    if (!fit->data || basis->choice.kind != BF_POLY || !problem->triangle.values ||
        !(problem->largest < WORST_REFINABLE * problem->smallest))
        return NULL;
    int64_t rows = fit->split.train.count;
    double solving_work = 16 * (double)linear->terms * (double)linear->terms;
    refinement r = {
        fit,
        {.job = job,
         .total = (double)rows * precise_work(model) + (double)model->outputs * solving_work},
        .parts = bf_light_parts(rows, model->core.size)};
    for (int64_t part = 0; part < r.parts; part++)
        r.sums[part] = bf_allocate(
            fit->pool, model->core.size + basis->count + basis->inputs * basis->functions,
            sizeof(long double));
    double *step = bf_doubles(fit->pool, linear->terms);
    double *correction = bf_doubles(fit->pool, model->core.size);
    if (!correction)
        return NULL;
    bf_meter_each(&r.meter, r.parts, sum_gradient, &r);
    for (int64_t k = 0; k < model->outputs; k++) {
        bf_may_work(&r.meter, 0, solving_work);
        if (bf_cut_short(&r.meter))
            return NULL;
        for (int64_t t = 0, at = k; t < linear->terms; t++, at += model->outputs) {
            bool penalised = t >= problem->free_terms && bf_rank(fit->job) == 0;
            long double sum = penalised ? -(long double)problem->ridge * model->core.theta[at] : 0;
            for (int64_t part = 0; part < r.parts; part++)
                sum += r.sums[part][at];
            step[t] = (double)sum;
        }
        bf_sum(fit->job, step, linear->terms);
        bf_solve_normal_equations(problem, step);
        for (int64_t t = 0; t < linear->terms; t++)
            correction[t * model->outputs + k] = step[t];
    }
    return correction;
}

/* Adds the predictions for one fold, by a model like the fit's that has not seen it. False if that
 * is cut short. */
static bool predict_fold(const bf_job *job, const bf_fit *fit, int fold, uint32_t *index,
                         bf_predictions *all)
{
    bf_local_pool pool = {.error = job->error};
    int64_t total = fit->places.total, outputs = fit->model->outputs;
    bf_split split =
        bf_split_at(job, &pool, &fit->places, bf_part(total, BF_FOLDS, fold), (bf_range){0, total});
    if (!bf_split_usable(&split))
        return bf_ok(job->error);
    bendfit_model *model = bf_model_like(job->error, fit->model);
    bf_least_squares problem;
    bool whole =
        model &&
        solve(job, &pool, model, bf_linear_of(&fit->model->core)->basis.choice,
              &(design){.rows = &split.train}, bf_number(fit->options, BF_OPT_L2, 0), &problem) &&
        !problem.cut_short;
    const double *values =
        whole ? bf_predict_rows(job, &pool, model, &split.held_out).values : NULL;
    for (int64_t i = 0; values && i < split.held_out.count; i++) {
        bf_copy(all->values + all->rows.count * outputs, values + i * outputs, outputs);
        index[all->rows.count++] = (uint32_t)bf_row_number(&split.held_out, i);
    }
    bendfit_model_free(model);
    return whole;
}

/* A row that is left out alone is still known by the rest of its group, so leverages would give far
 * too narrow intervals. False if there is no fold to go by, as with a single group. */
static bool calibrate_by_groups(const bf_job *job, const bf_fit *fit)
{
    uint32_t *index = bf_allocate(fit->pool, fit->samples.rows, sizeof *index);
    bf_predictions all = {.values = bf_doubles(fit->pool, fit->samples.rows * fit->model->outputs)};
    for (int fold = 0; all.values && fold < BF_FOLDS; fold++) {
        bf_job part = bf_job_between(job, (double)fold / BF_FOLDS, (fold + 1.0) / BF_FOLDS);
        bf_poll_within(&part, 0);
        if (!predict_fold(&part, fit, fold, index, &all))
            break;
    }
    all.rows = bf_rows_of(job, &fit->samples, index, all.rows.count);
    return all.rows.weight > 0 && bf_report_held_out(fit, &all);
}

/* The automatic choice has folds of its own. */
static bool needs_folds(const bf_fit *fit)
{
    return fit->places.grouped && fit->split.held_out.total == 0 && !bf_is_automatic(fit->options);
}

static void calibrate(const bf_job *job, const bf_fit *fit, bf_least_squares *problem)
{
    if (fit->split.held_out.total > 0 || problem->cut_short)
        return;
    if (needs_folds(fit) && (calibrate_by_groups(job, fit) || bf_stopped(job)))
        return;
    bf_fit own = *fit;
    own.job = job;
    bf_calibrate_by_leverage(&own, problem);
}

double bf_linear_l2(const bf_fit *fit, const bf_rows *rows)
{
    return bf_number(fit->options, BF_OPT_L2, fit->model->link.classified ? 0.5 / rows->total : 0);
}

bool bf_fit_linear(const bf_fit *fit)
{
    bendfit_model *model = fit->model;
    bf_basis_choice choice =
        bf_is_set(fit->options, BF_OPT_BASIS) ? fit->options->basis : BF_PLAIN_BASIS;
    choice.intercept = bf_integer(fit->options, BF_OPT_INTERCEPT, true);
    double l2 = bf_linear_l2(fit, &fit->split.train);
    design source = {.rows = &fit->split.train};
    bf_least_squares problem;
    if (!bf_is_automatic(fit->options))
        bf_begin_stage(fit->job, "fitting", 1);
    if (model->link.loss != &bf_squared_loss)
        return bf_descend_fully(fit->job, model, choice, &fit->split.train, l2);
    double solved = needs_folds(fit) ? 0.1 : 0.7, refined = 1.2 * solved;
    bf_job solving = bf_job_between(fit->job, 0, solved),
           refining = bf_job_between(fit->job, solved, refined),
           calibrating = bf_job_between(fit->job, refined, 1);
    if (!solve(&solving, fit->pool, model, choice, &source, l2, &problem))
        return false;
    const double *correction = refine(&refining, fit, &problem);
    bf_find_coefficients(fit->job->error, model, correction);
    for (int64_t i = 0; correction && i < model->core.size; i++)
        model->core.theta[i] += correction[i];
    model->report.solver = problem.by_dgelsd && !problem.cut_short ? "dgelsd" : "qr";
    model->report.rank = problem.cut_short ? NAN : (double)problem.rank;
    if (bf_ok(fit->job->error))
        calibrate(&calibrating, fit, &problem);
    if (bf_stopped(fit->job))
        model->report.stop = bf_stopped(fit->job);
    return bf_ok(fit->job->error);
}
