#include "choose/bent.h"

#include "base/matrix.h"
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

/* Writes how far each input moves a point in the rival's space, and returns the most. */
static double find_reaches(const bf_centres *centres, double *reaches)
{
    double most = 0;
    for (int64_t j = 0; j < centres->inputs; j++) {
        const double *values = centres->values + j * centres->pitch;
        for (int64_t i = 0; i < centres->count; i++)
            reaches[j] = fmax(reaches[j], fabs(values[i] - values[0]));
        most = fmax(most, reaches[j]);
    }
    return most;
}

const bf_bends *bf_screen_bends(const bf_guard *guard, const bf_bends *bends)
{
    if (!guard->rival->process.model || !bends)
        return NULL;
    bf_pool *pool = guard->folds->fit->pool;
    int64_t inputs = guard->probes.inputs, numbers = 2 * bends->knots, idle = 0, bent = 0;
    bf_bends *screened = bf_allocate(pool, 1, sizeof *screened);
    int64_t *places = bf_allocate(pool, inputs, sizeof *places);
    double *reaches = bf_doubles(pool, inputs), *ramps = bf_doubles(pool, inputs * numbers),
           *clips = bf_copy_doubles(pool, bends->clips, 2 * inputs);
    if (!screened || !places || !reaches || !ramps || !clips)
        return NULL;
    double least = IDLE_REACH * find_reaches(guard->rival->process.model->core.data, reaches);
    for (int64_t j = 0; j < inputs; j++) {
        idle += reaches[j] < least;
        clips[2 * j + 1] *= reaches[j] >= least;
    }
    for (int64_t b = 0; b < bends->count; b++)
        if (reaches[bends->inputs[b]] >= least) {
            bf_copy(ramps + bent * numbers, bends->ramps + b * numbers, numbers);
            places[bent++] = bends->inputs[b];
        }
    *screened = (bf_bends){bends->knots, bent, places, ramps, clips};
    return (double)idle >= MOSTLY_IDLE * (double)inputs ? screened : NULL;
}
