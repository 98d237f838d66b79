/* Studies. */
#include "study/study.h"
#include "api/context.h"
#include "model/network_family.h"
#include "study/explanation.h"

bendfit_status bendfit_cross_validate(bendfit_context *context, const bendfit_data *data, int folds,
                                      bendfit_score *score)
{
    if (bf_begin(context) && bf_check_data(context, data, NULL, false) &&
        bf_require(context, score, "the place for the score"))
        BF_RUN(context, BF_THIS_PROCESS, INFINITY,
               bf_cross_validate(job, &context->options, data, folds, score));
    return bf_status(context);
}

int64_t bendfit_simplest(const bendfit_score *scores, int64_t count)
{
    int64_t best = -1;
    for (int64_t i = 0; scores && i < count; i++)
        if (!isnan(scores[i].held_out_mse) &&
            (best < 0 || scores[i].held_out_mse < scores[best].held_out_mse))
            best = i;
    int64_t simplest = best;
    for (int64_t i = 0; best >= 0 && i < count; i++)
        if (scores[i].held_out_mse <= scores[best].held_out_mse + scores[best].standard_error &&
            scores[i].parameters < scores[simplest].parameters)
            simplest = i;
    return simplest;
}

bendfit_status bendfit_diagnose(bendfit_context *context, bendfit_model *model,
                                const bendfit_data *data)
{
    if (bf_begin_using(context, model) && bf_check_data(context, data, model, false))
        BF_RUN(context, BF_THIS_PROCESS, (double)data->x.rows * (double)model->core.size,
               bf_diagnose(job, model, data));
    return bf_status(context);
}

bendfit_status bendfit_explain(bendfit_context *context, const bendfit_model *model,
                               const bendfit_data *data, bendfit_explanation *explanation)
{
    if (explanation)
        *explanation = (bendfit_explanation){0};
    if (!bf_begin_using(context, model) || !bf_require(context, data, "the data") ||
        !bf_require(context, explanation, "the place for the explanation") ||
        !bf_check_matrix(context, "x", &data->x, -1, bf_user_inputs(&model->columns)))
        return bf_status(context);
    bf_pool *pool = &context->explanation_pool;
    bf_pool_free(pool);
    BF_RUN(context, BF_THIS_PROCESS, (double)data->x.rows * (double)model->core.size,
           bf_explain(job, pool, model, data, bf_seed(&context->options), explanation));
    return bf_status(context);
}

bendfit_status bendfit_curve(bendfit_context *context, const bendfit_data *samples,
                             double max_error, int64_t segments, bendfit_model **model)
{
    if (!bf_begin_making(context, model) || !bf_check_data(context, samples, NULL, false))
        return bf_status(context);
    if (samples->x.columns != 1 || samples->y.columns != 1)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                "a curve has one input and one target, not %lld and %lld",
                (long long)samples->x.columns, (long long)samples->y.columns);
    if (!(max_error >= 0) || segments < 0)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                "neither the error nor the segments may be negative");
    BF_RUN(context, BF_THIS_PROCESS, 0, *model = bf_curve(job, samples, max_error, segments));
    return bf_status(context);
}

bendfit_status bendfit_smooth(bendfit_context *context, const bendfit_data *samples,
                              const bendfit_model *curve, bendfit_model **model)
{
    if (bf_begin_making(context, model) && bf_require_family(context, curve, &bf_network_family) &&
        (!curve->link.classified ||
         bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "a model of classes is not a curve")) &&
        bf_check_data(context, samples, curve, false))
        BF_RUN(context, BF_THIS_PROCESS, INFINITY, *model = bf_smooth(job, samples, curve));
    return bf_status(context);
}
