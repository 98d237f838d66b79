/* A kernel model takes a column of derivatives that fits nothing else for noise, and a network that
 * was misled by one loses the race. So a model that predicts well shows such a column up. */
#include "train/agreement.h"

#include "base/matrix.h"
#include "train/derivatives.h"

enum { MOST_ROWS = 256, LEAST_ROWS = 8 };

/* To misfit, a slope must be off by this part of its size, */
static const double RELATIVE_MISFIT = 0.15;
/* and by this many deviations of the target for one of the input, */
static const double LEAST_MISFIT = 1e-3;
/* plus this many times the held-out error. A model can ripple faster only among dense rows. */
static const double RIPPLE = 30;

typedef struct votes {
    int64_t known, misfits;
    double least; /* misfit that counts */
} votes;

static double deviation_of(const bf_rows *rows, int64_t column)
{
    double sum = 0, squares = 0, n = (double)rows->count;
    for (int64_t i = 0; i < rows->count; i++)
        sum += *bf_cell(rows->samples, i, column);
    for (int64_t i = 0; i < rows->count; i++)
        squares += pow(*bf_cell(rows->samples, i, column) - sum / n, 2);
    return sqrt(squares / n);
}

static void set_thresholds(const bf_fit *fit, votes *each)
{
    int64_t inputs = fit->samples.inputs;
    double ripple = fmax(RIPPLE, 3 * pow(fit->all.total, 1 / (double)inputs));
    for (int64_t k = 0; k < fit->samples.outputs; k++) {
        const double *errors = fit->model->target_errors + 3 * k;
        double least = (LEAST_MISFIT + ripple * sqrt(errors[0] / errors[2])) *
                       deviation_of(&fit->all, inputs + k);
        for (int64_t j = 0; j < inputs; j++)
            each[k * inputs + j].least = least / deviation_of(&fit->all, j);
    }
}

/* The samples have forgotten any column of zeros. */
static double given_slope(const bf_fit *fit, int64_t row, int64_t column)
{
    if (bf_at(&fit->derivatives->values, bf_origin(&fit->samples, row), column) == 0)
        return 0;
    return fit->samples.slopes ? bf_slopes(&fit->samples, row, 0)[column] : NAN;
}

bool bf_check_misfit(const bf_fit *fit)
{
    const bf_samples *samples = &fit->samples;
    const bf_core *core = &fit->model->core;
    if (!fit->derivatives || !fit->model->target_errors)
        return true;
    bf_local_pool pool = {.error = fit->job->error};
    int64_t width = samples->outputs * samples->inputs, rows = bf_min(samples->rows, MOST_ROWS);
    bf_query query = {core,
                      fit->job->kernels,
                      .pitch = samples->pitch,
                      .rows = 1,
                      .scratch = bf_doubles(&pool, core->family->scratch(core, 1)),
                      .y = bf_doubles(&pool, samples->outputs),
                      .jacobian = bf_doubles(&pool, width)};
    votes *each = bf_allocate(&pool, width, sizeof *each);
    if (!each)
        return false;
    set_thresholds(fit, each);
    for (int64_t i = 0; i < rows; i++) {
        int64_t row = i * samples->rows / rows;
        query.x = bf_cell(samples, row, 0);
        core->family->evaluate(&query);
        for (int64_t at = 0; at < width; at++) {
            double given = given_slope(fit, row, at), own = query.jacobian[at],
                   misfit = fabs(own - given);
            each[at].known += !isnan(given);
            each[at].misfits +=
                misfit > each[at].least && misfit > RELATIVE_MISFIT * fmax(fabs(own), fabs(given));
        }
    }
    for (int64_t at = 0; at < width; at++)
        if (each[at].known >= LEAST_ROWS && 2 * each[at].misfits > each[at].known)
            return bf_refuse_derivative(fit, at, false,
                                        "in most rows they are far from the slope of a model that "
                                        "predicts held-out rows well");
    return true;
}
