#include "train/derivatives.h"

#include "base/matrix.h"
#include "model/network_family.h"
#include "train/recipe.h"
#include "train/wild.h"

/* In a network's loss, all slopes of a row together count as this many of its values. */
static const double SLOPES_WORTH = 0.3;

/* As `predict` heads it. Null on an error. */
static const char *meaning_of(const bf_fit *fit, int64_t column)
{
    const bendfit_model *model = fit->model;
    return bf_print(fit->pool, "d%s/d%s", model->link.targets[column / model->inputs].name,
                    model->columns.each[column % model->inputs].name);
}

static const char *name_of(const bf_fit *fit, int64_t column)
{
    const char *const *names = fit->derivatives->names;
    return names && names[column] ? names[column]
                                  : bf_print(fit->pool, "%lld", (long long)column + 1);
}

bool bf_refuse_derivative(const bf_fit *fit, int64_t column, bool all, const char *evidence)
{
    const char *name = name_of(fit, column), *meaning = meaning_of(fit, column);
    return name && meaning && evidence &&
           bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                   "the derivatives in column \"%s\" (taken as %s)%s contradict the values: %s. "
                   "Check the columns' order, signs and units. If they are right but noisy, or "
                   "follow a ripple that the rows are too far apart for, leave them blank",
                   name, meaning, all ? " and those after it" : "", evidence);
}

/* Null if there is none. */
static const char *obstacle(const bf_fit *fit)
{
    const bf_options *options = fit->options;
    if (fit->job->processes)
        return "over processes";
    if (bf_named_model(options) == BF_MODEL_LINEAR)
        return "by a linear model";
    if (bf_named_model(options) == BF_MODEL_KERNEL)
        return bf_is_set(options, BF_OPT_BANDWIDTH) ? "with a named bandwidth" : NULL;
    if (bf_integer(options, BF_OPT_BENDS, 0) > 0)
        return "with bends";
    const bf_solver *named = bf_named_solver(options);
    bf_recipe recipe = bf_plain_recipe(named                               ? named
                                       : bf_options_allow(options, &bf_lm) ? &bf_lm
                                                                           : &bf_adam,
                                       0);
    bf_obey_options(&recipe, options);
    if (fit->start)
        bf_shape_like(&recipe, bf_network_of(&fit->start->core));
    return bf_slope_obstacle(&recipe);
}

bool bf_check_derivatives(const bf_fit *fit)
{
    if (!fit->derivatives)
        return true;
    if (fit->model->link.loss != &bf_squared_loss)
        return bf_fail(fit->job->error, BENDFIT_ERROR_OPTION,
                       "derivatives need loss \"squared\", not \"%s\"",
                       fit->model->link.loss->name);
    if (obstacle(fit))
        return bf_fail(fit->job->error, BENDFIT_ERROR_OPTION,
                       "derivatives cannot be learnt %s; they need the tuned kernel model, or one "
                       "smooth hidden layer under lm or lbfgs, in one process",
                       obstacle(fit));
    const bendfit_matrix *values = &fit->derivatives->values;
    for (int64_t i = 0; i < values->rows; i++)
        for (int64_t j = 0; j < values->columns; j++)
            if (fabs(bf_at(values, i, j)) > BF_LARGEST && name_of(fit, j))
                return bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                               "row %lld, column \"%s\": the derivative %g is past the limit of "
                               "1e150; leave it blank, or NaN, if it is not known",
                               (long long)i + 1, name_of(fit, j), bf_at(values, i, j));
    fit->model->report.derivatives = 0;
    return bf_ok(fit->job->error);
}

double bf_largest_rise(const bf_fit *fit, int64_t target)
{
    const bf_samples *samples = &fit->samples;
    const bendfit_column *inputs = fit->model->columns.each,
                         *own = inputs + samples->inputs + target;
    double largest = 0;
    for (int64_t i = 0; fit->derivatives && i < samples->rows; i++)
        for (int64_t j = 0; j < samples->inputs; j++)
            largest = fmax(largest, fabs(bf_at(&fit->derivatives->values, bf_origin(samples, i),
                                               target * samples->inputs + j)) *
                                        (inputs[j].high - inputs[j].low));
    return fmin(BF_LARGEST, own->logarithm ? largest / own->high : largest);
}

double bf_unit_at(const bf_fit *fit, int64_t row, int64_t column)
{
    int64_t origin = bf_origin(&fit->samples, row), inputs = fit->samples.inputs;
    return bf_link_slope(&fit->model->columns.each[column],
                         column < inputs ? bf_at(&fit->data->x, origin, column)
                                         : bf_at(&fit->data->y, origin, column - inputs));
}

/* A constant column has no slopes. */
static void convert_row(const bf_fit *fit, int64_t row)
{
    const bf_samples *samples = &fit->samples;
    for (int64_t k = 0; k < samples->outputs; k++)
        for (int64_t j = 0; j < samples->inputs; j++) {
            double given =
                bf_at(&fit->derivatives->values, bf_origin(samples, row), k * samples->inputs + j);
            double run = bf_unit_at(fit, row, j),
                   slope = given * run / bf_unit_at(fit, row, samples->inputs + k);
            bf_slopes(samples, row, k)[j] = run > 0 && fabs(slope) <= BF_LARGEST ? slope : NAN;
        }
}

/* A row with a wild slope keeps only its values. The search takes no blanks, so each counts as the
 * last known slope above it. */
static void forget_wild_rows(const bf_fit *fit)
{
    const bf_samples *samples = &fit->samples;
    bf_local_pool pool = {.error = fit->job->error};
    int64_t width = samples->outputs * samples->inputs, count = 0;
    bf_samples filled = bf_samples_like(&pool, samples, width);
    double *last = bf_doubles(&pool, width);
    bool *wild = bf_allocate(&pool, samples->rows, sizeof *wild);
    if (!last || !wild)
        return;
    for (int64_t i = 0; i < 2 * samples->rows; i++) { /* twice, for the blanks at the top */
        const double *slopes = bf_slopes(samples, i % samples->rows, 0);
        for (int64_t j = 0; j < width; j++)
            last[j] = isnan(slopes[j]) ? last[j] : slopes[j];
        bf_copy(bf_cell(&filled, i % samples->rows, samples->inputs), last, width);
    }
    filled.origin = samples->origin;
    bf_find_wild_cells(&pool, &filled, &fit->model->columns,
                       &(bendfit_data){.x = fit->data->x, .y = fit->derivatives->values}, wild);
    for (int64_t i = 0; i < samples->rows; count += wild[i++])
        for (int64_t j = 0; wild[i] && j < width; j++)
            bf_slopes(samples, i, 0)[j] = NAN;
    fit->model->report.wild_derivative_rows = count ? (double)count : NAN;
}

/* A column of zeros is often a slip. It would make a kernel model sure that its input is idle, so
 * the values alone decide that. */
static void forget_zero_columns(const bf_samples *samples)
{
    int64_t width = samples->outputs * samples->inputs, count = samples->rows * width;
    for (int64_t j = 0; j < width; j++) {
        bool zeros = true;
        for (int64_t at = j; at < count && zeros; at += width)
            zeros = !(fabs(samples->slopes[at]) > 0);
        for (int64_t at = j; at < count && zeros; at += width)
            samples->slopes[at] = NAN;
    }
}

bool bf_read_slopes(bf_fit *fit)
{
    bf_samples *samples = &fit->samples;
    if (!fit->derivatives)
        return true;
    int64_t count = samples->rows * samples->outputs * samples->inputs, known = 0;
    if (!(samples->slopes = bf_doubles(fit->pool, count)))
        return false;
    for (int64_t i = 0; i < samples->rows; i++)
        convert_row(fit, i);
    forget_wild_rows(fit);
    forget_zero_columns(samples);
    double squares = 0;
    for (const double *slope = samples->slopes; slope < samples->slopes + count; slope++) {
        known += !isnan(*slope);
        squares += isnan(*slope) ? 0 : *slope * *slope;
    }
    samples->known_slopes = (double)known / (double)samples->rows;
    samples->slope_weight = squares > 0 ? SLOPES_WORTH * bf_target_variance(&fit->all) *
                                              (double)known / (squares * (double)samples->inputs)
                                        : 1;
    samples->slopes = known ? samples->slopes : NULL;
    return bf_ok(fit->job->error);
}
