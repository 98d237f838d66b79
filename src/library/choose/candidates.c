#include "choose/candidates.h"

#include "simd/kernels.h"

/* A strength of sparsity is multiplied by ln(1 + inputs)^0.7 / sqrt(rows). */
static const struct {
    const char *name;
    const bf_solver *solver;
    int64_t units, fewest_units, epochs;
    bf_start_kind start;
    double steepness, rate, sparsity;
} table[] = {
    /* smooth, with little noise */
    {"lm", &bf_lm, 64, 4, 100, BF_START_SOLVED, 1, 0, 0},
    /* smooth, with more structure than lm can afford */
    {"lbfgs", &bf_lbfgs, 64, 16, 800, BF_START_ROWS, 0.7, 0, 0.003},
    /* much noise, or inputs that do not matter */
    {"sparse lbfgs", &bf_lbfgs, 24, 16, 400, BF_START_ROWS, 0.7, 0, 0.21},
    /* rough */
    {"long adam", &bf_adam, 128, 32, 200, BF_START_ROWS, 5, 0.12, 0},
    /* rough and noisy */
    {"short adam", &bf_adam, 128, 32, 20, BF_START_ROWS, 5, 0.12, 0},
};

double bf_budget(const bf_samples *samples, double rows)
{
    double width = pow((double)(samples->inputs + samples->outputs + 8) / 17, 0.75);
    /* The first rows earn the most: small tables need many members, and large ones few. */
    return width * (6e7 * (fmin(fmax(rows, 270), 1400) - 80) + 2.3e7 * fmin(fmax(rows, 270), 8000) +
                    2e6 * rows);
}

/* Of size 0 if it is past the limits, which training will report. */
static bf_network network_of(const bf_recipe *recipe, const bf_samples *samples)
{
    bf_error ignored = {0};
    bf_network network = {0};
    bf_network_shape(&ignored, &network, samples->inputs, &recipe->hidden, samples->outputs,
                     recipe->activation);
    return network;
}

double bf_work(const bf_recipe *recipe, const bf_samples *samples, double rows)
{
    if (!recipe->solver)
        return 0;
    bf_network network = network_of(recipe, samples);
    double size = (double)network.size, pass = rows * (double)bf_network_cost(&network);
    double epoch = 1.1 * pass + 160 * size;
    if (recipe->solver->stochastic)
        epoch =
            pass + (recipe->batch ? ceil(rows / (double)recipe->batch) : 1) * (24 * size + 8000);
    if (recipe->solver == &bf_lm) {
        double unknowns = (double)network.parameters, residuals = rows * (double)samples->outputs;
        double order = fmin(unknowns, residuals);
        epoch =
            2 * pass + residuals * unknowns * (0.65 * order + 30) + order * order * (order + 200);
    }
    double units = (double)recipe->hidden.units[recipe->hidden.depth - 1];
    double solve = recipe->start >= BF_START_SOLVED ? units * units * (2.5 * rows + 6 * units) : 0;
    return pass + solve + (double)recipe->epochs * epoch;
}

/* Narrows the network, and then shortens its training, until one member costs at most `limit`.
 * False if that leaves too little. lm also keeps to half as many parameters as residuals. */
static bool fit_to_budget(const bf_fit *fit, double rows, double limit, int64_t fewest,
                          bf_recipe *recipe)
{
    const bf_samples *samples = &fit->samples;
    int64_t *units = recipe->hidden.units, step = recipe->solver == &bf_lm ? 1 : BF_LINE;
    double most_parameters =
        recipe->solver == &bf_lm ? rows * (double)samples->outputs / 2 : INFINITY;
    while (!bf_is_set(fit->options, BF_OPT_HIDDEN) && *units > fewest &&
           (bf_work(recipe, samples, rows) > limit ||
            (double)network_of(recipe, samples).parameters > most_parameters))
        *units -= step;
    double excess = bf_work(recipe, samples, rows) / limit;
    if (excess > 1 && !bf_is_set(fit->options, BF_OPT_EPOCHS))
        recipe->epochs = (int64_t)ceil((double)recipe->epochs / fmin(excess, 2));
    return excess <= 2 || recipe->solver != &bf_lm;
}

static bf_recipe recipe_in_row(const bf_fit *fit, int row, double rows)
{
    const bf_options *options = fit->options;
    bool momentum = bf_is_set(options, BF_OPT_MOMENTUM) && table[row].solver->stochastic;
    bf_recipe recipe = bf_plain_recipe(momentum ? &bf_sgd : table[row].solver, rows);
    recipe.hidden.units[0] = table[row].units;
    recipe.epochs = table[row].epochs * (momentum ? 5 : 1); /* sgd is that much slower than adam */
    recipe.falling = true;
    if (recipe.solver->stochastic)
        recipe.batch = bf_clamp((int64_t)(rows / 12), 8, recipe.batch);
    int activation = (int)bf_integer(options, BF_OPT_ACTIVATION, recipe.activation);
    const bf_activation *function = &fit->job->kernels->activations[activation];
    if (!momentum) {
        recipe.start = table[row].start;
        /* Steepness means nothing to a unit whose size grows with it. */
        bool bounded = function->bounded;
        recipe.steepness = (bounded ? table[row].steepness : fmin(1, table[row].steepness)) /
                           sqrt(function->slope_at_zero);
        recipe.rate = table[row].rate * (bounded ? 1 : 0.25);
    }
    if (!bf_is_set(options, BF_OPT_L2))
        recipe.settings.sparsity =
            table[row].sparsity * pow(log(1 + (double)fit->samples.inputs), 0.7) / sqrt(rows);
    bf_obey_options(&recipe, options);
    return recipe;
}

static void finish(const bf_fit *fit, double rows, bf_recipe *recipe)
{
    if (recipe->solver == &bf_adam && !bf_is_set(fit->options, BF_OPT_LEARNING_RATE)) {
        recipe->settings.head_rate =
            1 / sqrt((double)recipe->hidden.units[recipe->hidden.depth - 1]);
        recipe->rate /= recipe->hidden.depth > 1 ? 6 : 1;
    }
    bf_complete_recipe(recipe, rows);
}

int bf_list_candidates(const bf_fit *fit, double rows, double budget, bf_candidate *candidates)
{
    /* A named width says what the user is ready to wait for, and there are fewer members. */
    double limit = budget / (bf_is_set(fit->options, BF_OPT_HIDDEN) ? 3 : 14);
    int count = 0;
    for (int row = 0; row < BF_COUNT(table); row++) {
        bf_recipe recipe = recipe_in_row(fit, row, rows);
        if (!bf_options_allow(fit->options, recipe.solver) ||
            !fit_to_budget(fit, rows, limit, table[row].fewest_units, &recipe))
            continue;
        finish(fit, rows, &recipe);
        const bf_recipe *last = count ? &candidates[count - 1].recipe : NULL;
        bool repeat = last && last->solver == recipe.solver && last->epochs == recipe.epochs &&
                      last->settings.sparsity == recipe.settings.sparsity;
        const char *name =
            recipe.solver == table[row].solver ? table[row].name : recipe.solver->name;
        if (!repeat)
            candidates[count++] = (bf_candidate){name, recipe};
    }
    return count;
}

bf_recipe bf_recipe_by_size(const bf_fit *fit)
{
    double rows = fit->split.train.total, budget = bf_budget(&fit->samples, rows);
    bf_recipe recipe = {0};
    static const bf_solver *const order[] = {&bf_lm, &bf_lbfgs, &bf_adam, &bf_sgd};
    for (int i = 0; i < BF_COUNT(order); i++) {
        if (!bf_options_allow(fit->options, order[i]) || (recipe.solver && order[i] == &bf_sgd))
            continue;
        recipe = bf_plain_recipe(order[i], rows);
        recipe.falling = true;
        bf_obey_options(&recipe, fit->options);
        bf_complete_recipe(&recipe, rows);
        if (bf_work(&recipe, &fit->samples, rows) <= budget)
            break;
    }
    return recipe;
}
