#include "train/recipe.h"

#include "simd/kernels.h"

bf_recipe bf_plain_recipe(const bf_solver *solver, double rows)
{
    return (bf_recipe){
        .hidden = {1, {50}},
        .activation = bf_find_activation("tanh"),
        .start = solver == &bf_sgd ? BF_START_SMALL : BF_START_ROWS,
        .solver = solver,
        .settings = {.evidence = solver == &bf_lm, .head_rate = 1},
        .shuffle = true,
        .batch = !solver->stochastic ? 0 : (rows > 50000 ? 256 : 64),
        .epochs = -1,
        .alone = true,
    };
}

void bf_obey_options(bf_recipe *recipe, const bf_options *options)
{
    if (bf_is_set(options, BF_OPT_HIDDEN))
        recipe->hidden = options->hidden;
    recipe->activation = (int)bf_integer(options, BF_OPT_ACTIVATION, recipe->activation);
    recipe->start = (bf_start_kind)bf_integer(options, BF_OPT_START, recipe->start);
    recipe->steepness = bf_number(options, BF_OPT_STEEPNESS, recipe->steepness);
    recipe->settings.momentum = bf_number(options, BF_OPT_MOMENTUM, recipe->settings.momentum);
    recipe->settings.l2 = bf_number(options, BF_OPT_L2, recipe->settings.l2);
    recipe->settings.evidence &= !bf_is_set(options, BF_OPT_L2);
    recipe->rate = bf_number(options, BF_OPT_LEARNING_RATE, recipe->rate);
    recipe->falling = bf_integer(options, BF_OPT_SCHEDULE, recipe->falling) == BF_SCHEDULE_LINEAR;
    recipe->shuffle = bf_integer(options, BF_OPT_SHUFFLE, recipe->shuffle);
    recipe->batch = bf_integer(options, BF_OPT_BATCH_SIZE, recipe->batch);
    recipe->epochs = bf_integer(options, BF_OPT_EPOCHS, recipe->epochs);
    recipe->patience = bf_integer(options, BF_OPT_PATIENCE, recipe->patience);
    recipe->seed = bf_seed(options);
}

/* Descent is stable below 2 / curvature, and the output layer's curvature is twice the sum of the
 * squared values of the units that feed it. */
static double safe_rate(const bf_recipe *recipe, const bf_activation *activation)
{
    double units = (double)recipe->hidden.units[recipe->hidden.depth - 1];
    double value = recipe->start == BF_START_SMALL ? activation->value_at_zero : 1;
    if (recipe->start == BF_START_SMALL && recipe->hidden.depth == 1 && activation->bend)
        value = 0; /* that start keeps the sum of the values near 1 */
    return 0.05 * sqrt(1 - recipe->settings.momentum) / (1 + units * value * value / 8);
}

void bf_complete_recipe(bf_recipe *recipe, double rows)
{
    const bf_activation *activation = &bf_best_kernels()->activations[recipe->activation];
    if (recipe->steepness == 0)
        recipe->steepness =
            recipe->start == BF_START_SMALL ? 0 : 1 / sqrt(activation->slope_at_zero);
    if (recipe->rate == 0 && recipe->solver->stochastic)
        recipe->rate = recipe->solver == &bf_sgd ? safe_rate(recipe, activation) : 0.003;
    if (recipe->epochs >= 0)
        return;
    double updates = recipe->batch ? ceil(rows / (double)recipe->batch) : 1;
    if (recipe->solver->stochastic)
        recipe->epochs = bf_clamp((int64_t)(20000 / updates), 20, 2000);
    else
        recipe->epochs = recipe->solver == &bf_lm ? 100 : 1000;
}

void bf_report_recipe(bendfit_model *model, const bf_recipe *recipe, double rows)
{
    bf_note_text(model, BENDFIT_REPORT, "solver", "%s", recipe->solver->name);
    if (!recipe->solver->stochastic)
        return;
    bf_note_number(model, BENDFIT_REPORT, "learning_rate", recipe->rate);
    bf_note_number(model, BENDFIT_REPORT, "batch_size",
                   recipe->batch ? fmin(rows, (double)recipe->batch) : rows);
}
