#include "choose/folds.h"

#include "choose/policy.h"

static bf_split split_at(const bf_fit *fit, bf_pool *pool, bf_range held_out)
{
    return bf_split_at(fit->job, pool, &fit->places, held_out, (bf_range){0, fit->places.total});
}

/* A lone fold is scored whole, because the report describes it. */
static void add_fold(bf_folds *folds, bf_range held_out)
{
    const bf_fit *fit = folds->fit;
    bf_pool pool = {.error = fit->job->error};
    bf_split whole = split_at(fit, &pool, held_out);
    bf_split split = {
        bf_random_part(fit->job, fit->pool, &whole.train, folds->part),
        bf_random_part(fit->job, fit->pool, &whole.held_out, folds->lone ? 1 : folds->part),
        folds->count};
    bf_pool_free(&pool);
    if (bf_split_usable(&split)) {
        folds->places[folds->count] = held_out;
        folds->splits[folds->count++] = split;
    }
}

bf_folds bf_make_folds(const bf_fit *fit, bool noisy)
{
    const bf_options *options = fit->options;
    double columns = (double)(fit->samples.inputs + bf_trained_samples(&fit->samples)->outputs);
    double effort = bf_number(options, BF_OPT_EFFORT, 1);
    bf_folds folds = {
        .fit = fit,
        .part = fmin(1, (noisy ? NOISY_RACE_ROWS : RACE_ROWS) / fit->split.train.total),
        .variance = fmax(bf_target_variance(&fit->split.train), 1e-300),
        .effort = effort,
        .budget = effort * bf_budget(columns, fit->all.total),
        .progress = {LOOK_PROGRESS, 1},
        .members = bf_integer(options, BF_OPT_MEMBERS, bf_is_set(options, BF_OPT_HIDDEN))};
    folds.race_budget = effort * bf_budget(columns, folds.part * fit->all.total);
    int64_t total = fit->places.total, named = (int64_t)fit->split.held_out.total;
    folds.lone = named || fit->places.latest;
    if (folds.lone)
        add_fold(&folds, (bf_range){0, named ? named : bf_divide_up(total, LATEST_PARTS)});
    for (int f = 0; !folds.lone && f < BF_FOLDS; f++)
        add_fold(&folds, bf_part(total, BF_FOLDS, f));
    return folds;
}

double bf_expected_members(const bf_folds *folds)
{
    return folds->members ? (double)folds->members : USUAL_COMMITTEE;
}

bf_split bf_whole_fold(const bf_folds *folds, int fold)
{
    bf_split split = folds->splits[fold];
    if (folds->part < 1)
        split.train = split_at(folds->fit, folds->fit->pool, folds->places[fold]).train;
    return split;
}

void bf_spend_until(const bf_folds *folds, const char *stage, double spent)
{
    const double *span = folds->progress;
    bf_begin_stage(folds->fit->job, stage,
                   span[0] + (span[1] - span[0]) * fmin(1, spent / folds->budget));
}
