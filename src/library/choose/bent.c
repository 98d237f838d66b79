#include "choose/bent.h"

#include "choose/policy.h"
#include "model/scaling.h"
#include "train/knots.h"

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
    bool classes = folds->fit->model->link.classified;
    double rows = folds->splits[0].train.total;
    bf_recipe recipe = bf_plain_recipe(&bf_adam, rows);
    choose_shape(folds, rows, &recipe);
    recipe.single = bf_integer(options, BF_OPT_SCALE, BF_SCALE_STANDARD) != BF_SCALE_NONE;
    recipe.rate = BENT_RATE;
    recipe.falling = true;
    recipe.warm_up = BENT_WARM_UP;
    recipe.averaging = BENT_AVERAGING;
    recipe.dropout = classes ? CLASS_DROPOUT : BENT_DROPOUT;
    recipe.smoothing = classes ? LABEL_SMOOTHING : 0;
    recipe.sharpness = classes;
    recipe.settings.square_decay = BENT_SQUARE_DECAY;
    recipe.batch = bf_clamp((int64_t)(rows / LEAST_UPDATES), LEAST_BATCH, BENT_BATCH);
    double updates = BENT_UPDATES * pow(folds->effort, BENT_UPDATES_PER_EFFORT);
    recipe.epochs = llround(fmax(LEAST_BENT_EPOCHS * fmin(1, folds->effort),
                                 updates / ceil(rows / (double)recipe.batch)));
    bf_obey_options(&recipe, options);
    double noise = fmin(1, guard->rival->loss / (FULL_NOISE * folds->variance));
    double repeats = fmin(1, (double)recipe.epochs / FULL_EPOCHS);
    recipe.shrinkage = bf_is_set(options, BF_OPT_L2)
                           ? 0
                           : BENT_SHRINKAGE + NOISY_SHRINKAGE * noise * noise * repeats;
    return recipe;
}
