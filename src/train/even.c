/* The search for the "even" start's width and steepness. The width doubles for as long as that at
 * least halves the held-out error, and at each width the steepness goes downhill in steps of
 * sqrt(2). On noisy data the error stops falling at once, so the search costs little. */
#include "model/predict.h"
#include "train/candidates.h"

enum { FIRST_UNITS = 25, PATIENT_UNITS = 200, MOST_UNITS = 1600, MOST_STEPS = 12, EDGE_ROWS = 6 };

/* About the rounding error of the fit. */
static const double EXACT = 1e-27;

typedef struct search {
    const bf_fit *fit;
    const bf_split *split;
    double *budget;
} search;

static void try_both(const search *s, const bf_recipe *recipes, double *errors)
{
    bf_member members[2] = {{.recipe = recipes[0], .split = s->split},
                            {.recipe = recipes[1], .split = s->split}};
    bf_train_members(s->fit, members, 2);
    *s->budget -= 2 * bf_work(recipes, &s->fit->samples, s->split->train.total);
    for (int i = 0; i < 2; i++)
        errors[i] = members[i].model ? bf_mean_square_error(s->fit->job, NULL, &s->split->held_out,
                                                            members[i].predictions)
                                     : INFINITY;
    bf_free_members(members, 2);
}

/* Multiplies the steepness by each factor. Returns whether either was better than `best`, which it
 * then replaces; *error is that of `best`. */
static bool try_pair(const search *s, double first, double second, bf_recipe *best, double *error)
{
    bf_recipe recipes[2] = {*best, *best};
    double errors[2], before = *error;
    recipes[0].steepness *= first;
    recipes[1].steepness *= second;
    try_both(s, recipes, errors);
    for (int i = 0; i < 2; i++)
        if (errors[i] < *error) {
            *error = errors[i];
            *best = recipes[i];
        }
    return *error < before;
}

/* Fitting noise exactly takes huge weights that cancel only between the rows. A ridge in proportion
 * to the noise tames them, and the strongest that costs nearly nothing is kept. */
static void add_ridge(const search *s, double error, bf_recipe *best)
{
    bf_recipe recipes[2] = {*best, *best};
    double errors[2];
    recipes[0].settings.l2 = 1e-4 * error / s->split->train.total;
    recipes[1].settings.l2 = 0.1 * error / s->split->train.total;
    try_both(s, recipes, errors);
    for (int i = 0; i < 2; i++)
        if (errors[i] < 1.1 * error)
            *best = recipes[i];
}

static bool affordable(const search *s, const bf_recipe *recipe)
{
    return 2 * bf_work(recipe, &s->fit->samples, s->split->train.total) <= *s->budget &&
           !bf_stopped(s->fit->job) && bf_ok(s->fit->job->error);
}

static double tune_steepness(const search *s, bf_recipe *recipe)
{
    double error = INFINITY, start = recipe->steepness;
    bool fixed = bf_is_set(s->fit->options, BF_OPT_STEEPNESS);
    if (!try_pair(s, 1, fixed ? 1 : M_SQRT2, recipe, &error) || fixed)
        return error;
    double step = recipe->steepness > start ? M_SQRT2 : M_SQRT1_2;
    for (int i = 0; i < MOST_STEPS && error > EXACT && affordable(s, recipe); i++) {
        double from = recipe->steepness, before = error;
        try_pair(s, step, step * step, recipe, &error);
        if (recipe->steepness != from * (step * step) || error > 0.9 * before)
            break;
    }
    return error;
}

static double distance_from_middle(const bendfit_model *model, const double *row)
{
    double squares = 0;
    for (int64_t j = 0; j < model->inputs; j++) {
        const bendfit_column *column = &model->columns[j];
        double low = bf_scaled(column, column->low), high = bf_scaled(column, column->high);
        double part = high > low ? (row[j] - low) / (high - low) - 0.5 : 0;
        squares += part * part;
    }
    return squares;
}

/* Also holds out the outermost rows: an interpolant fails first at the edges, where a random fold
 * seldom looks. */
static bf_split with_edges_held_out(const bf_fit *fit, const bf_split *fold)
{
    int64_t train = fold->train.count, all = train + fold->held_out.count;
    uint32_t *index = bf_allocate(fit->pool, all, sizeof *index);
    double *distances = bf_doubles(fit->pool, train);
    if (!distances)
        return *fold;
    for (int64_t i = 0; i < all; i++) {
        index[i] = i < train ? fold->train.index[i] : fold->held_out.index[i - train];
        if (i < train)
            distances[i] = distance_from_middle(fit->model, bf_row(&fold->train, i));
    }
    for (int64_t moved = bf_min(EDGE_ROWS, train / 50); moved > 0; moved--) {
        int64_t far = 0;
        for (int64_t i = 1; i < train; i++)
            far = distances[i] > distances[far] ? i : far;
        uint32_t row = index[far];
        index[far] = index[--train];
        distances[far] = distances[train];
        index[train] = row;
    }
    bf_split split = {bf_rows_of(fit->job, &fit->samples, index, train),
                      bf_rows_of(fit->job, &fit->samples, index + train, all - train)};
    return bf_split_usable(&split) ? split : *fold;
}

double bf_search_even(const bf_fit *fit, const bf_split *fold, double *budget, bf_candidate *best)
{
    const bf_split edged = with_edges_held_out(fit, fold), *split = &edged;
    const bf_options *options = fit->options;
    bf_recipe recipe = bf_plain_recipe(&bf_lbfgs, split->train.total);
    recipe.hidden.units[0] = FIRST_UNITS;
    recipe.start = BF_START_EVEN;
    recipe.steepness = 2 / (double)fit->samples.inputs;
    recipe.epochs = 0;
    bf_obey_options(&recipe, options);
    if (recipe.start != BF_START_EVEN || recipe.epochs > 0 || recipe.hidden.depth > 1 ||
        !bf_options_allow(options, &bf_lbfgs))
        return INFINITY;
    search s = {fit, split, budget};
    int64_t *units = recipe.hidden.units,
            most = bf_min(MOST_UNITS, (int64_t)(split->train.total / 2));
    double least = INFINITY;
    while (*units <= most && affordable(&s, &recipe)) {
        double error = tune_steepness(&s, &recipe), before = least;
        if (error < least) {
            least = error;
            *best = (bf_candidate){"even", recipe};
        }
        if (error < EXACT || (error > before / 4 && *units >= PATIENT_UNITS) || *units == most ||
            bf_is_set(options, BF_OPT_HIDDEN))
            break;
        *units = bf_min(2 * *units, most);
    }
    if (isfinite(least) && least > 1e-16 && !bf_is_set(options, BF_OPT_L2))
        add_ridge(&s, least, &best->recipe);
    return least;
}
