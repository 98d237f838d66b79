#include "choose/baseline.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "train/blend.h"
#include "train/linear_descent.h"

/* Wide tables get fewer folds, though never fewer than two threads can solve side by side. */
bf_predictions bf_linear_baseline(const bf_folds *folds)
{
    const bf_fit *fit = folds->fit;
    bf_recipe recipe = {.settings.l2 = bf_linear_l2(fit, &folds->splits->train)};
    double work = fit->model->link.loss == &bf_squared_loss
                      ? bf_linear_work(folds->splits->train.total, (double)fit->samples.inputs,
                                       (double)fit->samples.outputs)
                      : bf_rough_descent_work(&folds->splits->train);
    int count =
        (int)fmin(folds->count, 2 * fmax(1, floor(BASELINE_BUDGET * folds->budget / (2 * work))));
    bf_member members[BF_FOLDS];
    for (int f = 0; f < count; f++)
        members[f] = bf_new_member(fit, &bf_linear_trainer, &recipe, &folds->splits[f], f);
    bf_spend_until(folds, "linear baseline", count * work);
    bf_train_members(fit, members, count);
    bf_blend blend = bf_new_blend(fit->pool, count);
    bf_add_to_blend(&blend, members, count, 1, 1);
    bf_predictions predictions = bf_blend_held_out(fit, &blend);
    if (members->model && fit->model->link.loss != &bf_squared_loss)
        bf_copy_core(&fit->model->pool, &members->model->core, &fit->model->core);
    bf_free_members(members, count);
    return predictions;
}

bf_predictions bf_predictions_for(const bf_fit *fit, const bf_predictions *all, const bf_rows *some)
{
    int64_t outputs = fit->samples.outputs, count = 0;
    bf_local_pool pool = {.error = fit->job->error};
    uint32_t *slots = bf_allocate(&pool, fit->samples.rows, sizeof *slots); /* from 1; 0 for none */
    uint32_t *index = bf_allocate(fit->pool, some->count, sizeof *index);
    double *values = bf_doubles(fit->pool, some->count * outputs);
    for (int64_t at = 0; values && at < all->rows.count; at++)
        slots[bf_row_number(&all->rows, at)] = (uint32_t)at + 1;
    for (int64_t i = 0; values && i < some->count; i++) {
        int64_t row = bf_row_number(some, i);
        if (slots[row]) {
            bf_copy(values + count * outputs, all->values + (slots[row] - 1) * outputs, outputs);
            index[count++] = (uint32_t)row;
        }
    }
    return (bf_predictions){bf_rows_of(fit->job, &fit->samples, index, count), values};
}

bf_comparison bf_compare(const bf_fit *fit, const bf_predictions *own, const bf_predictions *other,
                         double handicap)
{
    const bf_samples *samples = &fit->samples;
    const bf_loss *loss = fit->model->link.loss;
    bf_predictions theirs = bf_predictions_for(fit, other, &own->rows),
                   ours = bf_predictions_for(fit, own, &theirs.rows);
    double n = (double)ours.rows.count, divisor = ours.rows.weight * (double)samples->outputs,
           squares = 0;
    bf_comparison c = {0};
    for (int64_t i = 0; ours.values && theirs.values && i < ours.rows.count; i++) {
        const double *row = bf_row(&ours.rows, i);
        double a = handicap * bf_row_loss(loss, samples, row, ours.values + i * samples->outputs) /
                   divisor;
        double b = bf_row_loss(loss, samples, row, theirs.values + i * samples->outputs) / divisor;
        c.own += a;
        c.other += b;
        squares += (a - b) * (a - b);
    }
    c.uncertainty =
        n >= LEAST_EVIDENCE ? sqrt(fmax(0, squares - pow(c.own - c.other, 2) / n)) : INFINITY;
    return c;
}
