/* Fitting, and networks for a caller's own optimiser. */
#include "api/context.h"
#include "choose/method.h"
#include "engine/gradient.h"
#include "model/classes.h"
#include "model/complete.h"
#include "model/network_family.h"
#include "model/scaling.h"
#include "train/recipe.h"

/* Several passes over the rows at the least, and far more if there are several models to fit. */
static double fit_work(const bf_options *options, const bendfit_data *data,
                       const bendfit_model *start)
{
    if (bf_is_automatic(options) || bf_named_model(options) == BF_MODEL_KERNEL ||
        bf_is_set(options, BF_OPT_MEMBERS))
        return INFINITY;
    double units = start ? (double)start->core.size : bf_number(options, BF_OPT_HIDDEN, 50);
    return 16 * (double)data->x.rows * (double)(data->x.columns + 8) * units;
}

static bendfit_status run_fit(bendfit_context *context, const bendfit_data *data,
                              const bendfit_derivatives *derivatives, const bendfit_model *start,
                              bendfit_model **model)
{
    if (!context)
        return bf_status(context);
    bool valid =
        bf_ok(&context->error) && bf_check_data(context, data, start, true) &&
        (!derivatives || bf_check_matrix(context, "the matrix of derivatives", &derivatives->values,
                                         data->x.rows, data->x.columns * data->y.columns));
    BF_RUN(context, BF_ALL_PROCESSES, valid ? fit_work(&context->options, data, start) : 0,
           *model = bf_fit_model(job, &context->options, data, derivatives, start));
    return bf_status(context);
}

bendfit_status bendfit_set_categories(bendfit_context *context, const bendfit_category *categories,
                                      int64_t count)
{
    if (!bf_begin(context) || (count > 0 && !bf_require(context, categories, "the categories")))
        return bf_status(context);
    bf_local_pool pool = {.error = &context->error};
    bf_categories given = {.count = bf_max(0, count), .each = categories};
    bf_categories copy = bf_copy_categories(&pool, given, BENDFIT_ERROR_ARGUMENT);
    if (bf_ok(&context->error)) {
        bf_pool_free(&context->category_pool);
        bf_pool_absorb(&context->category_pool, &pool);
        context->options.categories = copy;
    }
    return bf_status(context);
}

bendfit_status bendfit_fit(bendfit_context *context, const bendfit_data *data,
                           bendfit_model **model)
{
    return bendfit_fit_with_derivatives(context, data, NULL, NULL, model);
}

bendfit_status bendfit_fit_from(bendfit_context *context, const bendfit_data *data,
                                const bendfit_model *start, bendfit_model **model)
{
    if (bf_begin_making(context, model))
        bf_require(context, start, "the model to start from");
    return run_fit(context, data, NULL, start, model);
}

bendfit_status bendfit_fit_with_derivatives(bendfit_context *context, const bendfit_data *data,
                                            const bendfit_derivatives *derivatives,
                                            const bendfit_model *start, bendfit_model **model)
{
    bf_begin_making(context, model);
    return run_fit(context, data, derivatives, start, model);
}

static bool check_parameters(bf_error *error, const bendfit_model *model, const double *parameters)
{
    for (int64_t i = 0; i < model->core.parameters; i++)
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
    if (bf_integer(&context->options, BF_OPT_BENDS, 0) > 0)
        bf_fail(error, BENDFIT_ERROR_OPTION,
                "option \"bends\" needs rows to place its knots, so only a fit can use it");
    bf_recipe recipe = bf_plain_recipe(&bf_adam, 0);
    bf_obey_options(&recipe, &context->options);
    bendfit_model *made = bf_model_new(error, inputs, outputs, NULL, NULL);
    if (made)
        bf_give_loss(made, bf_chosen_loss(&context->options));
    if (made &&
        bf_core_as_network(&made->pool, &made->core, NULL, &recipe.hidden, recipe.activation) &&
        parameters && check_parameters(error, made, parameters))
        bf_set_parameters(&made->core, parameters);
    *model = bf_model_finish(made);
    return bf_status(context);
}

static bool check_vector(bendfit_context *context, const bendfit_model *model, const double *vector,
                         int64_t count)
{
    return bf_require(context, model, "the model") && bf_require(context, vector, "the vector") &&
           (count == model->core.parameters ||
            bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                    "the model has %lld parameters, not %lld", (long long)model->core.parameters,
                    (long long)count));
}

bendfit_status bendfit_get_parameters(bendfit_context *context, const bendfit_model *model,
                                      double *parameters, int64_t count)
{
    if (bf_begin(context) && check_vector(context, model, parameters, count))
        bf_get_parameters(&model->core, parameters);
    return bf_status(context);
}

bendfit_status bendfit_set_parameters(bendfit_context *context, bendfit_model *model,
                                      const double *parameters, int64_t count)
{
    if (!bf_begin(context) || !check_vector(context, model, parameters, count) ||
        !check_parameters(&context->error, model, parameters))
        return bf_status(context);
    bf_set_parameters(&model->core, parameters);
    model->checkpoint = (bf_checkpoint){0};
    model->history.rows = model->band_count = 0;
    for (int list = 0; list < BF_LISTS; list++)
        if (list != BENDFIT_OPTIONS)
            model->facts[list].count = 0;
    model->report = bf_empty_report();
    model->report.classes = model->link.classified ? (double)model->outputs : NAN;
    bf_render_report(&model->report, &model->facts[BENDFIT_REPORT]);
    model->target_errors = NULL;
    model->wild_cells = (bendfit_matrix){0};
    for (int64_t m = 0; bendfit_model_member(model, m, NULL); m++)
        bf_find_coefficients(&context->error, bendfit_model_member(model, m, NULL), NULL);
    return bf_status(context);
}

static void find_loss(const bf_job *job, const bendfit_model *model, const bendfit_data *data,
                      const double *parameters, double l2, double *loss, double *gradient)
{
    bf_local_pool pool = {.error = job->error};
    bf_samples samples;
    bendfit_data complete = bf_completed(&pool, &model->columns, data, job->fill);
    data = bf_spell_out_classes(&pool, model, &complete);
    if (!data || !bf_samples_read(job, &pool, data, model->columns.each, &samples) ||
        !bf_scale_samples(job, model->columns.each, &samples))
        return;
    bf_rows rows = bf_rows_of(job, &samples, NULL, samples.rows);
    if (!bf_check_some_weight(job->error, rows.weight, data->x.rows))
        return;
    const bf_network *network = bf_network_of(&model->core);
    bf_core at = model->core, slope = model->core;
    at.theta = bf_copy_doubles(&pool, at.theta, at.size);
    slope.theta = gradient ? bf_doubles(&pool, at.size + 1) : NULL;
    bf_problem problem = bf_network_problem(
        &pool, (bf_network_loss){job, network, model->link.loss, .rows = &rows}, rows.count);
    bf_penalise(&pool, network, l2, 0, &problem);
    if (!bf_ok(job->error))
        return;
    if (parameters)
        bf_set_parameters(&at, parameters);
    bf_objective *objective = problem.objective;
    *loss = objective->evaluate(objective, at.theta, objective->all, slope.theta).total;
    if (gradient)
        bf_get_parameters(&slope, gradient);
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
    double l2 = bf_number(&context->options, BF_OPT_L2, 0);
    double work =
        valid ? (double)data->x.rows * (double)bf_network_cost(bf_network_of(&model->core)) : 0;
    BF_RUN(context, BF_ALL_PROCESSES, work,
           find_loss(job, model, data, parameters, l2, loss, gradient));
    return bf_status(context);
}
