#include "train/scale.h"

#include "model/scaling.h"
#include "train/agreement.h"
#include "train/derivatives.h"

#include <float.h>

/* A target that is constant in the training rows may still vary in the others, or between the rows
 * by its derivatives. With a scale of 0, no error could show that. */
static void scale_flat_targets(const bf_fit *fit)
{
    for (int64_t k = 0; k < fit->model->outputs; k++) {
        bendfit_column *target = &fit->model->link.targets[k];
        double range = bf_logged(target, target->high) - bf_logged(target, target->low);
        if (target->scale == 0)
            target->scale = range > 64 * DBL_EPSILON * fmax(target->logarithm, fabs(target->shift))
                                ? range / 2
                                : bf_largest_rise(fit, k);
    }
}

bool bf_scale_fit(bf_fit *fit)
{
    const bf_options *options = fit->options;
    bendfit_model *model = fit->model;
    bf_scale targets = (bf_scale)bf_integer(options, BF_OPT_SCALE, BF_SCALE_STANDARD);
    bool intercept = bf_integer(options, BF_OPT_INTERCEPT, true);
    if (!intercept && targets != BF_SCALE_NONE)
        targets = BF_SCALE_MAGNITUDE;
    bf_scale inputs = targets;
    if (bf_is_set(options, BF_OPT_BASIS) && !bf_basis_is_plain(options->basis))
        inputs = options->basis.kind == BF_POLY && !intercept ? BF_SCALE_MAGNITUDE : BF_SCALE_RANGE;
    if (model->link.classified)
        targets = BF_SCALE_NONE;
    if (!fit->start)
        bf_learn_scaling(fit->job, &fit->split.train, inputs, targets, model->columns.each);
    if (fit->start || fit->all.total != fit->split.train.total)
        bf_widen_ranges(fit->job, &fit->all, model->columns.each);
    if (!fit->start)
        scale_flat_targets(fit);
    bf_seal_columns(&model->columns);
    return bf_scale_samples(fit->job, model->columns.each, &fit->samples) && bf_read_slopes(fit) &&
           bf_check_agreement(fit);
}
