/* The automatic choice: a race of candidates on held-out folds, whose networks become the model.
 * docs/methods.md explains it. */
#include "base/text.h"
#include "model/predict.h"
#include "train/race.h"

#include <string.h>

enum { FOLDS = 10, RACE_ROWS = 16000, USUAL_COMMITTEE = 12 };

/* Errors in scaled units: the first is rounding, and no trained network comes near the second. */
static const double EXACT = 1e-26, UNBEATABLE = 1e-14;

typedef struct choice {
    const bf_fit *fit;
    bf_split folds[FOLDS];
    bf_member linear[FOLDS];
    bf_race race;
    bf_range used;   /* the places of the rows that race */
    int64_t members; /* that the user asked for, or 0 */
    double budget, spent;
} choice;

/* The fold that holds out these places. A table too large to race gives the rows next to them. */
static void add_fold(choice *c, bf_range held_out)
{
    const bf_fit *fit = c->fit;
    bf_split split = bf_split_at(fit->job, fit->pool, &fit->places, held_out, c->used);
    if (bf_split_usable(&split))
        c->folds[c->race.fold_count++] = split;
}

static void make_folds(choice *c)
{
    const bf_fit *fit = c->fit;
    int64_t total = fit->places.total, named = (int64_t)fit->split.held_out.total;
    /* Large groups can leave a part of the table without a fold; all of it must then race. */
    for (int64_t rows = bf_min(total, RACE_ROWS); c->race.fold_count == 0; rows = total) {
        int64_t held = named ? bf_max(1, named * rows / total) : 0;
        c->used = (bf_range){named - held, rows};
        if (named)
            add_fold(c, (bf_range){named - held, held});
        else if (fit->places.latest)
            add_fold(c, (bf_range){0, bf_divide_up(rows, 5)});
        for (int f = 0; !named && !fit->places.latest && f < FOLDS; f++)
            add_fold(c, bf_part(rows, FOLDS, f));
        if (rows == total)
            break;
    }
    c->race.folds = c->folds;
}

static bool network_named(const bf_options *options)
{
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (bf_is_set(options, id) && (id == BF_OPT_MODEL || !bf_option_applies(id, BF_LINEAR)) &&
            id != BF_OPT_SOLVER && id != BF_OPT_TIME_LIMIT)
            return true;
    return false;
}

/* Predictions for some rows. */
typedef struct held_out {
    bf_rows rows;
    double *predictions;
} held_out;

static held_out out_of_fold(const choice *c, const bf_member *members, int64_t count)
{
    held_out result = {0};
    result.rows = bf_out_of_fold(c->fit, members, count, &result.predictions);
    return result;
}

/* The linear model's predictions for the rows that these members held out. */
static held_out linear_beside(choice *c, const bf_member *members, int64_t count)
{
    for (int f = 0; f < c->race.fold_count; f++) {
        c->linear[f].share = !members;
        for (int64_t i = 0; members && i < count; i++)
            if (members[i].share > 0 &&
                members[i].split->held_out.index == c->folds[f].held_out.index)
                c->linear[f].share = 1;
    }
    return out_of_fold(c, c->linear, c->race.fold_count);
}

/* Whether the first error, times a handicap, is less by more than one standard error. */
static bool clearly_better(const held_out *first, double handicap, const held_out *second)
{
    const bf_samples *samples = first->rows.samples;
    double sum = 0, squares = 0, n = (double)first->rows.count;
    for (int64_t i = 0; i < first->rows.count; i++) {
        const double *row = bf_row(&first->rows, i);
        double gain = 0;
        for (int64_t k = 0, at = i * samples->outputs;
             k < samples->outputs && bf_weight(samples, row) > 0; k++, at++) {
            double a = first->predictions[at] - bf_targets(samples, row)[k];
            double b = second->predictions[at] - bf_targets(samples, row)[k];
            gain += bf_weight(samples, row) * (b * b - handicap * a * a);
        }
        sum += gain;
        squares += gain * gain;
    }
    /* One row's gain is always one standard error, however certain; the tolerance lets it pass. */
    return n > 1 && sum > 0.99 * sqrt(fmax(0, squares - sum * sum / n));
}

/* Also gives the held-out predictions of the race's blend, and the linear model's for those rows.
 */
static bool beats_linear(choice *c, double handicap, held_out *chosen, held_out *linear)
{
    *chosen = out_of_fold(c, c->race.members, BF_RACE_MEMBERS);
    *linear = linear_beside(c, c->race.members, BF_RACE_MEMBERS);
    return bf_ok(c->fit->job->error) && clearly_better(chosen, handicap, linear);
}

static void report_errors(const choice *c, const held_out *chosen, const held_out *linear)
{
    const bf_fit *fit = c->fit;
    if (!bf_ok(fit->job->error) || chosen->rows.count == 0)
        return;
    bf_report_held_out(fit, &chosen->rows, chosen->predictions);
    bf_note_number(fit->model, BENDFIT_REPORT, "linear_validation_mse",
                   bf_mean_square_error(fit->job, fit->model, &linear->rows, linear->predictions));
    bf_note_text(fit->model, BENDFIT_REPORT, "validation",
                 "these held-out rows also guided the choice");
}

static void choose_linear(choice *c, const char *reason)
{
    held_out linear = linear_beside(c, NULL, 0);
    bf_fit_linear(c->fit);
    report_errors(c, &linear, &linear);
    bf_note_text(c->fit->model, BENDFIT_REPORT, "choice", "the linear model, since %s", reason);
    if (bf_stopped(c->fit->job))
        bf_note_text(c->fit->model, BENDFIT_REPORT, "stop", "%s",
                     bf_stop_name(bf_stopped(c->fit->job)));
}

static void begin_stage(choice *c, const char *stage, double work)
{
    c->spent += work;
    bf_begin_stage(c->fit->job, stage, fmin(1, c->spent / c->budget));
}

/* Whether the leader is alone, nearly free of noise, and still gaining fast when it stopped. More
 * steps then do more good than more members. */
static bool wants_more_steps(const bf_race *race)
{
    const bf_member *first = bf_members_of(race, race->leader);
    const bf_history *history = &first->model->history;
    if (first->recipe.solver->stochastic || history->rows < 8 ||
        bf_is_set(race->fit->options, BF_OPT_EPOCHS))
        return false;
    double last = history->values[3 * (history->rows - 1) + 1];
    double earlier = history->values[3 * (history->rows * 3 / 4) + 1];
    return last < 0.9 * earlier && last < 1e-3 &&
           race->products[race->leader][race->leader] < 2 * last * race->weight;
}

static void run_race(choice *c, double allowance)
{
    bf_race *race = &c->race;
    do {
        begin_stage(c, "trials", bf_round_work(race));
        if (!bf_run_round(race))
            return;
        while (c->spent + bf_round_work(race) > allowance && bf_drop_worst(race))
            continue;
        int left = 0;
        for (int i = 0; i < race->count; i++)
            left += !race->out[i];
        bool settled =
            left == 1 && (c->members || race->candidates[race->leader].recipe.epochs == 0 ||
                          wants_more_steps(race));
        if (settled && race->rows >= fmin(100, (double)c->used.count))
            return;
    } while (race->rounds < BF_MAX_ROUNDS && c->spent + bf_round_work(race) <= allowance &&
             !bf_stopped(race->fit->job));
}

static const bf_member *best_member(const choice *c, int64_t rank)
{
    const bf_member *members = bf_members_of(&c->race, c->race.leader), *best = members;
    if (rank >= 0)
        return rank < 2 * (int64_t)c->race.rounds && members[rank].model ? members + rank : NULL;
    for (int i = 1; i < 2 * c->race.rounds; i++)
        best = members[i].model && members[i].outcome.train_mse < best->outcome.train_mse
                   ? members + i
                   : best;
    return best;
}

/* Members that go on from the race's, with what it left of the budget; on all rows if it used few.
 */
static int64_t plan_longer(choice *c, bf_recipe *recipe, bf_split *split)
{
    const bf_fit *fit = c->fit;
    int64_t total = fit->places.total;
    *split = fit->split;
    if (!fit->split.held_out.total && !fit->places.latest) {
        bf_range held = {fit->places.place[c->folds[0].held_out.index[0]], 0};
        for (int f = 0; f < FOLDS && held.count == 0; f++)
            if (bf_part(c->used.count, FOLDS, f + 1).first > held.first)
                held = bf_part(c->used.count, FOLDS, f);
        split->train =
            bf_split_at(fit->job, fit->pool, &fit->places, held, (bf_range){0, total}).train;
        split->held_out = c->folds[0].held_out;
    }
    double rows = split->train.total;
    int64_t count = c->members ? c->members : recipe->solver->stochastic ? 4 : 2;
    recipe->settings.sparsity *= sqrt(c->folds[0].train.total / rows);
    if (recipe->solver->stochastic)
        recipe->batch = bf_integer(fit->options, BF_OPT_BATCH_SIZE,
                                   bf_plain_recipe(recipe->solver, rows).batch);
    double affordable =
        (c->budget - c->spent) / (bf_work(recipe, &fit->samples, rows) * (double)bf_max(2, count));
    if (!bf_is_set(fit->options, BF_OPT_EPOCHS))
        recipe->epochs =
            bf_max(10, (int64_t)((double)recipe->epochs *
                                 fmin(affordable, recipe->solver->stochastic ? 1 : 10)));
    return count;
}

static void describe_choice(const choice *c, bool blended)
{
    const bf_race *race = &c->race;
    char text[256] = "";
    double total = 0;
    for (int i = 0; i < race->count; i++)
        total += race->shares[i];
    blended &= race->shares[race->leader] < total;
    for (int i = 0; i < race->count && blended; i++)
        if (race->shares[i] > 0)
            bf_format(text + strlen(text), sizeof text - strlen(text), "%s%.0f%% %s",
                      *text ? " + " : "", 100 * race->shares[i] / total, race->candidates[i].name);
    bf_note_text(c->fit->model, BENDFIT_REPORT, "choice",
                 "%s, which had the least held-out error after %d round%s of trials",
                 blended ? text : race->candidates[race->leader].name, race->rounds,
                 race->rounds > 1 ? "s" : "");
    if (race->candidates[race->leader].recipe.epochs == 0)
        bf_note_text(c->fit->model, BENDFIT_REPORT, "solver", "dgelsd");
}

/* Trains the leader anew where the race's own networks will not do as the model. Returns whether
 * that made the model. */
static bool refit(choice *c, held_out *chosen, held_out *linear)
{
    const bf_fit *fit = c->fit;
    bf_recipe recipe = c->race.candidates[c->race.leader].recipe;
    bool solved = recipe.epochs == 0, partial = c->used.count < fit->places.total;
    bool longer = !solved && (partial || (!c->race.may_blend && wants_more_steps(&c->race)));
    if (bf_stopped(fit->job) || (solved && partial && !c->members) ||
        !(solved || longer || c->members || fit->places.latest))
        return false;
    bf_split split = fit->split;
    int64_t count = c->members ? c->members : solved ? 1 : 2 * (int64_t)bf_min(c->race.rounds, 4);
    if (longer)
        count = plan_longer(c, &recipe, &split);
    bool own_folds = c->members > 1 && !longer && !fit->places.latest;
    bf_member *members = bf_allocate(fit->pool, count, sizeof *members);
    for (int64_t i = 0; members && i < count; i++) {
        members[i] =
            bf_new_member(fit, &recipe, own_folds ? &c->folds[i % c->race.fold_count] : &split, i);
        /* A warm start must not have seen the rows that this member holds out. */
        const bf_member *earlier =
            longer && i > 1 ? NULL : best_member(c, count == 1 && !longer ? -1 : i);
        if (earlier && !solved && !own_folds && !recipe.solver->stochastic)
            members[i].start = earlier->model;
    }
    begin_stage(c, "refitting", c->budget);
    bool made = members && bf_train_members(fit, members, count) &&
                (bf_finished(members) || c->members) && bf_merge_members(fit, members, count);
    if (made && members->split->held_out.total > 0 &&
        members->split->held_out.index != fit->split.held_out.index) {
        *chosen = out_of_fold(c, members, count);
        *linear = linear_beside(c, members, count);
    }
    bf_free_members(members, members ? count : 0);
    return made;
}

static void enter_candidates(choice *c)
{
    const bf_fit *fit = c->fit;
    bf_race *race = &c->race;
    double trial_budget = bf_budget(&fit->samples, (double)c->used.count), left = trial_budget;
    bf_candidate even;
    begin_stage(c, "trials", 0);
    double error = bf_search_even(fit, c->folds, race->fold_count, &left, &even);
    c->spent += trial_budget - left;
    if (error > UNBEATABLE)
        race->count =
            bf_list_candidates(fit, c->folds[0].train.total, trial_budget, race->candidates);
    if (isfinite(error))
        race->candidates[race->count++] = even;
    race->committee = c->members ? (double)c->members : USUAL_COMMITTEE;
    race->may_blend = !c->members;
    race->members = bf_allocate(fit->pool, BF_RACE_MEMBERS, sizeof *race->members);
}

static void choose(choice *c)
{
    const bf_fit *fit = c->fit;
    bf_race *race = &c->race;
    bool may_be_linear = !network_named(fit->options);
    for (int f = 0; f < race->fold_count; f++)
        c->linear[f] = (bf_member){.recipe.settings.l2 = bf_number(fit->options, BF_OPT_L2, 0),
                                   .split = &c->folds[f]};
    if (!bf_train_members(fit, c->linear, race->fold_count))
        return;
    held_out linear = linear_beside(c, NULL, 0);
    if (may_be_linear &&
        bf_mean_square_error(fit->job, NULL, &linear.rows, linear.predictions) < EXACT) {
        choose_linear(c, "it fits the held-out rows exactly");
        return;
    }
    enter_candidates(c);
    if (!race->members)
        return;
    bool whole = c->used.count == fit->places.total && !c->members && !fit->places.latest;
    run_race(c, whole ? c->budget : 0.7 * bf_budget(&fit->samples, (double)c->used.count));
    held_out chosen;
    /* A leader can go wild on one late fold. One that dropped out must then win by far. */
    bool linear_wins = !beats_linear(c, 1, &chosen, &linear) && may_be_linear &&
                       !(bf_recall_best(race) && beats_linear(c, 2, &chosen, &linear));
    if (!bf_ok(fit->job->error))
        return;
    if (linear_wins) {
        choose_linear(c, race->rounds ? "no network was clearly better on held-out rows"
                                      : "no trial of a network was finished");
        return;
    }
    if (race->rounds == 0) { /* stopped or diverged in the first round: take what there is */
        for (int64_t i = 0, taken = 0; i < BF_RACE_MEMBERS; i++)
            race->members[i].share = race->members[i].model && !taken++;
        bf_merge_members(fit, race->members, BF_RACE_MEMBERS);
        return;
    }
    race->may_blend = race->shares[race->leader] < BF_BLEND_STEPS && race->may_blend;
    bool refitted = refit(c, &chosen, &linear);
    if (refitted ||
        (bf_ok(fit->job->error) && bf_merge_members(fit, race->members, BF_RACE_MEMBERS))) {
        report_errors(c, &chosen, &linear);
        describe_choice(c, !refitted);
    }
}

/* Where trials are not possible. Over processes, a tenth of the rows stop the training. */
static bool fit_by_size(const bf_fit *fit, const char *reason)
{
    bf_recipe recipe = bf_recipe_by_size(fit);
    bf_split split = fit->split;
    if (fit->job->processes && split.held_out.total == 0) {
        split = bf_split_at(fit->job, fit->pool, &fit->places, bf_part(fit->places.total, FOLDS, 0),
                            (bf_range){0, fit->places.total});
        split = bf_split_usable(&split) ? split : fit->split;
    }
    bf_fit narrowed = *fit;
    narrowed.split = split;
    bf_note_text(fit->model, BENDFIT_REPORT, "choice", "%s, by the size of the problem, since %s",
                 recipe.solver->name, reason);
    return bf_fit_recipe(&narrowed, &recipe) && bf_report_errors(&narrowed);
}

bool bf_fit_automatically(const bf_fit *fit)
{
    if (fit->job->processes)
        return fit_by_size(fit, "the rows are spread over processes");
    choice *c = bf_allocate(fit->pool, 1, sizeof *c);
    if (!c)
        return false;
    c->fit = c->race.fit = fit;
    c->members = bf_integer(fit->options, BF_OPT_MEMBERS, bf_is_set(fit->options, BF_OPT_HIDDEN));
    c->budget = bf_budget(&fit->samples, fit->all.total);
    bool forbidden = bf_number(fit->options, BF_OPT_VALIDATION, 1) == 0;
    if (!forbidden)
        make_folds(c);
    if (c->race.fold_count > 0)
        choose(c);
    else if (forbidden || network_named(fit->options))
        fit_by_size(fit, "no rows can be held out");
    else
        choose_linear(c, "no rows can be held out");
    bf_free_members(c->linear, c->race.fold_count);
    bf_free_members(c->race.members, c->race.members ? BF_RACE_MEMBERS : 0);
    return bf_ok(fit->job->error);
}
