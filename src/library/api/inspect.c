/* Looking inside a model. */
#include "api/context.h"
#include "base/matrix.h"
#include "model/committee.h"
#include "model/linear_family.h"
#include "model/network_family.h"

bendfit_shape bendfit_model_shape(const bendfit_model *model)
{
    if (!model)
        return (bendfit_shape){0};
    const bf_core *core = &model->core;
    bendfit_shape shape = {core->family->name, bf_user_inputs(&model->columns), core->outputs,
                           .parameters = core->parameters};
    if (core->family->describe)
        core->family->describe(core, &shape);
    return shape;
}

const bendfit_model *bendfit_model_member(const bendfit_model *model, int64_t index, double *share)
{
    const bf_committee *committee = model ? bf_committee_of(&model->core) : NULL;
    if (index < 0 || index >= (committee ? committee->count : 1))
        return NULL;
    if (share)
        *share = committee ? committee->shares[index] : 1;
    return committee ? &model->members[index] : model;
}

const bendfit_column *bendfit_model_column(const bendfit_model *model, int64_t index)
{
    int64_t inputs = model ? bf_user_inputs(&model->columns) : 0;
    if (!model || index < 0 || index >= inputs + model->outputs)
        return NULL;
    return index < inputs ? &model->columns.each[index] : &model->link.targets[index - inputs];
}

const bendfit_category *bendfit_model_categories(const bendfit_model *model, int64_t *count)
{
    bf_categories categories = model ? model->columns.categories : (bf_categories){0};
    if (count)
        *count = categories.count;
    return categories.each;
}

bendfit_blanks bendfit_model_blanks(const bendfit_model *model)
{
    if (!model)
        return (bendfit_blanks){0};
    const bf_columns *columns = &model->columns;
    return (bendfit_blanks){.fills = columns->blanks.fills,
                            .markers = columns->blanks.markers,
                            .marked = columns->blanks.marked,
                            .columns = columns->each + bf_user_inputs(columns)};
}

const char *bendfit_model_classified(const bendfit_model *model)
{
    return model ? model->link.classified : NULL;
}

const char *bendfit_model_class(const bendfit_model *model, int64_t place)
{
    return bendfit_model_classified(model) && place >= 0 && place < model->outputs
               ? model->link.targets[place].name
               : NULL;
}

bendfit_status bendfit_get_layer(bendfit_context *context, const bendfit_model *model,
                                 int64_t layer, bendfit_buffer weights)
{
    if (!bf_begin(context) || !bf_require_family(context, model, &bf_network_family))
        return bf_status(context);
    const bf_network *network = bf_network_of(&model->core);
    if (layer == 0 && bf_network_bends(network))
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT,
                "this network bends its inputs, so its first layer has no weights in their units; "
                "fit with the option \"bends\" at 0");
    else if (layer < 0 || layer > network->depth)
        bf_fail(&context->error, BENDFIT_ERROR_ARGUMENT, "the layers are 0 to %d, not %lld",
                network->depth, (long long)layer);
    else if (bf_check_buffer(context, "the weights", &weights, network->layers[layer].inputs + 1,
                             network->layers[layer].units))
        bf_read_layer(model, (int)layer, &weights);
    return bf_status(context);
}

bendfit_status bendfit_get_coefficients(bendfit_context *context, const bendfit_model *model,
                                        bendfit_buffer coefficients)
{
    if (bf_begin(context) && bf_require_family(context, model, &bf_linear_family) &&
        bf_check_buffer(context, "the coefficients", &coefficients,
                        bf_linear_of(&model->core)->terms, model->outputs))
        for (int64_t at = 0; at < model->core.size; at++)
            *bf_place(&coefficients, at / model->outputs, at % model->outputs) =
                bf_linear_of(&model->core)->coefficients[at];
    return bf_status(context);
}

int64_t bendfit_model_factor(const bendfit_model *model, int64_t term, int64_t input)
{
    const bf_linear *linear = model ? bf_linear_of(&model->core) : NULL;
    if (!linear || term < 0 || term >= linear->terms)
        return 0;
    return bf_basis_factor(&linear->basis, term + !linear->basis.choice.intercept, input);
}

const bendfit_fact *bendfit_model_fact(const bendfit_model *model, bendfit_list list, int index)
{
    if (!model || (unsigned)list >= BF_LISTS || index < 0 || index >= model->facts[list].count)
        return NULL;
    return &model->facts[list].items[index];
}

double bendfit_report_number(const bendfit_model *model, const char *name)
{
    return model && name ? bf_find_fact(&model->facts[BENDFIT_REPORT], name).number : NAN;
}

const char *bendfit_report_text(const bendfit_model *model, const char *name)
{
    return model && name ? bf_find_fact(&model->facts[BENDFIT_REPORT], name).text : NULL;
}

bendfit_matrix bendfit_target_errors(const bendfit_model *model)
{
    const double *errors = model ? model->target_errors : NULL;
    return bendfit_rows(errors, errors ? model->outputs : 0, 3);
}

bendfit_matrix bendfit_wild_cells(const bendfit_model *model)
{
    return model && model->wild_cells.data ? model->wild_cells : bendfit_rows(NULL, 0, 3);
}

bendfit_matrix bendfit_model_history(const bendfit_model *model)
{
    return bendfit_rows(model ? model->history.values : NULL, model ? model->history.rows : 0, 3);
}

const char *bendfit_get_metadata(const bendfit_model *model)
{
    return model ? model->metadata : NULL;
}
