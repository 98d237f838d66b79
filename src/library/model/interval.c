#include "model/interval.h"

#include "base/matrix.h"

#include <stdlib.h>

/* Errors sorted, over all processes, and errors stored. */
enum { MOST_USED = 20000, MOST_KEPT = 999 };

/* Lists every stride-th error, and in `used` whether it counts. */
static void list_errors(const bf_rows *rows, const double *predictions, const double *leverages,
                        int64_t output, int64_t stride, double *errors, double *used)
{
    const bf_samples *samples = rows->samples;
    for (int64_t i = 0; i < rows->count; i += stride) {
        const double *row = bf_row(rows, i);
        double error =
            predictions[i * samples->outputs + output] - bf_targets(samples, row)[output];
        double freedom = leverages ? 1 - leverages[i] : 1;
        bool usable = bf_weight(samples, row) > 0 && freedom > 1e-9;
        *errors++ = usable ? fabs(error) / freedom : 0;
        *used++ = usable;
    }
}

/* Keeps evenly spaced ranks, rounded up, so that coverage can only grow. */
static void keep(bendfit_model *model, int64_t output, double *errors, int64_t count)
{
    bf_sort(errors, count);
    int64_t kept = model->score_count = bf_min(count, output ? model->score_count : MOST_KEPT);
    for (int64_t i = 0; i < kept; i++)
        model->scores[output * kept + i] =
            errors[bf_min(count, bf_divide_up((i + 1) * (count + 1), kept + 1)) - 1];
}

bool bf_calibrate(const bf_job *job, bendfit_model *model, const bf_predictions *held_out,
                  const double *leverages)
{
    const bf_rows *rows = &held_out->rows;
    int64_t stride = bf_max(1, bf_divide_up((int64_t)rows->total, MOST_USED));
    int64_t places = 0, first = bf_items_before(job, bf_divide_up(rows->count, stride), &places);
    bf_pool pool = {.error = job->error};
    model->scores = bf_doubles(&model->pool, model->outputs * bf_min(places, MOST_KEPT));
    double *errors = bf_doubles(&pool, 2 * places);
    for (int64_t k = 0; errors && k < model->outputs; k++) {
        bf_zero(errors, 2 * places);
        list_errors(rows, held_out->values, leverages, k, stride, errors + first,
                    errors + places + first);
        bf_sum(job, errors, 2 * places);
        int64_t count = 0;
        for (int64_t i = 0; i < places; i++)
            if (errors[places + i] > 0)
                errors[count++] = errors[i];
        keep(model, k, errors, count);
    }
    bf_pool_free(&pool);
    return bf_ok(job->error);
}

bool bf_interval(bf_error *error, const bendfit_model *model, const bendfit_matrix *x, double level,
                 const bendfit_buffer *y, const bendfit_buffer *lower, const bendfit_buffer *upper)
{
    if (!(level > 0 && level <= MOST_KEPT / (MOST_KEPT + 1.0)))
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT,
                       "the level is %g; it must be above 0 and at most 0.999", level);
    int64_t rank = bf_max(1, (int64_t)ceil(level * (double)(model->score_count + 1) - 1e-9));
    if (rank > model->score_count)
        return bf_fail(error, BENDFIT_ERROR_DATA,
                       "a %g%% interval needs the errors of at least %.0f held-out rows, and this "
                       "model has %lld; fit it on more rows, with the default solver or with "
                       "validation",
                       100 * level, ceil(level / (1 - level) - 1e-9),
                       (long long)model->score_count);
    for (int64_t i = 0; i < x->rows; i++) {
        double away = 1 + 5 * bf_distance_outside(&model->columns, x->data + i * x->row_stride,
                                                  x->column_stride);
        for (int64_t k = 0; k < model->outputs; k++) {
            double half = away * away * model->scores[k * model->score_count + rank - 1];
            double value = *bf_place(y, i, k);
            *bf_place(lower, i, k) = bf_link_moved(&model->link.targets[k], value, -half);
            *bf_place(upper, i, k) = bf_link_moved(&model->link.targets[k], value, half);
        }
    }
    return true;
}
