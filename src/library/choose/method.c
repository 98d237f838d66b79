#include "choose/method.h"

#include "choose/automatic.h"
#include "choose/smallest.h"
#include "train/agreement.h"
#include "train/components.h"
#include "train/derivatives.h"
#include "train/kernel.h"
#include "train/knots.h"
#include "train/named.h"
#include "train/resume.h"
#include "train/scale.h"

static bool fit_by_method(bf_fit *fit)
{
    if (bf_is_set(fit->options, BF_OPT_MAX_ERROR))
        return bf_fit_within_bound(fit);
    bf_read_slopes(fit);
    bf_look look = bf_take_a_look(fit);
    if (!bf_ok(fit->job->error) || !bf_scale_fit(fit))
        return false;
    fit->bends = bf_place_knots(fit, fit->start ? 0 : bf_integer(fit->options, BF_OPT_BENDS, 0));
    if (bf_is_automatic(fit->options))
        return bf_fit_automatically(fit, &look);
    if (bf_named_model(fit->options) == BF_MODEL_KERNEL)
        return (!look.tuning.vector || bf_find_components(fit)) && bf_fit_kernel(fit, &look.tuning);
    return bf_named_model(fit->options) == BF_MODEL_LINEAR ? bf_fit_linear(fit)
                                                           : bf_fit_network(fit);
}

bendfit_model *bf_fit_model(const bf_job *job, const bf_options *options, const bendfit_data *data,
                            const bendfit_derivatives *derivatives, const bendfit_model *start)
{
    bf_options merged = *options;
    if ((start && !bf_inherit_options(job->error, start, &merged)) ||
        !bf_check_options(job->error, &merged))
        return NULL;
    bf_pool pool = {.error = job->error};
    bf_fit fit = {job, &merged, data, derivatives, start, .pool = &pool};
    if (bf_begin_fit(&fit) && bf_check_derivatives(&fit) && fit_by_method(&fit) &&
        bf_report_errors(&fit))
        bf_check_misfit(&fit);
    bf_pool_free(&pool);
    bf_agree(job);
    return bf_model_finish(fit.model);
}
