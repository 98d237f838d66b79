#include "train/named.h"

#include "model/network_family.h"
#include "train/blend.h"

/* With validation rows all members stop on those. Otherwise each leaves out a different tenth. */
static bool fit_committee(const bf_fit *fit, const bf_recipe *recipe, int64_t count)
{
    bool validated = fit->split.held_out.total > 0;
    int64_t folds = validated ? 0 : bf_min(count, fit->places.latest ? 1 : BF_FOLDS);
    bf_split splits[BF_FOLDS];
    for (int64_t f = 0; f < folds; f++) {
        splits[f] =
            bf_split_at(fit->job, fit->pool, &fit->places, bf_part(fit->places.total, BF_FOLDS, f),
                        (bf_range){0, fit->places.total});
        if (!bf_split_usable(&splits[f]))
            splits[f] = fit->split;
        splits[f].fold = (int)f;
    }
    bf_member *members = bf_allocate(fit->pool, count, sizeof *members);
    if (!members)
        return false;
    for (int64_t i = 0; i < count; i++)
        members[i] = bf_new_member(fit, &bf_network_trainer, recipe,
                                   folds ? &splits[i % folds] : &fit->split, i);
    bf_train_members(fit, members, count);
    for (int64_t i = 0; i < count; i++)
        bf_error_adopt(fit->job->error, &members[i].error);
    bf_blend blend = bf_new_blend(fit->pool, count);
    bf_add_to_blend(&blend, members, count, 1, 1);
    bf_predictions held_out = bf_blend_held_out(fit, &blend);
    if (bf_adopt_blend(fit, &blend) && held_out.rows.weight > 0)
        bf_report_held_out(fit, &held_out);
    bf_free_members(members, count);
    return bf_ok(fit->job->error);
}

bool bf_fit_recipe(const bf_fit *fit, const bf_recipe *recipe)
{
    bendfit_model *model = fit->model;
    const bf_split *split = &fit->split;
    bf_begin_stage(fit->job, recipe->solver->name, 1);
    int64_t members = bf_integer(fit->options, BF_OPT_MEMBERS, 1);
    if (members > 1)
        return fit_committee(fit, recipe, members);
    if (!bf_begin_network(fit->job, model, recipe, fit->start, &split->train))
        return false;
    bf_outcome outcome = bf_train(fit->job, model, recipe, &split->train,
                                  split->held_out.total > 0 ? &split->held_out : NULL);
    bf_report_recipe(&model->report, recipe, &split->train);
    model->report.epochs = (double)model->checkpoint.epochs;
    model->report.updates = (double)model->checkpoint.updates;
    model->report.l2 = outcome.l2;
    model->report.stop = outcome.stop;
    model->report.train_mse = outcome.train_mse;
    return bf_ok(fit->job->error);
}

bool bf_fit_network(const bf_fit *fit)
{
    bf_recipe recipe = bf_plain_recipe(bf_named_solver(fit->options), fit->split.train.total);
    bf_obey_options(&recipe, fit->options);
    recipe.bends = fit->bends;
    if (fit->start) {
        bf_shape_like(&recipe, bf_network_of(&fit->start->core));
        /* A safe rate must not count on weights that another solver left being small. */
        if (fit->start->checkpoint.solver != recipe.solver)
            recipe.start = BF_START_ROWS;
    }
    bf_complete_recipe(&recipe, fit->split.train.total);
    return bf_fit_recipe(fit, &recipe);
}
