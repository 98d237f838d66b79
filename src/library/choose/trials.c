#include "choose/trials.h"

#include "choose/folds.h"
#include "choose/policy.h"

bool bf_begin_trials(const bf_fit *fit, bf_trials *trials)
{
    *trials = (bf_trials){fit, .bound = bf_number(fit->options, BF_OPT_MAX_ERROR, 0),
                          .budget = BOUND_BUDGET * bf_number(fit->options, BF_OPT_EFFORT, 1)};
    bf_fit placed = *fit;
    placed.places.samples = &fit->samples;
    bf_folds folds = bf_make_folds(&placed, false);
    if (folds.count == 0 || folds.splits->held_out.count < LEAST_BOUND_ROWS)
        return bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                       "option \"max-error\" needs rows to hold out, and there are too few");
    trials->split = bf_split_at(fit->job, fit->pool, &placed.places, folds.places[0],
                                (bf_range){0, fit->places.total});
    return bf_add_lessons(trials, &(bf_samples){0});
}

bool bf_add_lessons(bf_trials *trials, const bf_samples *lessons)
{
    const bf_fit *fit = trials->fit;
    bf_split *split = &trials->split;
    int64_t own = split->train.count, count = own + lessons->rows;
    trials->samples = bf_weigh_by_bound(fit, lessons);
    uint32_t *index = bf_allocate(fit->pool, count, sizeof *index);
    if (!index)
        return false;
    for (int64_t i = 0; i < count; i++)
        index[i] =
            (uint32_t)(i < own ? bf_row_number(&split->train, i) : fit->samples.rows + i - own);
    split->train = bf_rows_of(fit->job, &trials->samples, index, count);
    split->held_out =
        bf_rows_of(fit->job, &trials->samples, split->held_out.index, split->held_out.count);
    return true;
}

bool bf_may_try(const bf_trials *trials)
{
    const bf_job *job = trials->fit->job;
    return bf_ok(job->error) && !bf_stopped(job) && trials->spent < trials->budget;
}

/* The widest with at most so many parameters; its layers differ by a unit at most. */
static bf_recipe recipe_of(const bf_trials *trials, int depth, int64_t size)
{
    bf_recipe recipe = bf_plain_recipe(&bf_lm, trials->split.train.total), wider = recipe;
    wider.hidden = (bf_widths){depth, {1, 1, 1}};
    int l = depth;
    do {
        recipe = wider;
        l = (l + depth - 1) % depth;
        wider.hidden.units[l]++;
    } while (bf_network_by(&wider, &trials->samples).parameters <= size);
    recipe.start = BF_START_SOLVED;
    recipe.epochs = BOUND_STEPS;
    recipe.focused = true;
    bf_obey_options(&recipe, trials->fit->options);
    bf_complete_recipe(&recipe, trials->split.train.total);
    return recipe;
}

static double worst_on(const bf_trials *trials, const bf_member *member, const bf_rows *rows)
{
    const bf_fit *fit = trials->fit;
    return member->model ? bf_bounded_error(fit->options, bf_worst_errors(fit, member->model, rows))
                         : INFINITY;
}

static bf_pair judge(const bf_trials *trials, const bf_member *members)
{
    double excesses[2], worst[2], trained[2];
    for (int i = 0; i < 2; i++) {
        double training = worst_on(trials, &members[i], &trials->split.train),
               held_out = worst_on(trials, &members[i], &trials->split.held_out);
        trained[i] = training / trials->bound;
        worst[i] = fmax(training, held_out);
        excesses[i] = fmax(BOUND_MARGIN * training,
                           bf_held_out_margin(trials->split.held_out.total) * held_out) /
                      trials->bound;
    }
    int first = excesses[1] < excesses[0];
    return (bf_pair){
        {members[first], members[!first]}, excesses[first], trained[!first], worst[first]};
}

/* From their starts, or on from where they are. */
static void train(bf_trials *trials, bf_pair *pairs, int count)
{
    bf_member members[2 * MOST_BOUND_DEPTH];
    for (int i = 0; i < 2 * count; i++) {
        const bf_member *old = &pairs[i / 2].members[i % 2];
        members[i] = (bf_member){&bf_network_trainer, old->recipe, &trials->split,
                                 .earlier = old->model ? old : NULL};
        trials->spent +=
            bf_network_trainer.work(&old->recipe, &trials->samples, trials->split.train.total);
    }
    bf_begin_stage(trials->fit->job, "searching", sqrt(fmin(1, trials->spent / trials->budget)));
    bf_train_members(trials->fit, members, 2L * count);
    for (int i = 0; i < count; i++) {
        bf_free_members(pairs[i].members, 2);
        pairs[i] = judge(trials, members + 2L * i);
    }
}

/* A named shape is tried alone. */
static int list_pairs(bf_trials *trials, int64_t size, bf_pair *pairs)
{
    int count = 0;
    for (int depth = MOST_BOUND_DEPTH; depth > 0; depth--) {
        bf_recipe recipe = recipe_of(trials, depth, size);
        bool wanted = !bf_is_set(trials->fit->options, BF_OPT_HIDDEN) &&
                      recipe.hidden.units[0] > 1 && (depth == 1 || !trials->samples.slopes) &&
                      !(trials->depths_out >> depth & 1);
        if (!wanted && (depth > 1 || count > 0))
            continue;
        pairs[count++] = bf_no_pair();
        for (int i = 0; i < 2; i++) {
            recipe.member = trials->starts++;
            pairs[count - 1].members[i].recipe = recipe;
        }
    }
    return count;
}

bf_pair bf_try_size(bf_trials *trials, int64_t size, double goal)
{
    bf_pair pairs[MOST_BOUND_DEPTH], *best = pairs;
    int count = list_pairs(trials, size, pairs);
    train(trials, pairs, count);
    for (bf_pair *pair = pairs; pair < pairs + count; pair++)
        best = pair->excess < best->excess ? pair : best;
    for (bf_pair *pair = pairs; pair < pairs + count; pair++) {
        if (size > ALL_DEPTHS_SIZE && pair->excess > DEPTH_LAG * best->excess)
            trials->depths_out |= 1U << pair->members->recipe.hidden.depth;
        if (pair != best)
            bf_free_members(pair->members, 2);
    }
    int rounds = bf_is_set(trials->fit->options, BF_OPT_EPOCHS) ? 1 : BOUND_ROUNDS;
    for (double before = INFINITY; --rounds > 0 && bf_may_try(trials) && best->excess > goal &&
                                   best->excess < fmin(NEAR_BOUND * goal, BOUND_GAIN * before);) {
        before = best->excess;
        train(trials, best, 1);
    }
    return *best;
}
