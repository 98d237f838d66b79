/* Using a model. */
#include "api/context.h"
#include "linalg/blas.h"
#include "model/interval.h"

static double work_of(const bendfit_model *model, int64_t rows)
{
    return (double)rows * (2 * (double)model->core.size + 256);
}

static bool check_rows(bendfit_context *context, const bendfit_model *model,
                       const bendfit_matrix *x, const bendfit_buffer *y)
{
    return bf_begin_using(context, model) &&
           bf_check_matrix(context, "x", x, -1, bf_user_inputs(&model->columns)) &&
           (!y || bf_check_buffer(context, "y", y, x->rows, model->outputs));
}

static bendfit_status predict(bendfit_context *context, const bendfit_model *model,
                              const bendfit_matrix *x, const bendfit_buffer *y,
                              const bendfit_buffer *jacobian)
{
    if (x->rows == 1 && !jacobian && (x->column_stride == 1 || x->columns == 1) &&
        (y->column_stride == 1 || y->columns == 1))
        return bendfit_predict_row(context, model, x->data, y->data, NULL, NULL);
    BF_RUN(context, BF_THIS_PROCESS, work_of(model, x->rows),
           bf_predict(job, model, x, y, jacobian));
    return bf_status(context);
}

bendfit_status bendfit_predict(bendfit_context *context, const bendfit_model *model,
                               bendfit_matrix x, bendfit_buffer y)
{
    if (!check_rows(context, model, &x, &y))
        return bf_status(context);
    return predict(context, model, &x, &y, NULL);
}

bendfit_status bendfit_jacobian(bendfit_context *context, const bendfit_model *model,
                                bendfit_matrix x, bendfit_buffer y, bendfit_buffer jacobian)
{
    if (!check_rows(context, model, &x, &y) ||
        !bf_check_buffer(context, "the Jacobian", &jacobian, x.rows, model->outputs * x.columns))
        return bf_status(context);
    return predict(context, model, &x, &y, &jacobian);
}

bendfit_status bendfit_predict_row(bendfit_context *context, const bendfit_model *model,
                                   const double *x, double *y, double *jacobian, int *outside)
{
    if (!bf_begin_using(context, model) || !bf_require(context, x, "x") ||
        !bf_require(context, y, "y"))
        return bf_status(context);
    int64_t size = bf_row_doubles(model);
    if (size > context->scratch_size) {
        bf_pool_free(&context->scratch_pool);
        context->scratch = bf_doubles(&context->scratch_pool, size);
        context->scratch_size = context->scratch ? size : 0;
        if (!context->scratch)
            return bf_status(context);
    }
    if (outside)
        *outside = bf_distance_outside(&model->columns, x, 1) > 0;
    if (model->core.needs_guard)
        bf_blas_enter();
    bf_predict_row(&context->error, context->kernels, model,
                   bf_incomplete(&context->options) == BF_FILL, context->scratch, x, y, jacobian);
    if (model->core.needs_guard)
        bf_blas_leave();
    return bf_status(context);
}

bendfit_status bendfit_check_sizes(bendfit_context *context, const bendfit_model *model,
                                   int64_t inputs, int64_t outputs)
{
    if (bf_begin_using(context, model) &&
        (inputs != bf_user_inputs(&model->columns) || outputs != model->outputs))
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                "the model has %lld inputs and %lld outputs, not %lld and %lld",
                (long long)bf_user_inputs(&model->columns), (long long)model->outputs,
                (long long)inputs, (long long)outputs);
    return bf_status(context);
}

bendfit_status bendfit_hessian(bendfit_context *context, const bendfit_model *model,
                               const double *x, double *hessian)
{
    if (bf_begin_using(context, model) && bf_require(context, x, "x") &&
        bf_require(context, hessian, "the Hessian"))
        BF_RUN(context, BF_THIS_PROCESS, 0, bf_hessian(job, model, x, hessian));
    return bf_status(context);
}

bendfit_status bendfit_interval(bendfit_context *context, const bendfit_model *model,
                                bendfit_matrix x, double level, bendfit_buffer y,
                                bendfit_buffer lower, bendfit_buffer upper)
{
    if (check_rows(context, model, &x, &y) &&
        bf_check_buffer(context, "lower", &lower, x.rows, model->outputs) &&
        bf_check_buffer(context, "upper", &upper, x.rows, model->outputs) &&
        predict(context, model, &x, &y, NULL) == BENDFIT_OK)
        BF_RUN(context, BF_THIS_PROCESS, work_of(model, x.rows),
               bf_interval(job, model, &x, level, &y, &lower, &upper));
    return bf_status(context);
}

bendfit_status bendfit_count_outside(bendfit_context *context, const bendfit_model *model,
                                     bendfit_matrix x, int64_t *count)
{
    if (!check_rows(context, model, &x, NULL) ||
        !bf_require(context, count, "the place for the count"))
        return bf_status(context);
    *count = 0;
    for (int64_t i = 0; i < x.rows; i++)
        *count +=
            bf_distance_outside(&model->columns, x.data + i * x.row_stride, x.column_stride) != 0;
    return BENDFIT_OK;
}

static bool check_scoring(bendfit_context *context, const bendfit_model *model,
                          const bendfit_data *data, const void *errors, bool classes)
{
    return bf_begin_using(context, model) &&
           (classes == (model->link.classified != NULL) ||
            bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "the model predicts %s",
                    classes ? "numbers; use bendfit_evaluate"
                            : "classes; use bendfit_evaluate_classes")) &&
           bf_check_data(context, data, model, false) &&
           bf_require(context, errors, "the place for the errors");
}

bendfit_status bendfit_evaluate_classes(bendfit_context *context, const bendfit_model *model,
                                        const bendfit_data *data, bendfit_class_errors *errors)
{
    if (check_scoring(context, model, data, errors, true))
        BF_RUN(context, BF_THIS_PROCESS, work_of(model, data->x.rows),
               bf_evaluate_classes(job, model, data, errors));
    return bf_status(context);
}

bendfit_status bendfit_evaluate(bendfit_context *context, const bendfit_model *model,
                                const bendfit_data *data, bendfit_errors *overall,
                                bendfit_errors *each)
{
    if (check_scoring(context, model, data, overall, false))
        BF_RUN(context, BF_THIS_PROCESS, work_of(model, data->x.rows),
               bf_evaluate(job, model, data, overall, each));
    return bf_status(context);
}
