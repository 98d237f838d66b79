#include "choose/bent.h"

#include "choose/policy.h"
#include "model/scaling.h"
#include "train/knots.h"

typedef struct restraint {
    double rate, dropout;
    double shrinkage, most_added; /* see bf_recipe; the second is for many epochs on noisy rows */
    double patience;              /* as a part of the epochs; 0 for no early stop */
} restraint;

/* Log loss punishes a network that grows too sure, so classes need more of every restraint. */
static const restraint FOR_NUMBERS = {0.02, 0.03, 1.8, 10, 0}, FOR_CLASSES = {0.04, 0.1, 4, 8, 0.3};

bool bf_may_bend(const bf_options *options)
{
    int relu = bf_find_activation("relu");
    return !bf_is_set(options, BF_OPT_HIDDEN) && bf_options_allow(options, &bf_adam) &&
           bf_integer(options, BF_OPT_ACTIVATION, relu) == relu;
}

static void choose_shape(const bf_folds *folds, double rows, bf_recipe *recipe)
{
    double growth = pow(fmax(1, folds->effort), WIDTH_PER_EFFORT);
    int64_t knots = llround(
        fmin(BF_MOST_KNOTS, growth * fmin(fmax(rows / ROWS_PER_KNOT, LEAST_KNOTS), MOST_KNOTS)));
    int64_t units = BF_LANES * llround(growth * BENT_UNITS / BF_LANES);
    recipe->bends =
        bf_place_knots(folds->fit, bf_integer(folds->fit->options, BF_OPT_BENDS, knots));
    recipe->hidden = (bf_widths){2, {units, units}};
    recipe->activation = bf_find_activation("relu");
    recipe->steepness = 1;
}

bf_recipe bf_bent_recipe(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    const bf_options *options = folds->fit->options;
    restraint r = folds->fit->model->link.classified ? FOR_CLASSES : FOR_NUMBERS;
    double rows = folds->splits[0].train.total;
    bf_recipe recipe = bf_plain_recipe(&bf_adam, rows);
    choose_shape(folds, rows, &recipe);
    recipe.single = bf_integer(options, BF_OPT_SCALE, BF_SCALE_STANDARD) != BF_SCALE_NONE;
    recipe.rate = r.rate;
    recipe.falling = true;
    recipe.warm_up = BENT_WARM_UP;
    recipe.averaging = BENT_AVERAGING;
    recipe.dropout = r.dropout;
    recipe.settings.square_decay = BENT_SQUARE_DECAY;
    recipe.batch = bf_clamp((int64_t)(rows / LEAST_UPDATES), LEAST_BATCH, BENT_BATCH);
    double updates = BENT_UPDATES * pow(folds->effort, BENT_UPDATES_PER_EFFORT);
    recipe.epochs = llround(fmax(LEAST_BENT_EPOCHS * fmin(1, folds->effort),
                                 updates / ceil(rows / (double)recipe.batch)));
    if (!bf_is_set(options, BF_OPT_EPOCHS))
        recipe.patience = (int64_t)ceil(r.patience * (double)recipe.epochs);
    bf_obey_options(&recipe, options);
    double noise = fmin(1, guard->rival->loss / (FULL_NOISE * folds->variance));
    double repeats = fmin(1, (double)recipe.epochs / FULL_EPOCHS);
    recipe.shrinkage =
        bf_is_set(options, BF_OPT_L2) ? 0 : r.shrinkage + r.most_added * noise * noise * repeats;
    return recipe;
}
