/* A network, or a committee, by the solver that the user named. */
#include "train/committee.h"

enum { FOLDS = 10 };

/* With validation rows all members stop on those. Otherwise each leaves out a different tenth. */
static bool fit_committee(const bf_fit *fit, const bf_recipe *recipe, int64_t count)
{
    bool validated = fit->split.held_out.total > 0;
    int64_t folds = validated ? 0 : bf_min(count, fit->places.latest ? 1 : FOLDS);
    bf_split splits[FOLDS];
    for (int64_t f = 0; f < folds; f++) {
        splits[f] =
            bf_split_at(fit->job, fit->pool, &fit->places, bf_part(fit->places.total, FOLDS, f),
                        (bf_range){0, fit->places.total});
        if (!bf_split_usable(&splits[f]))
            splits[f] = fit->split;
    }
    bf_member *members = bf_allocate(fit->pool, count, sizeof *members);
    if (!members)
        return false;
    for (int64_t i = 0; i < count; i++)
        members[i] = bf_new_member(fit, recipe, folds ? &splits[i % folds] : &fit->split, i);
    bf_train_members(fit, members, count);
    for (int64_t i = 0; i < count; i++)
        bf_error_adopt(fit->job->error, &members[i].error);
    if (bf_ok(fit->job->error) && bf_merge_members(fit, members, count)) {
        double *predictions = NULL;
        bf_rows rows = bf_out_of_fold(fit, members, count, &predictions);
        if (rows.weight > 0)
            bf_report_held_out(fit, &rows, predictions);
    }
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
    bf_report_recipe(model, recipe, split->train.total);
    bf_note_number(model, BENDFIT_REPORT, "epochs", (double)model->checkpoint.epochs);
    bf_note_number(model, BENDFIT_REPORT, "updates", (double)model->checkpoint.updates);
    bf_note_number(model, BENDFIT_REPORT, "l2", outcome.l2);
    bf_note_text(model, BENDFIT_REPORT, "stop", "%s", bf_stop_name(outcome.stop));
    bf_note_number(model, BENDFIT_REPORT, "train_mse", outcome.train_mse);
    return bf_ok(fit->job->error);
}

bool bf_fit_network(const bf_fit *fit)
{
    const bf_solver *solver = bf_solver_at((int)bf_integer(fit->options, BF_OPT_SOLVER, 0) - 1);
    bf_recipe recipe = bf_plain_recipe(solver, fit->split.train.total);
    bf_obey_options(&recipe, fit->options);
    if (fit->start) {
        recipe.hidden = bf_network_widths(&fit->start->network);
        recipe.activation = fit->start->network.activation;
        if (fit->start->checkpoint.solver !=
            &bf_sgd) /* a safe rate must not count on small weights */
            recipe.start = BF_START_ROWS;
    }
    bf_complete_recipe(&recipe, fit->split.train.total);
    return bf_fit_recipe(fit, &recipe);
}
