#include "choose/candidates.h"

#include "choose/bent.h"
#include "choose/even.h"
#include "choose/policy.h"
#include "model/scaling.h"

/* The rows that a candidate is for. */
typedef enum suits { ANY_ROWS, EXACT_ROWS, NOISY_ROWS } suits;

typedef struct row {
    const char *name;
    const bf_solver *solver;
    bf_widths hidden;
    int64_t fewest_units, step; /* the budget narrows every layer, by steps */
    int64_t epochs;
    bf_start_kind start;
    double steepness, rate, sparsity;
    double residuals_per_parameter; /* if not 0: the least, and it is left out when too dear */
    suits suits;
} row;

static const row TABLE[] = {
    /* smooth, with little noise */
    {"lm", &bf_lm, {1, {64}}, 4, 1, 100, BF_START_SOLVED, 1, 0, 0, 2, ANY_ROWS},
    /* exact, with inputs that act together */
    {"two-layer lm", &bf_lm, {2, {20, 20}}, 4, 1, 100, BF_START_SOLVED, 1, 0, 0, 2, EXACT_ROWS},
    {"three-layer lm",
     &bf_lm,
     {3, {16, 16, 16}},
     4,
     1,
     100,
     BF_START_SOLVED,
     1,
     0,
     0,
     2,
     EXACT_ROWS},
    /* smooth, with more structure than lm can afford */
    {"lbfgs", &bf_lbfgs, {1, {64}}, 16, 8, 800, BF_START_ROWS, 0.7, 0, 0.003, 0, ANY_ROWS},
    /* much noise, or inputs that do not matter */
    {"sparse lbfgs", &bf_lbfgs, {1, {24}}, 16, 8, 400, BF_START_ROWS, 0.7, 0, 0.21, 0, NOISY_ROWS},
    /* rough */
    {"long adam", &bf_adam, {1, {128}}, 32, 8, 200, BF_START_ROWS, 5, 0.12, 0, 0, ANY_ROWS},
    /* rough and noisy */
    {"short adam", &bf_adam, {1, {128}}, 32, 8, 20, BF_START_ROWS, 5, 0.12, 0, 0, NOISY_ROWS},
};
_Static_assert(BF_COUNT(TABLE) + 3 <= BF_MAX_CANDIDATES,
               "three places are for bends and the even start");

static bool too_many_parameters(const row *r, const bf_recipe *recipe, const bf_samples *samples,
                                double rows)
{
    return r->residuals_per_parameter * (double)bf_network_by(recipe, samples).parameters >
           rows * bf_residuals_in_row(recipe, samples);
}

/* Narrows the network, and then shortens its training, until one member costs at most `limit`.
 * False if that leaves too little. Further epochs that the user names are paid for apart. */
static bool fit_to_budget(const bf_fit *fit, const row *r, double rows, double limit,
                          bf_recipe *recipe)
{
    const bf_samples *samples = &fit->samples;
    bf_widths *hidden = &recipe->hidden;
    int64_t named = bf_integer(fit->options, BF_OPT_EPOCHS, -1);
    recipe->epochs = named < 0 ? recipe->epochs : bf_min(named, r->epochs);
    while (!bf_is_set(fit->options, BF_OPT_HIDDEN) && hidden->units[0] > r->fewest_units &&
           (bf_network_trainer.work(recipe, samples, rows) > limit ||
            too_many_parameters(r, recipe, samples, rows)))
        for (int l = 0; l < hidden->depth; l++)
            hidden->units[l] = bf_max(r->fewest_units, hidden->units[l] - r->step);
    double excess = bf_network_trainer.work(recipe, samples, rows) / limit;
    recipe->epochs =
        named >= 0 ? named
                   : (int64_t)ceil((double)recipe->epochs / fmin(fmax(1, excess), MOST_SHORTENING));
    if (r->suits == EXACT_ROWS && too_many_parameters(r, recipe, samples, rows))
        return false;
    return excess <= MOST_SHORTENING || r->residuals_per_parameter == 0;
}

/* More effort widens every candidate. It lengthens those whose steps cannot overfit. */
static void add_effort(double effort, bool exact, bf_recipe *recipe)
{
    for (int l = 0; effort > 1 && l < recipe->hidden.depth; l++)
        recipe->hidden.units[l] =
            llround((double)recipe->hidden.units[l] * pow(effort, WIDTH_PER_EFFORT));
    if (effort > 1 && exact)
        recipe->epochs = llround((double)recipe->epochs * pow(effort, EPOCHS_PER_EFFORT));
}

/* Unscaled values may need more digits than a float has, whatever the noise. */
static bool single_is_enough(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    return !guard->rival->exact && guard->rival->loss > SINGLE_PRECISION_ERROR * folds->variance &&
           bf_integer(folds->fit->options, BF_OPT_SCALE, BF_SCALE_STANDARD) != BF_SCALE_NONE;
}

static bf_recipe recipe_in_row(const bf_guard *guard, const row *r, double rows)
{
    const bf_fit *fit = guard->folds->fit;
    const bf_options *options = fit->options;
    bool momentum = bf_is_set(options, BF_OPT_MOMENTUM) && r->solver->stochastic;
    bf_recipe recipe = bf_plain_recipe(momentum ? &bf_sgd : r->solver, rows);
    recipe.hidden = r->hidden;
    recipe.epochs = r->epochs * (momentum ? SGD_SLOWNESS : 1);
    recipe.falling = true;
    recipe.bends = fit->bends;
    recipe.focused = guard->rival->exact && recipe.solver->needs_residuals;
    add_effort(guard->folds->effort, guard->rival->exact, &recipe);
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

static bool suits_rows(const bf_guard *guard, const row *r)
{
    if (r->suits == EXACT_ROWS)
        return guard->rival->exact && !bf_is_set(guard->folds->fit->options, BF_OPT_HIDDEN);
    return r->suits == ANY_ROWS || guard->rival->loss > TOO_LITTLE_NOISE * guard->folds->variance;
}

static void add_row(const bf_guard *guard, const row *r, bf_candidates *list)
{
    const bf_folds *folds = guard->folds;
    const bf_fit *fit = folds->fit;
    double rows = folds->splits[0].train.total;
    bf_recipe recipe = recipe_in_row(guard, r, rows);
    if (!suits_rows(guard, r) || !bf_options_allow(fit->options, recipe.solver) ||
        !fit_to_budget(fit, r, rows, list->member_budget, &recipe))
        return;
    finish(fit, rows, &recipe);
    if (!bf_is_set(fit->options, BF_OPT_PRECISION))
        recipe.single = single_is_enough(guard) && (recipe.solver->needs_residuals ||
                                                    recipe.hidden.units[0] >= FEWEST_SINGLE_UNITS);
    /* Named options can make two rows the same. */
    const bf_recipe *last = list->count ? &list->each[list->count - 1].recipe : NULL;
    if (!last || last->solver != recipe.solver || last->epochs != recipe.epochs ||
        last->sparsity != recipe.sparsity || last->hidden.depth != recipe.hidden.depth)
        list->each[list->count++] =
            (bf_candidate){recipe.solver == r->solver ? r->name : recipe.solver->name,
                           &bf_network_trainer, .recipe = recipe};
}

/* On noisy rows it sets the size of the race. */
static void add_bent(const bf_guard *guard, bf_candidates *list)
{
    const bf_folds *folds = guard->folds;
    bf_recipe recipe = bf_bent_recipe(guard), straight = recipe, screened = recipe;
    list->each[list->count++] =
        (bf_candidate){recipe.bends ? "bends" : "two-layer adam", &bf_network_trainer, recipe,
                       .main = !guard->rival->exact};
    screened.bends = bf_screen_bends(guard, recipe.bends);
    if (screened.bends)
        list->each[list->count++] =
            (bf_candidate){"screened bends", &bf_network_trainer, .recipe = screened};
    if (guard->rival->exact)
        return;
    /* Where inputs act smoothly, their bends would only fit the noise. */
    straight.bends = NULL;
    straight.dropout = folds->fit->model->link.classified ? recipe.dropout : 0;
    if (!bf_is_set(folds->fit->options, BF_OPT_BENDS))
        list->each[list->count++] =
            (bf_candidate){"two-layer adam", &bf_network_trainer, .recipe = straight};
    double work =
        bf_network_trainer.work(&recipe, &folds->fit->samples, folds->splits[0].train.total);
    double more = pow(folds->effort,
                      1 - BENT_UPDATES_PER_EFFORT - (folds->effort > 1 ? WIDTH_PER_EFFORT : 0));
    more *= folds->fit->model->link.classified ? CLASS_ROUNDS : 1;
    list->member_budget = SMOOTH_BESIDE_BENT * work;
    list->budget = BENT_RACE * more * work;
    /* Few inputs bring more candidates, and local noise that takes more held-out rows to learn. */
    if (folds->fit->samples.inputs <= MOST_SMOOTH_INPUTS)
        list->budget *= FEW_INPUTS_RACE;
    else
        list->rounds = (int)lround(BENT_ROUNDS * more);
}

/* Whether one layer of smooth units has a chance. */
static bool may_be_smooth(const bf_guard *guard)
{
    return guard->rival->exact || guard->folds->fit->samples.inputs <= MOST_SMOOTH_INPUTS;
}

static bool earns_place_beside_bends(const bf_guard *guard, const row *r)
{
    if (r->solver->stochastic)
        return guard->rival->exact && r->suits == ANY_ROWS;
    return r->suits == NOISY_ROWS || may_be_smooth(guard);
}

bf_candidates bf_list_candidates(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    const bf_options *options = folds->fit->options;
    double part = bf_is_set(options, BF_OPT_HIDDEN) ? NAMED_MEMBER_BUDGET : MEMBER_BUDGET;
    bf_candidates list = {.rounds = MOST_ROUNDS,
                          .budget = folds->race_budget,
                          .member_budget = part * folds->race_budget};
    bool bent = bf_may_bend(options) && !folds->fit->samples.slopes &&
                folds->fit->all.total >= LEAST_BENT_ROWS &&
                guard->rival->loss > EXACT_ERROR * folds->variance;
    if (bent)
        add_bent(guard, &list);
    bf_even even = (!bent || may_be_smooth(guard)) && bf_integer(options, BF_OPT_BENDS, 0) == 0
                       ? bf_search_even(guard)
                       : (bf_even){.error = INFINITY};
    bool hopeless =
        even.error <= UNBEATABLE ||
        (guard->rival->eligible &&
         guard->rival->loss <= UNBEATABLE_RIVAL * folds->variance / pow(folds->effort, 2));
    list.spent = even.spent;
    list.count *= !hopeless;
    for (const row *r = TABLE; r < TABLE + BF_COUNT(TABLE) && !hopeless; r++)
        if (!bent || earns_place_beside_bends(guard, r))
            add_row(guard, r, &list);
    if (isfinite(even.error))
        list.each[list.count++] =
            (bf_candidate){"even", &bf_network_trainer, .recipe = even.recipe};
    return list;
}

bf_recipe bf_recipe_by_size(const bf_fit *fit)
{
    double rows = fit->split.train.total;
    double budget = bf_number(fit->options, BF_OPT_EFFORT, 1) *
                    bf_budget((double)(fit->samples.inputs + fit->samples.outputs), rows);
    bf_recipe recipe = {0};
    static const bf_solver *const order[] = {&bf_lm, &bf_lbfgs, &bf_adam, &bf_sgd};
    for (int i = 0; i < BF_COUNT(order); i++) {
        if (!bf_options_allow(fit->options, order[i]) ||
            (recipe.solver && recipe.solver->stochastic))
            continue;
        recipe = bf_plain_recipe(order[i], rows);
        recipe.falling = true;
        recipe.bends = fit->bends;
        bf_obey_options(&recipe, fit->options);
        bf_complete_recipe(&recipe, rows);
        if (bf_recipe_work(&recipe, &fit->samples, rows) <= budget)
            break;
    }
    return recipe;
}
