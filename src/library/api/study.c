/* Studies. */
#include "study/study.h"
#include "api/context.h"
#include "model/network_family.h"

typedef struct study_call {
    const bendfit_context *context;
    const bendfit_data *data;
    int64_t count; /* folds or segments */
    double max_error;
    bendfit_score *score;
    const bendfit_model *curve;
    bendfit_model **model;
} study_call;

static void cross_validate(const bf_job *job, void *argument)
{
    const study_call *c = argument;
    bf_cross_validate(job, &c->context->options, c->data, (int)c->count, c->score);
}

bendfit_status bendfit_cross_validate(bendfit_context *context, const bendfit_data *data, int folds,
                                      bendfit_score *score)
{
    if (!bf_begin(context) || !bf_check_data(context, data, NULL, false) ||
        !bf_require(context, score, "the place for the score"))
        return bf_status(context);
    return bf_run(context, BF_THIS_PROCESS, INFINITY, cross_validate,
                  &(study_call){.context = context, .data = data, .count = folds, .score = score});
}

int64_t bendfit_simplest(const bendfit_score *scores, int64_t count)
{
    return scores ? bf_simplest(scores, count) : -1;
}

static void diagnose(const bf_job *job, void *argument)
{
    const study_call *c = argument;
    (*c->model)->pool.error = job->error;
    bf_diagnose(job, *c->model, c->data);
}

bendfit_status bendfit_diagnose(bendfit_context *context, bendfit_model *model,
                                const bendfit_data *data)
{
    if (!bf_begin_change(context, model) || !bf_check_data(context, data, model, false))
        return bf_status(context);
    return bf_run(context, BF_THIS_PROCESS, (double)data->x.rows * (double)model->core.size,
                  diagnose, &(study_call){.data = data, .model = &model});
}

static void find_curve(const bf_job *job, void *argument)
{
    const study_call *c = argument;
    *c->model = bf_curve(job, c->data, c->max_error, c->count);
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
    return bf_run(
        context, BF_THIS_PROCESS, 0, find_curve,
        &(study_call){.data = samples, .count = segments, .max_error = max_error, .model = model});
}

static void smooth(const bf_job *job, void *argument)
{
    const study_call *c = argument;
    *c->model = bf_smooth(job, c->data, c->curve);
}

bendfit_status bendfit_smooth(bendfit_context *context, const bendfit_data *samples,
                              const bendfit_model *curve, bendfit_model **model)
{
    if (!bf_begin_making(context, model) ||
        !bf_require_family(context, curve, &bf_network_family) ||
        !bf_check_data(context, samples, curve, false))
        return bf_status(context);
    return bf_run(context, BF_THIS_PROCESS, INFINITY, smooth,
                  &(study_call){.data = samples, .curve = curve, .model = model});
}
