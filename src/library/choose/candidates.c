#include "choose/candidates.h"

#include "choose/even.h"
#include "choose/policy.h"

typedef struct row {
    const char *name;
    const bf_solver *solver;
    bf_widths hidden;
    int64_t fewest_units, step; /* the budget narrows every layer, by steps */
    int64_t epochs;
    bf_start_kind start;
    double steepness, rate, sparsity;
    double residuals_per_parameter; /* if not 0: the least, and it is left out when too dear */
} row;

static const row TABLE[] = {
    /* smooth, with little noise */
    {"lm", &bf_lm, {1, {64}}, 4, 1, 100, BF_START_SOLVED, 1, 0, 0, 2},
    /* smooth, with more structure than lm can afford */
    {"lbfgs", &bf_lbfgs, {1, {64}}, 16, 8, 800, BF_START_ROWS, 0.7, 0, 0.003, 0},
    /* much noise, or inputs that do not matter */
    {"sparse lbfgs", &bf_lbfgs, {1, {24}}, 16, 8, 400, BF_START_ROWS, 0.7, 0, 0.21, 0},
    /* rough */
    {"long adam", &bf_adam, {1, {128}}, 32, 8, 200, BF_START_ROWS, 5, 0.12, 0, 0},
    /* rough and noisy */
    {"short adam", &bf_adam, {1, {128}}, 32, 8, 20, BF_START_ROWS, 5, 0.12, 0, 0},
};
_Static_assert(BF_COUNT(TABLE) < BF_MAX_CANDIDATES, "one place is for the even start");

/* Narrows the network, and then shortens its training, until one member costs at most `limit`.
 * False if that leaves too little. */
static bool fit_to_budget(const bf_fit *fit, const row *r, double rows, double limit,
                          bf_recipe *recipe)
{
    const bf_samples *samples = &fit->samples;
    bf_widths *hidden = &recipe->hidden;
    while (!bf_is_set(fit->options, BF_OPT_HIDDEN) && hidden->units[0] > r->fewest_units &&
           (bf_recipe_work(recipe, samples, rows) > limit ||
            r->residuals_per_parameter * (double)bf_network_by(recipe, samples).parameters >
                rows * (double)samples->outputs))
        for (int l = 0; l < hidden->depth; l++)
            hidden->units[l] = bf_max(r->fewest_units, hidden->units[l] - r->step);
    double excess = bf_recipe_work(recipe, samples, rows) / limit;
    if (excess > 1 && !bf_is_set(fit->options, BF_OPT_EPOCHS))
        recipe->epochs = (int64_t)ceil((double)recipe->epochs / fmin(excess, MOST_SHORTENING));
    return excess <= MOST_SHORTENING || r->residuals_per_parameter == 0;
}

static bf_recipe recipe_in_row(const bf_fit *fit, const row *r, double rows)
{
    const bf_options *options = fit->options;
    bool momentum = bf_is_set(options, BF_OPT_MOMENTUM) && r->solver->stochastic;
    bf_recipe recipe = bf_plain_recipe(momentum ? &bf_sgd : r->solver, rows);
    recipe.hidden = r->hidden;
    recipe.epochs = r->epochs * (momentum ? SGD_SLOWNESS : 1);
    recipe.falling = true;
    if (recipe.solver->stochastic)
        recipe.batch = bf_clamp((int64_t)(rows / LEAST_UPDATES), LEAST_BATCH, recipe.batch);
    int activation = (int)bf_integer(options, BF_OPT_ACTIVATION, recipe.activation);
    const bf_activation *function = &fit->job->kernels->activations[activation];
    if (!momentum) {
        recipe.start = r->start;
        /* Steepness means nothing to a unit whose size grows with it. */
        recipe.steepness = (function->bounded ? r->steepness : fmin(1, r->steepness)) /
                           sqrt(function->slope_at_zero);
        recipe.rate = r->rate * (function->bounded ? 1 : UNBOUNDED_RATE);
    }
    if (!bf_is_set(options, BF_OPT_L2))
        recipe.sparsity = r->sparsity * bf_sparsity_scale((double)fit->samples.inputs, rows);
    bf_obey_options(&recipe, options);
    return recipe;
}

/* A row's own rate is for the first layer, whose units are steep. */
static void finish(const bf_fit *fit, double rows, bf_recipe *recipe)
{
    if (recipe->rate > 0 && !bf_is_set(fit->options, BF_OPT_LEARNING_RATE)) {
        recipe->settings.head_rate =
            1 / sqrt((double)recipe->hidden.units[recipe->hidden.depth - 1]);
        recipe->rate *= recipe->hidden.depth > 1 ? DEEP_RATE : 1;
    }
    bf_complete_recipe(recipe, rows);
}

static void add_row(const bf_folds *folds, const row *r, bf_candidates *list)
{
    const bf_fit *fit = folds->fit;
    double rows = folds->splits[0].train.total;
    double part = bf_is_set(fit->options, BF_OPT_HIDDEN) ? NAMED_MEMBER_BUDGET : MEMBER_BUDGET;
    bf_recipe recipe = recipe_in_row(fit, r, rows);
    if (!bf_options_allow(fit->options, recipe.solver) ||
        !fit_to_budget(fit, r, rows, part * folds->race_budget, &recipe))
        return;
    finish(fit, rows, &recipe);
    /* Named options can make two rows the same. */
    const bf_recipe *last = list->count ? &list->each[list->count - 1].recipe : NULL;
    if (!last || last->solver != recipe.solver || last->epochs != recipe.epochs ||
        last->sparsity != recipe.sparsity || last->hidden.depth != recipe.hidden.depth)
        list->each[list->count++] =
            (bf_candidate){recipe.solver == r->solver ? r->name : recipe.solver->name,
                           &bf_network_trainer, recipe};
}

bf_candidates bf_list_candidates(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    bf_even even = bf_search_even(guard);
    bool hopeless =
        even.error <= UNBEATABLE ||
        (guard->rival->eligible && guard->rival->loss <= UNBEATABLE_RIVAL * folds->variance);
    bf_candidates list = {.spent = even.spent};
    for (int i = 0; i < BF_COUNT(TABLE) && !hopeless; i++)
        add_row(folds, &TABLE[i], &list);
    if (isfinite(even.error))
        list.each[list.count++] = (bf_candidate){"even", &bf_network_trainer, even.recipe};
    return list;
}

bf_recipe bf_recipe_by_size(const bf_fit *fit)
{
    double rows = fit->split.train.total;
    double budget = bf_budget((double)(fit->samples.inputs + fit->samples.outputs), rows);
    bf_recipe recipe = {0};
    static const bf_solver *const order[] = {&bf_lm, &bf_lbfgs, &bf_adam, &bf_sgd};
    for (int i = 0; i < BF_COUNT(order); i++) {
        if (!bf_options_allow(fit->options, order[i]) ||
            (recipe.solver && recipe.solver->stochastic))
            continue;
        recipe = bf_plain_recipe(order[i], rows);
        recipe.falling = true;
        bf_obey_options(&recipe, fit->options);
        bf_complete_recipe(&recipe, rows);
        if (bf_recipe_work(&recipe, &fit->samples, rows) <= budget)
            break;
    }
    return recipe;
}
