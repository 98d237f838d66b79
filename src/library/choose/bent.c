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

static void plan_run(double rows, double effort, bf_recipe *recipe)
{
    double updates =
        TUNE("STEPS", BENT_UPDATES) * pow(effort, TUNE("UPE", BENT_UPDATES_PER_EFFORT));
    recipe->batch = bf_clamp((int64_t)(rows / LEAST_UPDATES), LEAST_BATCH, BENT_BATCH);
    recipe->epochs = llround(fmax(LEAST_BENT_EPOCHS, updates / ceil(rows / (double)recipe->batch)));
}

bf_recipe bf_bent_recipe(const bf_guard *guard)
{
    const bf_folds *folds = guard->folds;
    const bf_options *options = folds->fit->options;
    double rows = folds->splits[0].train.total,
           growth = pow(fmax(1, folds->effort), WIDTH_PER_EFFORT);
    int64_t knots = bf_clamp(llround(growth * rows / TUNE("RPK", ROWS_PER_KNOT)), LEAST_KNOTS,
                             llround(growth * TUNE("MK", MOST_KNOTS)));
    int64_t units = BF_LANES * llround(growth * BENT_UNITS / BF_LANES);
    bf_recipe recipe = bf_plain_recipe(&bf_adam, rows);
    recipe.bends = bf_place_knots(folds->fit, bf_integer(options, BF_OPT_BENDS, knots));
    recipe.hidden = (bf_widths){2, {units, units}};
    recipe.activation = bf_find_activation("relu");
    recipe.single = bf_integer(options, BF_OPT_SCALE, BF_SCALE_STANDARD) != BF_SCALE_NONE;
    recipe.steepness = 1;
    recipe.rate = TUNE("RATE", BENT_RATE);
    recipe.falling = true;
    recipe.warm_up = BENT_WARM_UP;
    recipe.averaging = TUNE("AVG", BENT_AVERAGING);
    recipe.dropout = TUNE("DROP", BENT_DROPOUT);
    recipe.settings.square_decay = BENT_SQUARE_DECAY;
    plan_run(rows, folds->effort, &recipe);
    bf_obey_options(&recipe, options);
    recipe.shrinkage = bf_is_set(options, BF_OPT_L2) ? 0 : TUNE("SHR", BENT_SHRINKAGE);
    recipe.patience = bf_integer(options, BF_OPT_PATIENCE,
                                 bf_is_set(options, BF_OPT_EPOCHS)
                                     ? 0
                                     : llround(TUNE("PAT", BENT_PATIENCE) * (double)recipe.epochs));
    return recipe;
}
