/* Looking inside a model. */
#include "api/context.h"
#include "base/matrix.h"
#include "model/coefficients.h"
#include "simd/kernels.h"

bendfit_shape bendfit_model_shape(const bendfit_model *model)
{
    if (!model)
        return (bendfit_shape){0};
    bendfit_shape shape = {.family = model->family->name,
                           .inputs = model->inputs,
                           .outputs = model->outputs,
                           .parameters = model->parameters,
                           .layers = model->network.depth,
                           .terms = model->terms,
                           .bandwidth = model->centres.bandwidth,
                           .centres = model->centres.values,
                           .centre_stride = model->centres.pitch};
    for (int l = 0; l < model->network.depth; l++)
        shape.hidden[l] = model->network.layers[l].units;
    if (model->family == &bf_network_family)
        shape.activation = bf_activation_name(model->network.activation);
    if (model->family == &bf_linear_family) {
        shape.basis = bf_basis_name((int)model->basis.choice.kind);
        shape.order = model->basis.choice.order;
        shape.intercept = model->basis.choice.intercept;
    }
    return shape;
}

const bendfit_model *bendfit_model_member(const bendfit_model *model, int64_t index, double *share)
{
    if (share)
        *share = 1;
    return index == 0 ? model : NULL;
}

const bendfit_column *bendfit_model_column(const bendfit_model *model, int64_t index)
{
    return model && index >= 0 && index < model->inputs + model->outputs ? &model->columns[index]
                                                                         : NULL;
}

bendfit_status bendfit_get_layer(bendfit_context *context, const bendfit_model *model,
                                 int64_t layer, bendfit_buffer weights)
{
    if (!bf_begin(context) || !bf_require_family(context, model, &bf_network_family))
        return bf_status(context);
    if (layer < 0 || layer > model->network.depth)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "the layers are 0 to %d, not %lld",
                model->network.depth, (long long)layer);
    else if (bf_check_buffer(context, "the weights", &weights,
                             model->network.layers[layer].inputs + 1,
                             model->network.layers[layer].units))
        bf_read_layer(model, (int)layer, &weights);
    return bf_status(context);
}

bendfit_status bendfit_get_coefficients(bendfit_context *context, const bendfit_model *model,
                                        bendfit_buffer coefficients)
{
    if (bf_begin(context) && bf_require_family(context, model, &bf_linear_family) &&
        bf_check_buffer(context, "the coefficients", &coefficients, model->terms, model->outputs))
        for (int64_t at = 0; at < model->size; at++)
            *bf_place(&coefficients, at / model->outputs, at % model->outputs) =
                model->coefficients[at];
    return bf_status(context);
}

int64_t bendfit_model_factor(const bendfit_model *model, int64_t term, int64_t input)
{
    if (!model || model->family != &bf_linear_family || term < 0 || term >= model->terms)
        return 0;
    return bf_basis_factor(&model->basis, term + !model->basis.choice.intercept, input);
}

const bendfit_fact *bendfit_model_fact(const bendfit_model *model, bendfit_list list, int index)
{
    if (!model || (unsigned)list >= BF_LISTS || index < 0 || index >= model->facts[list].count)
        return NULL;
    return &model->facts[list].items[index];
}

double bendfit_report_number(const bendfit_model *model, const char *name)
{
    const bendfit_fact *fact = model && name ? bf_find_fact(model, BENDFIT_REPORT, name) : NULL;
    return fact ? fact->number : NAN;
}

const char *bendfit_report_text(const bendfit_model *model, const char *name)
{
    const bendfit_fact *fact = model && name ? bf_find_fact(model, BENDFIT_REPORT, name) : NULL;
    return fact ? fact->text : NULL;
}

bendfit_matrix bendfit_model_history(const bendfit_model *model)
{
    return bendfit_rows(model ? model->history.values : NULL, model ? model->history.rows : 0, 3);
}

const char *bendfit_get_metadata(const bendfit_model *model)
{
    return model ? model->metadata : NULL;
}
