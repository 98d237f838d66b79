#include "choose/automatic.h"

#include "choose/bent.h"
#include "choose/candidates.h"
#include "choose/choice.h"
#include "choose/policy.h"
#include "choose/targets.h"
#include "train/components.h"
#include "train/kernel.h"
#include "train/named.h"

/* Where trials are not possible. Over processes, a tenth of the rows may stop the training. */
static bool fit_by_size(const bf_fit *fit, bool hold_out, const char *reason)
{
    bf_recipe recipe = bf_recipe_by_size(fit);
    bf_fit narrowed = *fit;
    if (hold_out) {
        bf_split split =
            bf_split_at(fit->job, fit->pool, &fit->places, bf_part(fit->places.total, BF_FOLDS, 0),
                        (bf_range){0, fit->places.total});
        narrowed.split = bf_split_usable(&split) ? split : fit->split;
    }
    fit->model->report.choice = bf_print(
        &fit->model->pool, "%s, by the size of the problem, since %s", recipe.solver->name, reason);
    return bf_fit_recipe(&narrowed, &recipe) && bf_report_errors(&narrowed);
}

bool bf_fit_automatically(bf_fit *fit, const bf_look *look)
{
    fit->model->report.automatic = true;
    if (fit->job->processes)
        return fit_by_size(fit, !bf_is_set(fit->options, BF_OPT_VALIDATION),
                           "the rows are spread over processes");
    if (bf_number(fit->options, BF_OPT_VALIDATION, 1) == 0)
        return fit_by_size(fit, false, "no rows may be held out");
    if (look->only_slopes_bend && look->tuning.vector && bf_may_choose(fit->options, BF_KERNEL)) {
        fit->model->report.choice = "a kernel model, since only the derivatives show the shape";
        return bf_fit_kernel(fit, &look->tuning);
    }
    if (!bf_find_components(fit))
        return false;
    bf_folds folds = bf_make_folds(
        fit, bf_may_bend(fit->options) &&
                 (!look->tuning.vector || look->tuning.noise > NOISE_THAT_MAY_VANISH));
    if (folds.count == 0 && !bf_may_choose(fit->options, BF_LINEAR))
        return fit_by_size(fit, false, "no rows can be held out");
    if (folds.count == 0) {
        fit->model->report.choice = "the linear model, since no rows can be held out";
        return bf_fit_linear(fit);
    }
    if (!bf_choose_by_noise(&folds, look))
        bf_choose(&folds, &look->tuning);
    return bf_ok(fit->job->error);
}
