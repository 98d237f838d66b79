/* The width doubles for as long as that at least halves the held-out RMSE, and at each width the
 * steepness goes downhill in steps of sqrt(2). On noisy data the error stops falling at once, so
 * the search costs little. */
#include "choose/even.h"

#include "choose/policy.h"
#include "train/member.h"

typedef struct search {
    const bf_fit *fit;
    const bf_guard *guard;
    const bf_split *split;
    double variance, spent, allowance;
} search;

static void try_both(search *s, const bf_recipe *recipes, const bf_split *const *splits,
                     double *errors)
{
    bf_member members[2] = {{&bf_network_trainer, recipes[0], .split = splits[0]},
                            {&bf_network_trainer, recipes[1], .split = splits[1]}};
    bf_train_members(s->fit, members, 2);
    s->spent += 2 * bf_recipe_work(recipes, &s->fit->samples, s->split->train.total);
    for (int i = 0; i < 2; i++)
        errors[i] = (bf_score_member(s->fit, &members[i]).loss +
                     bf_swing(s->guard, members[i].model, NULL)) /
                    s->variance;
    bf_free_members(members, 2);
}

/* Multiplies the steepness by each factor. Returns whether either was better than `best`, which it
 * then replaces; *error is that of `best`. */
static bool try_pair(search *s, double first, double second, bf_recipe *best, double *error)
{
    bf_recipe recipes[2] = {*best, *best};
    double errors[2], before = *error;
    recipes[0].steepness *= first;
    recipes[1].steepness *= second;
    try_both(s, recipes, (const bf_split *[]){s->split, s->split}, errors);
    for (int i = 0; i < 2; i++)
        if (errors[i] < *error) {
            *error = errors[i];
            *best = recipes[i];
        }
    return *error < before;
}

/* Fitting noise exactly takes huge weights that cancel only between the rows. A ridge in proportion
 * to the noise tames them, and the strongest that costs nearly nothing is kept. */
static void add_ridge(search *s, double error, bf_recipe *best)
{
    bf_recipe recipes[2] = {*best, *best};
    double errors[2];
    for (int i = 0; i < 2; i++)
        recipes[i].settings.l2 = EVEN_RIDGES[i] * error / s->split->train.total;
    try_both(s, recipes, (const bf_split *[]){s->split, s->split}, errors);
    for (int i = 0; i < 2; i++)
        if (errors[i] < EVEN_RIDGE_COST * error)
            *best = recipes[i];
}

static bool affordable(search *s, const bf_recipe *recipe)
{
    return 2 * bf_recipe_work(recipe, &s->fit->samples, s->split->train.total) <=
               s->allowance - s->spent &&
           !bf_stopped(s->fit->job) && bf_ok(s->fit->job->error);
}

/* The first step is a long one upward: at low steepness the error has a floor that is all noise. */
static double tune_steepness(search *s, bf_recipe *recipe)
{
    double error = INFINITY, start = recipe->steepness;
    bool fixed = bf_is_set(s->fit->options, BF_OPT_STEEPNESS);
    if (!try_pair(s, 1, fixed ? 1 : 2, recipe, &error) || fixed)
        return error;
    bool upward = recipe->steepness > start;
    for (int i = 0; i < EVEN_MOST_STEPS && error > EVEN_EXACT && affordable(s, recipe); i++) {
        double from = recipe->steepness, before = error, far = upward ? 2 : i ? 0.5 : M_SQRT1_2;
        try_pair(s, upward || i == 0 ? M_SQRT2 : M_SQRT1_2, far, recipe, &error);
        if (recipe->steepness != from * far || error > EVEN_STEP_GAIN * before)
            break;
    }
    return error;
}

static double distance_from_middle(const bendfit_model *model, const double *row)
{
    double squares = 0;
    for (int64_t j = 0; j < model->inputs; j++) {
        const bendfit_column *column = &model->columns.each[j];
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
    for (int64_t moved = bf_min(EDGE_ROWS, train / ROWS_PER_EDGE_ROW); moved > 0; moved--) {
        int64_t far = 0;
        for (int64_t i = 1; i < train; i++)
            far = distances[i] > distances[far] ? i : far;
        uint32_t row = index[far];
        index[far] = index[--train];
        distances[far] = distances[train];
        index[train] = row;
    }
    bf_split split = {bf_rows_of(fit->job, &fit->samples, index, train),
                      bf_rows_of(fit->job, &fit->samples, index + train, all - train), fold->fold};
    return bf_split_usable(&split) ? split : *fold;
}

/* One fold may miss the few rows beside a jump, so its error is checked on the others. */
static double confirm(search *s, const bf_split *folds, int count, const bf_recipe *recipe,
                      double error)
{
    double sum = error;
    int tried = 1;
    for (; tried + 1 < count && isfinite(sum) && affordable(s, recipe); tried += 2) {
        double errors[2];
        try_both(s, (bf_recipe[]){*recipe, *recipe},
                 (const bf_split *[]){&folds[tried - 1], &folds[tried]}, errors);
        sum += errors[0] + errors[1];
    }
    return fmax(error, sum / tried);
}

/* The error above which the rival is too far ahead. */
static double losing_error(const search *s)
{
    const bf_rival *rival = s->guard->rival;
    return rival->eligible ? RIVAL_LEAD * rival->loss / s->variance : INFINITY;
}

/* Whether the widths that are left could catch up, if each gained more than the last has. */
static bool may_catch_up(const search *s, double error, double before, double growth)
{
    return error * pow(fmin(1, error / before), EVEN_HOPE * log2(growth)) <= losing_error(s);
}

bf_even bf_search_even(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    const bf_fit *fit = folds->fit;
    /* The race begins with the first fold, which should not have guided this search. */
    const bf_split edged = with_edges_held_out(fit, &folds->splits[folds->count - 1]),
                   *split = &edged;
    const bf_options *options = fit->options;
    bf_recipe recipe = bf_plain_recipe(&bf_lbfgs, split->train.total);
    recipe.hidden.units[0] = EVEN_FIRST_UNITS;
    recipe.start = BF_START_EVEN;
    recipe.steepness = 2 / (double)fit->samples.inputs;
    bf_obey_options(&recipe, options);
    recipe.epochs = 0;
    if (recipe.start != BF_START_EVEN || fit->model->link.loss != &bf_squared_loss ||
        recipe.hidden.depth > 1 || !bf_options_allow(options, &bf_lbfgs))
        return (bf_even){.error = INFINITY};
    search s = {fit, guard, split, folds->variance, 0, EVEN_BUDGET * folds->race_budget};
    int64_t *units = recipe.hidden.units,
            most = bf_min(EVEN_MOST_UNITS, (int64_t)(split->train.total / 2));
    bf_recipe best = recipe;
    double least = INFINITY;
    while (*units <= most && affordable(&s, &recipe)) {
        double error = tune_steepness(&s, &recipe), before = least;
        if (error < least) {
            least = error;
            best = recipe;
        }
        s.allowance = folds->race_budget * (least < NEARLY_EXACT ? EVEN_EXACT_BUDGET : EVEN_BUDGET);
        bool gaining = error <= before / EVEN_WIDTH_GAIN &&
                       may_catch_up(&s, error, before, (double)most / (double)*units);
        if (error < EVEN_EXACT || (!gaining && *units >= EVEN_PATIENT_UNITS) || *units == most ||
            bf_is_set(options, BF_OPT_HIDDEN))
            break;
        *units = bf_min(2 * *units, most);
        /* A little above the best so far: a steeper start is lost in wild errors at the edges. */
        if (isfinite(least) && !bf_is_set(options, BF_OPT_STEEPNESS))
            recipe.steepness = M_SQRT2 * best.steepness;
    }
    if (least > losing_error(&s))
        return (bf_even){.error = INFINITY, .spent = s.spent};
    s.allowance = s.spent + folds->race_budget * (least < NEARLY_EXACT ? EVEN_EXACT_CHECK_BUDGET
                                                                       : EVEN_CHECK_BUDGET);
    least = confirm(&s, folds->splits, folds->count, &best, least);
    if (isfinite(least) && least > NO_RIDGE_ERROR && !bf_is_set(options, BF_OPT_L2))
        add_ridge(&s, least, &best);
    return (bf_even){best, least, s.spent};
}
