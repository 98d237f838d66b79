/* Fitting, and networks for a caller's own optimiser. */
#include "train/fit.h"

#include "api/context.h"
#include "base/matrix.h"
#include "engine/loss.h"
#include "model/coefficients.h"
#include "train/recipe.h"

typedef struct fit_call {
    const bf_options *options;
    const bendfit_data *data;
    const bendfit_model *start;
    bendfit_model **model;
} fit_call;

static void fit(const bf_job *job, void *argument)
{
    const fit_call *c = argument;
    *c->model = bf_fit_model(job, c->options, c->data, c->start);
}

/* Several passes over the rows at the least, and far more if there are several models to fit. */
static double fit_work(const bf_options *options, const bendfit_data *data,
                       const bendfit_model *start)
{
    if (bf_method(options) & (BF_AUTO | BF_KERNEL) || bf_is_set(options, BF_OPT_MEMBERS))
        return INFINITY;
    double units = start ? (double)start->size : bf_number(options, BF_OPT_HIDDEN, 50);
    return 16 * (double)data->x.rows * (double)(data->x.columns + 8) * units;
}

static bendfit_status run_fit(bendfit_context *context, const bendfit_data *data,
                              const bendfit_model *start, bendfit_model **model)
{
    bool valid = bf_ok(&context->error) && bf_check_data(context, data, start, true);
    fit_call call = {&context->options, data, start, model};
    return bf_run(context, BF_ALL_PROCESSES, valid ? fit_work(&context->options, data, start) : 0,
                  fit, &call);
}

bendfit_status bendfit_fit(bendfit_context *context, const bendfit_data *data,
                           bendfit_model **model)
{
    bf_begin_making(context, model);
    return context ? run_fit(context, data, NULL, model) : bf_status(context);
}

bendfit_status bendfit_fit_from(bendfit_context *context, const bendfit_data *data,
                                const bendfit_model *start, bendfit_model **model)
{
    if (bf_begin_making(context, model))
        bf_require(context, start, "the model to start from");
    return context ? run_fit(context, data, start, model) : bf_status(context);
}

static bool check_parameters(bf_error *error, const bendfit_model *model, const double *parameters)
{
    for (int64_t i = 0; i < model->parameters; i++)
        if (!isfinite(parameters[i]))
            return bf_fail(error, BENDFIT_ERROR_DATA, "parameter %lld is %g", (long long)i + 1,
                           parameters[i]);
    return true;
}

bendfit_status bendfit_model_new(bendfit_context *context, int64_t inputs, int64_t outputs,
                                 const double *parameters, bendfit_model **model)
{
    if (!bf_begin_making(context, model))
        return bf_status(context);
    bf_error *error = &context->error;
    bf_recipe recipe = bf_plain_recipe(&bf_adam, 0);
    bf_obey_options(&recipe, &context->options);
    bendfit_model *made = bf_model_new(error, inputs, outputs, NULL, NULL);
    if (made && bf_model_as_network(made, &recipe.hidden, recipe.activation) && parameters &&
        check_parameters(error, made, parameters))
        bf_model_unpack(made, parameters, made->theta);
    if (bf_ok(error))
        *model = made;
    else
        bf_model_free(made);
    return bf_status(context);
}

void bendfit_model_free(bendfit_model *model)
{
    bf_model_free(model);
}

static bool check_vector(bendfit_context *context, const bendfit_model *model, const double *vector,
                         int64_t count)
{
    return bf_require(context, model, "the model") && bf_require(context, vector, "the vector") &&
           (count == model->parameters || bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                                                  "the model has %lld parameters, not %lld",
                                                  (long long)model->parameters, (long long)count));
}

bendfit_status bendfit_get_parameters(bendfit_context *context, const bendfit_model *model,
                                      double *parameters, int64_t count)
{
    if (bf_begin(context) && check_vector(context, model, parameters, count))
        bf_model_pack(model, model->theta, parameters);
    return bf_status(context);
}

bendfit_status bendfit_set_parameters(bendfit_context *context, bendfit_model *model,
                                      const double *parameters, int64_t count)
{
    if (!bf_begin_change(context, model) || !check_vector(context, model, parameters, count) ||
        !check_parameters(&context->error, model, parameters))
        return bf_status(context);
    bf_model_unpack(model, parameters, model->theta);
    model->checkpoint = (bf_checkpoint){0};
    model->history.rows = model->score_count = 0;
    for (int list = 0; list < BF_LISTS; list++)
        if (list != BENDFIT_OPTIONS)
            model->facts[list].count = 0;
    if (model->family == &bf_linear_family)
        bf_find_coefficients(model, NULL);
    return bf_status(context);
}

typedef struct loss_call {
    const bendfit_model *model;
    const bendfit_data *data;
    const double *parameters;
    double l2, *loss, *gradient;
} loss_call;

static void evaluate_loss(const bf_job *job, bf_pool *pool, const loss_call *c)
{
    const bendfit_model *model = c->model;
    bf_samples samples;
    if (!bf_samples_read(job, pool, c->data, model->columns, &samples) ||
        !bf_scale_samples(job, model->columns, &samples))
        return;
    bf_rows rows = bf_rows_of(job, &samples, NULL, samples.rows);
    if (!bf_check_some_weight(job->error, &rows))
        return;
    double *theta = bf_copy_doubles(pool, model->theta, model->size);
    double *gradient = c->gradient ? bf_doubles(pool, model->size + 1) : NULL;
    bf_objective *objective = bf_loss_new(job, pool, &model->network, &rows, rows.count);
    if (!objective)
        return;
    if (c->parameters)
        bf_model_unpack(model, c->parameters, theta);
    *c->loss = objective->loss(objective, theta, objective->all, gradient);
    *c->loss += bf_penalty(objective, c->l2, theta, gradient);
    if (gradient)
        bf_model_pack(model, gradient, c->gradient);
}

static void find_loss(const bf_job *job, void *argument)
{
    bf_pool pool = {.error = job->error};
    evaluate_loss(job, &pool, argument);
    bf_pool_free(&pool);
}

bendfit_status bendfit_loss(bendfit_context *context, const bendfit_model *model,
                            const bendfit_data *data, const double *parameters, double *loss,
                            double *gradient)
{
    if (!bf_begin(context))
        return bf_status(context);
    bool valid = bf_require_family(context, model, &bf_network_family) &&
                 bf_check_data(context, data, model, true) &&
                 bf_require(context, loss, "the place for the loss") &&
                 (!parameters || check_parameters(&context->error, model, parameters));
    loss_call call = {model, data,    parameters, bf_number(&context->options, BF_OPT_L2, 0),
                      loss,  gradient};
    double work = valid ? (double)data->x.rows * (double)bf_network_cost(&model->network) : 0;
    return bf_run(context, BF_ALL_PROCESSES, work, find_loss, &call);
}
