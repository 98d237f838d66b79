#include "train/resume.h"

#include "base/matrix.h"
#include "model/network_family.h"
#include "model/scaling.h"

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
    bool same =
        bf_integer(named, BF_OPT_ACTIVATION, network->activation) == network->activation &&
        bf_integer(named, BF_OPT_BENDS, network->bends.plan.knots) == network->bends.plan.knots;
    if (!bf_is_set(named, BF_OPT_HIDDEN))
        return same;
    same &= named->hidden.depth == network->depth;
    for (int l = 0; same && l < network->depth; l++)
        same = named->hidden.units[l] == network->layers[l].units;
    return same;
}

/* Another split would hold out rows that the network has already learnt. */
static bool check_unchanged(bf_error *error, const bendfit_model *start, const bf_options *old,
                            const bf_options *named)
{
    if (!same_shape(bf_network_of(&start->core), named) || bf_integer(named, BF_OPT_MEMBERS, 1) > 1)
        return bf_fail(error, BENDFIT_ERROR_OPTION,
                       "a resumed network keeps its hidden units, its bends and its activation");
    bool fitted = start->report.rows > 0,
         split = fitted && bf_number(old, BF_OPT_VALIDATION, 0) > 0;
    if (bf_is_set(named, BF_OPT_LOSS) &&
        bf_chosen_loss(named)->classes != start->link.loss->classes)
        return bf_fail(error, BENDFIT_ERROR_OPTION,
                       "a network that was fitted by loss \"%s\" cannot go on by \"%s\"",
                       start->link.loss->name, bf_chosen_loss(named)->name);
    const struct {
        bf_option_id id;
        bool fixed;
        double fallback;
    } rules[] = {{BF_OPT_SCALE, true,
                  isfinite(start->columns.each->low) ? BF_SCALE_STANDARD : BF_SCALE_NONE},
                 {BF_OPT_VALIDATION, fitted, 0},
                 {BF_OPT_SPLIT, split, 0},
                 {BF_OPT_SEED, split, 1}};
    const char *logarithms = named->texts[BF_OPT_LOG], *changed = NULL;
    if (logarithms &&
        strcmp(logarithms, bf_is_set(old, BF_OPT_LOG) ? old->texts[BF_OPT_LOG] : "") != 0)
        changed = bf_option_name(BF_OPT_LOG);
    for (int i = 0; i < BF_COUNT(rules); i++) {
        double before = bf_number(old, rules[i].id, rules[i].fallback);
        if (rules[i].fixed && bf_number(named, rules[i].id, before) != before)
            changed = bf_option_name(rules[i].id);
    }
    return !changed ||
           bf_fail(error, BENDFIT_ERROR_OPTION,
                   "a resumed fit keeps its scaling and its split, so option \"%s\" cannot change",
                   changed);
}

bool bf_inherit_options(bf_error *error, const bendfit_model *start, bf_options *options)
{
    if (!bf_network_of(&start->core) || bf_named_model(options) != BF_MODEL_NETWORK)
        return bf_fail(error, BENDFIT_ERROR_OPTION,
                       "only a single network's training can be resumed");
    if (start->report.automatic > 0 && !start->checkpoint.solver && bf_is_automatic(options) &&
        !bf_is_set(options, BF_OPT_EPOCHS))
        return bf_fail(
            error, BENDFIT_ERROR_OPTION,
            "the automatic choice made this model, and more training is likely to overfit it; "
            "fit anew, or name a solver or epochs to train on all the same");
    bf_options old = {0};
    const bf_facts *facts = &start->facts[BENDFIT_OPTIONS];
    for (int i = 0; i < facts->count; i++) {
        bf_option_id id = BF_OPT_MODEL;
        if (bf_find_option(error, facts->items[i].name, &id))
            bf_set_option(error, &old, id, facts->items[i].text);
    }
    if (!bf_ok(error) || !check_unchanged(error, start, &old, options))
        return false;
    if (bf_is_automatic(options))
        bf_set_option(error, options, BF_OPT_SOLVER, solver_to_resume(start, options)->name);
    old.texts[BF_OPT_MEMBERS] = NULL;
    if (start->link.loss != &bf_squared_loss)
        old.texts[BF_OPT_LOSS] = start->link.loss->name;
    if (bf_number(&old, BF_OPT_VALIDATION, 0) == 0)
        old.texts[BF_OPT_PATIENCE] = NULL;
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (!bf_is_set(options, id) && bf_option_applies(id, bf_method(options)) &&
            !bf_steers_choice(id))
            bf_set_option(error, options, id, old.texts[id]);
    return bf_ok(error);
}

void bf_inherit_columns(bendfit_model *model, const bendfit_model *start)
{
    for (int64_t j = 0; j < model->inputs + model->outputs; j++) {
        bendfit_column *column = &model->columns.each[j];
        *column = start->columns.each[j];
        column->name = bf_copy_text(&model->pool, column->name);
        if (!isfinite(column->low)) { /* it has seen no data, so its range is empty */
            column->low = INFINITY;
            column->high = -INFINITY;
        }
    }
}

bool bf_inherit_network(bendfit_model *model, const bendfit_model *start)
{
    if (!bf_copy_core(&model->pool, &start->core, &model->core))
        return false;
    model->checkpoint = start->checkpoint;
    bf_solver_state *state = &model->checkpoint.state;
    if (start->checkpoint.solver) {
        state->theta = bf_copy_doubles(&model->pool, state->theta, model->core.size);
        state->vectors =
            bf_copy_doubles(&model->pool, state->vectors, state->vector_count * model->core.size);
    }
    model->history = start->history; /* training copies it before it adds anything */
    if (start->metadata)
        model->metadata = bf_copy_text(&model->pool, start->metadata);
    return bf_ok(model->pool.error);
}
