#include "choose/automatic.h"

#include "choose/baseline.h"
#include "choose/refit.h"
#include "train/named.h"

static bool network_named(const bf_options *options)
{
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (bf_is_set(options, id) && (id == BF_OPT_MODEL || !bf_option_applies(id, BF_LINEAR)) &&
            id != BF_OPT_SOLVER && id != BF_OPT_TIME_LIMIT)
            return true;
    return false;
}

static void report_errors(const bf_fit *fit, const bf_predictions *chosen,
                          const bf_predictions *baseline)
{
    bf_report *report = &fit->model->report;
    if (!bf_ok(fit->job->error) || chosen->rows.count == 0)
        return;
    bf_report_held_out(fit, chosen);
    bf_predictions linear = bf_predictions_for(fit, baseline, &chosen->rows);
    report->linear_validation_mse =
        bf_score_predictions(fit->job, &fit->model->link, &linear).error;
    bf_report_targets(fit, &linear, BF_LINEAR_ERROR);
    report->validation = "these held-out rows also guided the choice";
    report->stop = bf_stopped(fit->job) ? bf_stopped(fit->job) : report->stop;
}

static void choose_linear(const bf_fit *fit, const bf_predictions *baseline, const char *reason)
{
    bf_fit_linear(fit);
    report_errors(fit, baseline, baseline);
    fit->model->report.choice = bf_print(&fit->model->pool, "the linear model, since %s", reason);
}

static const char *describe_choice(const bf_race *race, const bf_shares *shares, bool blended)
{
    bf_pool *pool = race->folds->fit->pool;
    const char *text = blended ? "" : race->entries[shares->leader].candidate.name;
    for (int c = 0; text && blended && c < race->count; c++)
        if (shares->steps[c] > 0)
            text =
                bf_print(pool, "%s%s%.0f%% %s", text, *text ? " + " : "",
                         100.0 * shares->steps[c] / BLEND_STEPS, race->entries[c].candidate.name);
    return text ? bf_print(&race->folds->fit->model->pool,
                           "%s, which did best on held-out rows in %d round%s of trials", text,
                           race->rounds, race->rounds > 1 ? "s" : "")
                : NULL;
}

static void choose_winner(const bf_race *race, const bf_shares *shares,
                          const bf_predictions *baseline)
{
    const bf_fit *fit = race->folds->fit;
    bf_refit plan = bf_plan_refit(race, shares);
    bf_blend blend = bf_blend_of(race, shares);
    if (plan.count == 0)
        bf_adopt_blend(fit, &blend);
    bf_predictions chosen =
        plan.count ? bf_run_refit(race, shares->leader, &plan) : bf_blend_held_out(fit, &blend);
    report_errors(fit, &chosen, baseline);
    fit->model->report.choice = describe_choice(
        race, shares, plan.count == 0 && shares->steps[shares->leader] < BLEND_STEPS);
    if (plan.recipe.epochs == 0)
        fit->model->report.solver = "dgelsd";
}

/* After a stop or divergence in the first round. */
static void take_what_there_is(const bf_race *race)
{
    const bf_fit *fit = race->folds->fit;
    bf_blend blend = bf_new_blend(fit->pool, 1);
    for (int i = 0; i < 2 * race->count && blend.count == 0; i++)
        bf_add_to_blend(&blend, &race->entries[i / 2].members[i % 2], 1, 1, 1);
    for (int c = 0; c < race->count && blend.count == 0; c++)
        bf_error_adopt(fit->job->error, &race->entries[c].members->error);
    bf_adopt_blend(fit, &blend);
}

static bool beats(const bf_race *race, const bf_shares *shares, const bf_predictions *baseline,
                  double handicap)
{
    bf_blend blend = bf_blend_of(race, shares);
    bf_predictions own = bf_blend_held_out(race->folds->fit, &blend);
    return bf_clearly_better(race->folds->fit, &own, baseline, handicap);
}

static void choose_after(const bf_race *race, const bf_predictions *baseline)
{
    const bf_fit *fit = race->folds->fit;
    for (const bf_entry *e = race->entries; e < race->entries + race->count; e++)
        if (e->rounds > 0)
            bf_add_fact(&fit->model->pool, &fit->model->facts[BENDFIT_TRIALS], e->candidate.name,
                        NULL, e->member_error);
    /* A leader can go wild on one late fold. One that dropped out may then still win. */
    bf_shares shares = race->shares;
    if (!network_named(fit->options) && !beats(race, &shares, baseline, 1) &&
        !(bf_best_dropped(race, &shares) && beats(race, &shares, baseline, RECALL_HANDICAP)))
        choose_linear(fit, baseline,
                      race->rounds ? "no network was clearly better on held-out rows"
                                   : "no trial of a network was finished");
    else if (race->rounds == 0)
        take_what_there_is(race);
    else
        choose_winner(race, &shares, baseline);
}

static void choose(const bf_folds *folds)
{
    const bf_fit *fit = folds->fit;
    bf_predictions baseline = bf_linear_baseline(folds);
    if (!bf_ok(fit->job->error))
        return;
    if (!network_named(fit->options) &&
        bf_score_predictions(fit->job, &fit->model->link, &baseline).loss <=
            LINEAR_EXACT * folds->variance) {
        choose_linear(fit, &baseline, "it fits the held-out rows exactly");
        return;
    }
    bf_spend_until(folds, "trials", 0);
    bf_candidates candidates = bf_list_candidates(folds);
    bf_race *race = bf_run_race(folds, &candidates);
    if (bf_ok(fit->job->error))
        choose_after(race, &baseline);
    bf_free_race(race);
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
    fit->model->report.choice = bf_print(
        &fit->model->pool, "%s, by the size of the problem, since %s", recipe.solver->name, reason);
    return bf_fit_recipe(&narrowed, &recipe) && bf_report_errors(&narrowed);
}

bool bf_fit_automatically(const bf_fit *fit)
{
    fit->model->report.automatic = true;
    if (fit->job->processes)
        return fit_by_size(fit, !bf_is_set(fit->options, BF_OPT_VALIDATION),
                           "the rows are spread over processes");
    if (bf_number(fit->options, BF_OPT_VALIDATION, 1) == 0)
        return fit_by_size(fit, false, "no rows may be held out");
    bf_folds folds = bf_make_folds(fit);
    if (folds.count > 0)
        choose(&folds);
    else if (network_named(fit->options))
        fit_by_size(fit, false, "no rows can be held out");
    else
        choose_linear(fit, &(bf_predictions){0}, "no rows can be held out");
    return bf_ok(fit->job->error);
}
