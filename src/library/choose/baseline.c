#include "choose/baseline.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "train/blend.h"

bf_predictions bf_linear_baseline(const bf_folds *folds)
{
    const bf_fit *fit = folds->fit;
    bf_recipe recipe = {.settings.l2 = bf_number(fit->options, BF_OPT_L2, 0)};
    bf_member members[BF_FOLDS];
    for (int f = 0; f < folds->count; f++)
        members[f] = bf_new_member(fit, &bf_linear_trainer, &recipe, &folds->splits[f], f);
    bf_train_members(fit, members, folds->count);
    bf_blend blend = bf_new_blend(fit->pool, folds->count);
    bf_add_to_blend(&blend, members, folds->count, 1, 1);
    bf_predictions predictions = bf_blend_held_out(fit, &blend);
    bf_free_members(members, folds->count);
    return predictions;
}

bf_predictions bf_predictions_for(const bf_fit *fit, const bf_predictions *all, const bf_rows *some)
{
    int64_t outputs = fit->samples.outputs;
    bf_predictions found = {*some, bf_doubles(fit->pool, some->count * outputs)};
    for (int64_t at = 0, i = 0; found.values && at < all->rows.count && i < some->count; at++)
        if (bf_row_number(&all->rows, at) == bf_row_number(some, i))
            bf_copy(found.values + i++ * outputs, all->values + at * outputs, outputs);
    return found;
}

bool bf_clearly_better(const bf_fit *fit, const bf_predictions *own, const bf_predictions *baseline,
                       double handicap)
{
    const bf_samples *samples = &fit->samples;
    const bf_loss *loss = fit->model->link.loss;
    const double *other = bf_predictions_for(fit, baseline, &own->rows).values;
    double sum = 0, squares = 0, n = (double)own->rows.count;
    for (int64_t i = 0; other && i < own->rows.count; i++) {
        const double *row = bf_row(&own->rows, i);
        double gain =
            bf_row_loss(loss, samples, row, other + i * samples->outputs) -
            handicap * bf_row_loss(loss, samples, row, own->values + i * samples->outputs);
        sum += gain;
        squares += gain * gain;
    }
    return n >= LEAST_EVIDENCE && sum > sqrt(fmax(0, squares - sum * sum / n));
}
