/* The automatic choice: a race of candidates on held-out folds, whose networks become the model.
 * docs/methods.md explains it. */
#include "base/text.h"
#include "choose/choice.h"
#include "model/predict.h"

#include <string.h>

enum { RACE_ROWS = 16000, USUAL_COMMITTEE = 12, LEAST_EVIDENCE = 5, ENOUGH_EVIDENCE = 100 };

/* Errors over the targets' variance: the first is rounding, and no trained network comes near the
 * second. */
static const double EXACT = 1e-26, UNBEATABLE = 1e-14;

/* A large table races on a random part of each fold. A lone fold is scored whole, because the
 * report describes it. */
static void add_fold(bf_choice *c, bf_range held_out, bool lone)
{
    const bf_fit *fit = c->fit;
    bf_pool pool = {.error = fit->job->error};
    bf_split whole =
        bf_split_at(fit->job, &pool, &fit->places, held_out, (bf_range){0, fit->places.total});
    bf_split split = {bf_random_part(fit->job, fit->pool, &whole.train, c->part),
                      bf_random_part(fit->job, fit->pool, &whole.held_out, lone ? 1 : c->part)};
    bf_pool_free(&pool);
    if (bf_split_usable(&split)) {
        c->places[c->race.fold_count] = held_out;
        c->folds[c->race.fold_count++] = split;
    }
}

static void make_folds(bf_choice *c)
{
    const bf_fit *fit = c->fit;
    int64_t total = fit->places.total, named = (int64_t)fit->split.held_out.total;
    c->part = fmin(1, RACE_ROWS / fit->split.train.total);
    c->race.folds = c->folds;
    if (named || fit->places.latest)
        add_fold(c, (bf_range){0, named ? named : bf_divide_up(total, 5)}, true);
    for (int f = 0; !named && !fit->places.latest && f < BF_FOLDS; f++)
        add_fold(c, bf_part(total, BF_FOLDS, f), false);
}

static bool network_named(const bf_options *options)
{
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (bf_is_set(options, id) && (id == BF_OPT_MODEL || !bf_option_applies(id, BF_LINEAR)) &&
            id != BF_OPT_SOLVER && id != BF_OPT_TIME_LIMIT)
            return true;
    return false;
}

void bf_score_members(bf_choice *c, const bf_member *members, int64_t count)
{
    for (int f = 0; f < c->race.fold_count; f++) {
        bool used = members == c->linear;
        for (int64_t i = 0; i < count && !used; i++)
            used = members[i].share > 0 &&
                   (c->race.fold_count == 1 ||
                    members[i].split->held_out.index == c->folds[f].held_out.index);
        c->linear[f].share = used;
    }
    c->chosen.rows = bf_out_of_fold(c->fit, members, count, &c->chosen.predictions);
    c->baseline.rows =
        bf_out_of_fold(c->fit, c->linear, c->race.fold_count, &c->baseline.predictions);
}

void bf_spend(bf_choice *c, const char *stage, double work)
{
    c->spent += work;
    bf_begin_stage(c->fit->job, stage, fmin(1, c->spent / c->budget));
}

/* Whether the error of the race's blend, times a handicap, is less than the linear model's by more
 * than one standard error of the difference. */
static bool beats_linear(bf_choice *c, double handicap)
{
    bf_score_members(c, c->race.members, BF_RACE_MEMBERS);
    const bf_rows *rows = &c->chosen.rows;
    const bf_samples *samples = rows->samples;
    double sum = 0, squares = 0, n = (double)rows->count;
    for (int64_t i = 0; i < rows->count && bf_ok(c->fit->job->error); i++) {
        const double *row = bf_row(rows, i);
        double gain = 0;
        for (int64_t k = 0, at = i * samples->outputs;
             k < samples->outputs && bf_weight(samples, row) > 0; k++, at++) {
            double a = c->chosen.predictions[at] - bf_targets(samples, row)[k];
            double b = c->baseline.predictions[at] - bf_targets(samples, row)[k];
            gain += bf_weight(samples, row) * (b * b - handicap * a * a);
        }
        sum += gain;
        squares += gain * gain;
    }
    return n >= LEAST_EVIDENCE && sum > sqrt(fmax(0, squares - sum * sum / n));
}

static void report_errors(const bf_choice *c)
{
    const bf_fit *fit = c->fit;
    if (!bf_ok(fit->job->error) || c->chosen.rows.count == 0)
        return;
    bf_report_held_out(fit, &c->chosen.rows, c->chosen.predictions);
    bf_note_number(
        fit->model, BENDFIT_REPORT, "linear_validation_mse",
        bf_mean_square_error(fit->job, fit->model, &c->baseline.rows, c->baseline.predictions));
    bf_note_text(fit->model, BENDFIT_REPORT, "validation",
                 "these held-out rows also guided the choice");
    if (bf_stopped(fit->job))
        bf_note_text(fit->model, BENDFIT_REPORT, "stop", "%s", bf_stop_name(bf_stopped(fit->job)));
}

static void choose_linear(bf_choice *c, const char *reason)
{
    bf_score_members(c, c->linear, c->race.fold_count);
    bf_fit_linear(c->fit);
    report_errors(c);
    bf_note_text(c->fit->model, BENDFIT_REPORT, "choice", "the linear model, since %s", reason);
}

static void describe_choice(const bf_choice *c, bool blended)
{
    const bf_race *race = &c->race;
    char text[256] = "";
    for (int i = 0; i < race->count && blended; i++)
        if (race->shares[i] > 0)
            bf_format(text + strlen(text), sizeof text - strlen(text), "%s%.0f%% %s",
                      *text ? " + " : "", 100 * race->shares[i] / BF_BLEND_STEPS,
                      race->candidates[i].name);
    bf_note_text(c->fit->model, BENDFIT_REPORT, "choice",
                 "%s, which did best on held-out rows in %d round%s of trials",
                 blended ? text : race->candidates[race->leader].name, race->rounds,
                 race->rounds > 1 ? "s" : "");
    if (race->candidates[race->leader].recipe.epochs == 0)
        bf_note_text(c->fit->model, BENDFIT_REPORT, "solver", "dgelsd");
}

/* Whether only the leader is left, and more of its networks would not be used. */
static bool settled(const bf_choice *c)
{
    const bf_race *race = &c->race;
    for (int i = 0; i < race->count; i++)
        if (!race->out[i] && i != race->leader)
            return false;
    if (race->rows < fmin(ENOUGH_EVIDENCE, c->fit->all.total))
        return false;
    return c->members || race->candidates[race->leader].recipe.epochs == 0 ||
           (race->rounds > 1 && bf_wants_more_steps(race));
}

static void run_race(bf_choice *c, double allowance)
{
    bf_race *race = &c->race;
    do {
        bf_spend(c, "trials", bf_round_work(race));
        if (!bf_run_round(race))
            return;
        while (c->spent + bf_round_work(race) > allowance && bf_drop_worst(race))
            continue;
    } while (!settled(c) && race->rounds < BF_MAX_ROUNDS &&
             c->spent + bf_round_work(race) <= allowance && !bf_stopped(race->fit->job));
}

static void enter_candidates(bf_choice *c, double budget)
{
    const bf_fit *fit = c->fit;
    bf_race *race = &c->race;
    bf_candidate even;
    bf_even_search search = {fit, c->folds, race->fold_count, race->variance, budget, 0};
    bf_spend(c, "trials", 0);
    double error = bf_search_even(&search, &even);
    c->spent += search.spent;
    if (error > UNBEATABLE)
        race->count = bf_list_candidates(fit, c->folds[0].train.total, budget, race->candidates);
    if (isfinite(error))
        race->candidates[race->count++] = even;
    race->committee = c->members ? (double)c->members : USUAL_COMMITTEE;
    race->may_blend = !c->members;
    race->members = bf_allocate(fit->pool, BF_RACE_MEMBERS, sizeof *race->members);
}

/* Returns whether the linear model is exact. */
static bool fit_baselines(bf_choice *c)
{
    const bf_fit *fit = c->fit;
    for (int f = 0; f < c->race.fold_count; f++)
        c->linear[f] = (bf_member){.recipe.settings.l2 = bf_number(fit->options, BF_OPT_L2, 0),
                                   .split = &c->folds[f]};
    bf_train_members(fit, c->linear, c->race.fold_count);
    bf_score_members(c, c->linear, c->race.fold_count);
    return bf_mean_square_error(fit->job, NULL, &c->baseline.rows, c->baseline.predictions) <=
           EXACT * c->race.variance;
}

static void choose(bf_choice *c)
{
    const bf_fit *fit = c->fit;
    bf_race *race = &c->race;
    bool may_be_linear = !network_named(fit->options);
    if (fit_baselines(c) && may_be_linear) {
        choose_linear(c, "it fits the held-out rows exactly");
        return;
    }
    double budget = bf_budget(&fit->samples, c->part * fit->all.total);
    if (bf_ok(fit->job->error))
        enter_candidates(c, budget);
    if (!race->members)
        return;
    run_race(c, c->part == 1 && !c->members && !fit->places.latest ? budget : 0.7 * budget);
    /* A leader can go wild on one late fold. One that dropped out must then win by far. */
    if (!beats_linear(c, 1) && may_be_linear && !(bf_recall_best(race) && beats_linear(c, 2))) {
        choose_linear(c, race->rounds ? "no network was clearly better on held-out rows"
                                      : "no trial of a network was finished");
    } else if (race->rounds == 0) { /* stopped or diverged in the first round: take what there is */
        for (int64_t i = 0, taken = 0; i < BF_RACE_MEMBERS; i++)
            race->members[i].share = race->members[i].model && !taken++;
        bf_merge_members(fit, race->members, BF_RACE_MEMBERS);
    } else if (bf_ok(fit->job->error)) {
        bool blended = bf_make_winner(c);
        report_errors(c);
        describe_choice(c, blended);
    }
}

/* Where trials are not possible. Over processes, a tenth of the rows may stop the training. */
static bool fit_by_size(const bf_fit *fit, bool hold_out, const char *reason)
{
    bf_recipe recipe = bf_recipe_by_size(fit);
    bf_fit narrowed = *fit;
    if (hold_out) {
        bf_split split =
            bf_split_at(fit->job, fit->pool, &fit->places, bf_part(fit->places.total, BF_FOLDS, 0),
                        (bf_range){0, fit->places.total});
        narrowed.split = bf_split_usable(&split) ? split : fit->split;
    }
    bf_note_text(fit->model, BENDFIT_REPORT, "choice", "%s, by the size of the problem, since %s",
                 recipe.solver->name, reason);
    return bf_fit_recipe(&narrowed, &recipe) && bf_report_errors(&narrowed);
}

bool bf_fit_automatically(const bf_fit *fit)
{
    if (fit->job->processes)
        return fit_by_size(fit, !bf_is_set(fit->options, BF_OPT_VALIDATION),
                           "the rows are spread over processes");
    if (bf_number(fit->options, BF_OPT_VALIDATION, 1) == 0)
        return fit_by_size(fit, false, "no rows may be held out");
    bf_choice *c = bf_allocate(fit->pool, 1, sizeof *c);
    if (!c)
        return false;
    c->fit = c->race.fit = fit;
    c->members = bf_integer(fit->options, BF_OPT_MEMBERS, bf_is_set(fit->options, BF_OPT_HIDDEN));
    c->budget = bf_budget(&fit->samples, fit->all.total);
    c->race.variance = fmax(bf_target_variance(&fit->split.train), 1e-300);
    make_folds(c);
    if (c->race.fold_count > 0)
        choose(c);
    else if (network_named(fit->options))
        fit_by_size(fit, false, "no rows can be held out");
    else
        choose_linear(c, "no rows can be held out");
    bf_free_members(c->linear, c->race.fold_count);
    bf_free_members(c->race.members, c->race.members ? BF_RACE_MEMBERS : 0);
    return bf_ok(fit->job->error);
}
