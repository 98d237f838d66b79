#include "choose/refit.h"

static int64_t long_members(const bf_recipe *recipe)
{
    return recipe->solver->stochastic ? LONG_STOCHASTIC : LONG_FULL_BATCH;
}

/* Fits the recipe to what is left of the budget. Further members that the user names are paid for
 * apart. */
static void lengthen(const bf_race *race, const bf_trainer *trainer, bf_refit *plan)
{
    const bf_folds *folds = race->folds;
    const bf_options *options = folds->fit->options;
    bf_recipe *recipe = &plan->recipe;
    double rows = folds->fit->split.train.total;
    bool stochastic = recipe->solver->stochastic;
    recipe->sparsity *= sqrt(folds->splits[0].train.total / rows);
    if (stochastic)
        recipe->batch =
            bf_integer(options, BF_OPT_BATCH_SIZE, bf_plain_recipe(recipe->solver, rows).batch);
    double times =
        (folds->budget - race->spent) / (trainer->work(recipe, &folds->fit->samples, rows) *
                                         (double)bf_clamp(plan->count, 2, long_members(recipe)));
    if (!bf_is_set(options, BF_OPT_EPOCHS))
        recipe->epochs =
            bf_max(LEAST_EPOCHS, (int64_t)((double)recipe->epochs *
                                           fmin(times, stochastic ? 1 : MOST_LENGTHENING)));
}

bf_refit bf_plan_refit(const bf_race *race, const bf_shares *shares)
{
    const bf_folds *folds = race->folds;
    const bf_fit *fit = folds->fit;
    const bf_entry *leader = &race->entries[shares->leader];
    bf_refit plan = {.recipe = leader->candidate.recipe};
    bool alone = folds->members || shares->steps[shares->leader] == BLEND_STEPS;
    bool unseen_rows = folds->part < 1 || (fit->places.latest && fit->split.held_out.total == 0);
    bool solved = plan.recipe.epochs == 0 && (alone || unseen_rows);
    plan.longer =
        !solved && (folds->part < 1 || (alone && bf_wants_more_steps(race, shares->leader)));
    if (folds->members || solved)
        plan.count = bf_max(1, folds->members);
    else if (plan.longer)
        plan.count = long_members(&plan.recipe);
    else if (unseen_rows)
        plan.count = bf_min(2L * leader->rounds, MOST_REFITTED);
    plan.by_folds = plan.count > 1 && folds->count > 1;
    if (plan.longer)
        lengthen(race, leader->candidate.trainer, &plan);
    return plan;
}

/* The race's member that the plan's i-th member goes on from; null to start anew. */
static const bf_member *start_for(const bf_entry *leader, const bf_refit *plan, int64_t i)
{
    int64_t earlier = plan->by_folds ? 2 * i : i; /* that one left out fold i too */
    if (plan->recipe.epochs == 0 || plan->recipe.solver->stochastic ||
        earlier >= 2L * leader->rounds)
        return NULL;
    for (int64_t m = 1; plan->count == 1 && m < 2L * leader->rounds; m++)
        if (leader->members[m].outcome.train_mse < leader->members[earlier].outcome.train_mse)
            earlier = m;
    return leader->members[earlier].model ? &leader->members[earlier] : NULL;
}

/* Returns whether all finished. */
static bool train(const bf_folds *folds, const bf_entry *leader, const bf_refit *plan,
                  bf_split *splits, bf_member *members)
{
    const bf_fit *fit = folds->fit;
    for (int64_t i = 0; i < plan->count; i++) {
        if (plan->by_folds && i < folds->count)
            splits[i] = bf_whole_fold(folds, (int)i);
        members[i] = bf_new_member(fit, leader->candidate.trainer, &plan->recipe,
                                   plan->by_folds ? &splits[i % folds->count] : &fit->split, i);
        members[i].earlier = start_for(leader, plan, i);
        /* One that starts anew makes up for the race's steps. */
        if (!members[i].earlier && plan->longer && !plan->recipe.solver->stochastic &&
            !bf_is_set(fit->options, BF_OPT_EPOCHS))
            members[i].recipe.epochs += leader->candidate.recipe.epochs;
    }
    bf_spend_until(folds, "refitting", folds->budget);
    bool finished = bf_train_members(fit, members, plan->count);
    for (int64_t i = 0; i < plan->count; i++)
        finished &= bf_finished(&members[i]);
    return finished;
}

bf_predictions bf_run_refit(const bf_fit *fit, const bf_race *race, int leader,
                            const bf_refit *plan)
{
    const bf_entry *entry = &race->entries[leader];
    int64_t raced = 2L * entry->rounds, asked = race->folds->members;
    bf_split splits[BF_FOLDS];
    bf_member *members = bf_allocate(fit->pool, plan->count, sizeof *members);
    bf_blend model = bf_new_blend(fit->pool, bf_max(plan->count, raced));
    bool finished =
        members && !bf_stopped(fit->job) && train(race->folds, entry, plan, splits, members);
    double swing = 0;
    for (int64_t i = 0; finished && i < plan->count; i++)
        swing += bf_swing(race->guard, members[i].model, NULL) / (double)plan->count;
    finished = finished && swing <= REFIT_SWING * (entry->swing + entry->pair_loss);
    if (finished)
        bf_add_to_blend(&model, members, plan->count, 1, 1);
    else
        bf_add_to_blend(&model, entry->members, asked ? bf_min(asked, raced) : raced, 1, 1);
    bf_adopt_blend(fit, &model);

    /* One network is scored as one, and not as a pair. */
    bf_blend stand_ins = bf_new_blend(fit->pool, raced);
    bf_add_to_blend(&stand_ins, entry->members, raced, plan->count == 1 ? 2 : 1, 1);
    bool scored = finished && members->split->held_out.total > 0;
    bf_predictions held_out = bf_blend_held_out(fit, scored ? &model : &stand_ins);
    bf_free_members(members, plan->count);
    return held_out;
}
