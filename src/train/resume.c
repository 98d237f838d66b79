#include "train/resume.h"

#include "base/matrix.h"

static const bf_solver *solver_to_resume(const bendfit_model *start, const bf_options *named)
{
    const bf_solver *last = start->checkpoint.solver;
    const bf_solver *const order[] = {last ? last : &bf_lbfgs, &bf_adam};
    for (int i = 0; i < BF_COUNT(order); i++)
        if (bf_options_allow(named, order[i]))
            return order[i];
    return &bf_sgd;
}

static bool same_shape(const bf_network *network, const bf_options *named)
{
    bool same = bf_integer(named, BF_OPT_ACTIVATION, network->activation) == network->activation;
    if (!bf_is_set(named, BF_OPT_HIDDEN))
        return same;
    same &= named->hidden.depth == network->depth;
    for (int l = 0; same && l < network->depth; l++)
        same = named->hidden.units[l] == network->layers[l].units;
    return same;
}

static bool check_unchanged(bf_error *error, const bendfit_model *start, const bf_options *named)
{
    static const bf_option_id fixed[] = {BF_OPT_SCALE, BF_OPT_LOG, BF_OPT_VALIDATION, BF_OPT_SPLIT};
    if (!same_shape(&start->network, named) || bf_integer(named, BF_OPT_MEMBERS, 1) > 1)
        return bf_fail(error, BENDFIT_ERROR_OPTION,
                       "a resumed network keeps its hidden units and its activation");
    for (int k = 0; k < BF_COUNT(fixed); k++) {
        const char *name = bf_option_name(fixed[k]), *text = named->texts[fixed[k]];
        const bendfit_fact *old = bf_find_fact(start, BENDFIT_OPTIONS, name);
        bool changed = old ? text && old->text && strcmp(text, old->text) != 0
                           : text && fixed[k] == BF_OPT_LOG;
        if (changed)
            return bf_fail(error, BENDFIT_ERROR_OPTION,
                           "a resumed fit keeps its scaling and its split, so option \"%s\" cannot "
                           "change",
                           name);
    }
    return true;
}

bool bf_inherit_options(bf_error *error, const bendfit_model *start, bf_options *options)
{
    if (start->family != &bf_network_family || !(bf_method(options) & BF_NETWORK))
        return bf_fail(error, BENDFIT_ERROR_OPTION, "only a network's training can be resumed");
    if (!check_unchanged(error, start, options))
        return false;
    if (bf_method(options) == BF_AUTO)
        bf_set_option(error, options, BF_OPT_SOLVER, solver_to_resume(start, options)->name);
    const bf_facts *old = &start->facts[BENDFIT_OPTIONS];
    for (int i = 0; i < old->count; i++) {
        bf_option_id id = BF_OPT_MODEL;
        if (bf_find_option(error, old->items[i].name, &id) && !bf_is_set(options, id) &&
            id != BF_OPT_MEMBERS && bf_option_applies(id, bf_method(options)))
            bf_set_option(error, options, id, old->items[i].text);
    }
    return bf_ok(error);
}

void bf_inherit_columns(bendfit_model *model, const bendfit_model *start)
{
    for (int64_t j = 0; j < model->inputs + model->outputs; j++) {
        bendfit_column *column = &model->columns[j];
        *column = start->columns[j];
        column->name = bf_copy_text(&model->pool, column->name);
        if (!isfinite(column->low)) { /* it has seen no data, so its range is empty */
            column->low = INFINITY;
            column->high = -INFINITY;
        }
    }
}

bool bf_inherit_network(bendfit_model *model, const bendfit_model *start)
{
    bf_widths hidden = bf_network_widths(&start->network);
    if (!bf_model_as_network(model, &hidden, start->network.activation))
        return false;
    bf_copy(model->theta, start->theta, model->size);
    model->checkpoint = start->checkpoint;
    bf_solver_state *state = &model->checkpoint.state;
    if (start->checkpoint.solver) {
        state->theta = bf_copy_doubles(&model->pool, state->theta, model->size);
        state->vectors =
            bf_copy_doubles(&model->pool, state->vectors, state->vector_count * model->size);
    }
    model->history = start->history; /* training copies it before it adds anything */
    if (start->metadata)
        model->metadata = bf_copy_text(&model->pool, start->metadata);
    return bf_ok(model->pool.error);
}
