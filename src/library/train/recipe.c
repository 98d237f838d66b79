#include "train/recipe.h"

#include "simd/kernels.h"

#include <math.h>

bf_recipe bf_plain_recipe(const bf_solver *solver, double rows)
{
    return (bf_recipe){
        .hidden = {1, {50}},
        .activation = bf_find_activation("tanh"),
        .start = solver->stochastic && solver->rate == 0 ? BF_START_SMALL : BF_START_ROWS,
        .solver = solver,
        .settings = {.evidence = solver->evidence, .head_rate = 1},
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
    recipe->single = bf_integer(options, BF_OPT_PRECISION, recipe->single) == BF_PRECISION_SINGLE;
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
    if (recipe->start == BF_START_SMALL && recipe->hidden.depth == 1 && activation->curvature)
        value = 0; /* that start keeps the sum of the values near 1 */
    return 0.05 * sqrt(1 - recipe->settings.momentum) / (1 + units * value * value / 8);
}

static double updates_in_epoch(const bf_recipe *recipe, double rows)
{
    return recipe->batch ? ceil(rows / (double)recipe->batch) : 1;
}

void bf_complete_recipe(bf_recipe *recipe, double rows)
{
    const bf_activation *activation = &bf_best_kernels()->activations[recipe->activation];
    if (recipe->steepness == 0)
        recipe->steepness =
            recipe->start == BF_START_SMALL ? 0 : 1 / sqrt(activation->slope_at_zero);
    if (recipe->rate == 0 && recipe->solver->stochastic)
        recipe->rate =
            recipe->solver->rate > 0 ? recipe->solver->rate : safe_rate(recipe, activation);
    if (recipe->epochs >= 0)
        return;
    if (recipe->solver->stochastic)
        recipe->epochs = bf_clamp((int64_t)(20000 / updates_in_epoch(recipe, rows)), 20, 2000);
    else
        recipe->epochs = recipe->solver->steps;
}

void bf_shape_like(bf_recipe *recipe, const bf_network *network)
{
    recipe->bends = bf_network_bends(network);
    recipe->hidden = bf_network_widths(network);
    recipe->activation = network->activation;
}

const char *bf_slope_obstacle(const bf_recipe *recipe)
{
    if (recipe->solver->stochastic)
        return "by sgd or adam";
    if (recipe->hidden.depth > 1)
        return "by several hidden layers";
    return bf_best_kernels()->activations[recipe->activation].curvature && !recipe->bends
               ? NULL
               : "by units with kinks";
}

double bf_residuals_in_row(const bf_recipe *recipe, const bf_samples *samples)
{
    return (double)bf_trained_samples(samples)->outputs +
           (bf_learns_slopes(recipe, samples) ? samples->known_slopes : 0);
}

void bf_report_recipe(bf_report *report, const bf_recipe *recipe, const bf_rows *rows)
{
    report->solver = recipe->solver->name;
    if (recipe->solver->stochastic) {
        report->learning_rate = recipe->rate;
        report->batch_size = recipe->batch ? fmin(rows->total, (double)recipe->batch) : rows->total;
    }
    if (bf_learns_slopes(recipe, rows->samples) && recipe->epochs > 0)
        report->derivatives = round(rows->samples->known_slopes * (double)rows->samples->rows);
}

bf_network bf_network_by(const bf_recipe *recipe, const bf_samples *samples)
{
    bf_error ignored = {0};
    bf_network network = {0};
    bf_network_shape(&ignored, &network, samples->inputs, recipe->bends, &recipe->hidden,
                     bf_trained_samples(samples)->outputs, recipe->activation);
    return network;
}

double bf_recipe_work(const bf_recipe *recipe, const bf_samples *samples, double rows)
{
    samples = bf_trained_samples(samples);
    bf_network network = bf_network_by(recipe, samples);
    double passes = bf_learns_slopes(recipe, samples) ? 2 + 2 * (double)samples->outputs : 1;
    bf_problem_size problem = {(double)network.size, (double)network.parameters,
                               rows * bf_residuals_in_row(recipe, samples),
                               passes * rows * (double)bf_network_cost(&network),
                               updates_in_epoch(recipe, rows)};
    double units = (double)recipe->hidden.units[recipe->hidden.depth - 1];
    double solve = recipe->start >= BF_START_SOLVED
                       ? units * (units * (2.5 * rows + 6 * units) +
                                  2 * (rows + units) * (double)(samples->outputs - 1))
                       : 0;
    return problem.pass + solve + (double)recipe->epochs * recipe->solver->epoch_work(&problem);
}
