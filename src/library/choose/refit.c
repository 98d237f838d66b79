/* From the winner of the race to the model. */
#include "choose/choice.h"

bool bf_wants_more_steps(const bf_race *race)
{
    const bf_member *first = bf_members_of(race, race->leader);
    const bf_history *history = &first->model->history;
    if (first->recipe.solver->stochastic || history->rows < 8 ||
        bf_is_set(race->fit->options, BF_OPT_EPOCHS))
        return false;
    double last = history->values[3 * (history->rows - 1) + 1];
    double earlier = history->values[3 * (history->rows * 3 / 4) + 1];
    return last < 0.9 * earlier && last < 1e-3 * race->variance &&
           race->products[race->leader][race->leader] < 2 * last * race->weights[race->leader];
}

/* The leader's finished networks: two for each round that it ran. */
static int64_t leaders_count(const bf_race *race)
{
    int64_t count = 0;
    while (count < 2L * race->rounds && bf_finished(bf_members_of(race, race->leader) + count))
        count++;
    return count;
}

static bf_member *best_fitting(const bf_race *race)
{
    bf_member *members = bf_members_of(race, race->leader), *best = members;
    for (int64_t i = 1; i < leaders_count(race); i++)
        best = members[i].outcome.train_mse < best->outcome.train_mse ? members + i : best;
    return best;
}

/* Gives shares to the first of the leader's networks alone, to every stride-th one. */
static void keep_leaders(const bf_race *race, int64_t most, int64_t stride)
{
    for (int64_t i = 0; i < BF_RACE_MEMBERS; i++)
        race->members[i].share = 0;
    for (int64_t i = 0; i < bf_min(most, leaders_count(race)); i += stride)
        bf_members_of(race, race->leader)[i].share = 1;
}

/* Fits the recipe to what is left of the budget, for this many networks on this many rows. */
static void lengthen(const bf_choice *c, int64_t count, double rows, bf_recipe *recipe)
{
    const bf_options *options = c->fit->options;
    bool stochastic = recipe->solver->stochastic;
    recipe->settings.sparsity *= sqrt(c->folds[0].train.total / rows);
    if (stochastic)
        recipe->batch =
            bf_integer(options, BF_OPT_BATCH_SIZE, bf_plain_recipe(recipe->solver, rows).batch);
    double times = (c->budget - c->spent) /
                   (bf_work(recipe, &c->fit->samples, rows) * (double)bf_max(2, count));
    if (!bf_is_set(options, BF_OPT_EPOCHS))
        recipe->epochs =
            bf_max(10, (int64_t)((double)recipe->epochs * fmin(times, stochastic ? 1 : 10)));
}

/* A fold with all of its training rows. */
static const bf_split *whole_fold(const bf_choice *c, bf_split *made, int fold)
{
    const bf_fit *fit = c->fit;
    if (c->part == 1)
        return &c->folds[fold];
    if (!made[fold].train.samples) {
        made[fold] = bf_split_at(fit->job, fit->pool, &fit->places, c->places[fold],
                                 (bf_range){0, fit->places.total});
        made[fold].held_out = c->folds[fold].held_out;
    }
    return &made[fold];
}

/* Several members each leave out a fold, if there are several folds. Otherwise they train on all
 * rows but those that the user holds out. Returns whether they finished, and so made the model. */
static bool refit(bf_choice *c, const bf_recipe *recipe, int64_t count)
{
    const bf_fit *fit = c->fit;
    const bf_race *race = &c->race;
    bool by_folds = count > 1 && race->fold_count > 1;
    bf_split made[BF_FOLDS] = {0};
    bf_member *members = bf_allocate(fit->pool, count, sizeof *members);
    for (int64_t i = 0; members && i < count; i++) {
        members[i] = bf_new_member(
            fit, recipe, by_folds ? whole_fold(c, made, (int)(i % race->fold_count)) : &fit->split,
            i);
        /* The race's network 2i left out fold i too. */
        int64_t earlier = by_folds ? 2 * i : i;
        if (recipe->epochs > 0 && !recipe->solver->stochastic && earlier < leaders_count(race))
            members[i].start =
                (count == 1 ? best_fitting(race) : bf_members_of(race, race->leader) + earlier)
                    ->model;
    }
    bf_spend(c, "refitting", c->budget);
    bool finished = members && bf_train_members(fit, members, count);
    for (int64_t i = 0; finished && i < count; i++)
        finished = bf_finished(&members[i]);
    if (finished && bf_merge_members(fit, members, count) && members->split->held_out.total > 0)
        bf_score_members(c, members, count);
    bf_free_members(members, members ? count : 0);
    return finished;
}

bool bf_make_winner(bf_choice *c)
{
    const bf_fit *fit = c->fit;
    bf_race *race = &c->race;
    bf_recipe recipe = race->candidates[race->leader].recipe;
    bool alone = c->members || race->shares[race->leader] == BF_BLEND_STEPS;
    bool unseen_rows = c->part < 1 || (fit->places.latest && fit->split.held_out.total == 0);
    bool solved = recipe.epochs == 0 && (alone || unseen_rows);
    bool longer = !solved && (c->part < 1 || (alone && bf_wants_more_steps(race)));
    int64_t count = c->members                  ? c->members
                    : solved                    ? 1
                    : !longer                   ? bf_min(leaders_count(race), 8)
                    : recipe.solver->stochastic ? 4
                                                : 2;
    bool again = (c->members || solved || longer || unseen_rows) && !bf_stopped(fit->job);
    if (again || c->members) { /* one network is scored as one, and not as a pair */
        keep_leaders(race, BF_RACE_MEMBERS, count == 1 ? 2 : 1);
        bf_score_members(c, race->members, BF_RACE_MEMBERS);
    }
    if (longer)
        lengthen(c, count, fit->split.train.total, &recipe);
    if ((again && refit(c, &recipe, count)) || !bf_ok(fit->job->error))
        return false;
    if (c->members)
        keep_leaders(race, c->members, 1);
    bf_merge_members(fit, race->members, BF_RACE_MEMBERS);
    return !again && !alone;
}
