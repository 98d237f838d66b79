#include "choose/method.h"

#include "choose/automatic.h"
#include "train/kernel.h"
#include "train/named.h"
#include "train/resume.h"

static bool (*const NAMED[])(const bf_fit *) = {[BF_MODEL_NETWORK] = bf_fit_network,
                                                [BF_MODEL_LINEAR] = bf_fit_linear,
                                                [BF_MODEL_KERNEL] = bf_fit_kernel};

bendfit_model *bf_fit_model(const bf_job *job, const bf_options *options, const bendfit_data *data,
                            const bendfit_model *start)
{
    bf_options merged = *options;
    if ((start && !bf_inherit_options(job->error, start, &merged)) ||
        !bf_check_options(job->error, &merged))
        return NULL;
    bf_pool pool = {.error = job->error};
    bf_fit fit = {job, &merged, data, start, .pool = &pool};
    if (bf_begin_fit(&fit) &&
        (bf_is_automatic(&merged) ? bf_fit_automatically : NAMED[bf_named_model(&merged)])(&fit))
        bf_report_errors(&fit);
    bf_pool_free(&pool);
    bf_agree(job);
    return bf_model_finish(fit.model);
}
