#include "choose/finalists.h"

#include "choose/baseline.h"
#include "choose/look.h"
#include "choose/refit.h"
#include "choose/student.h"

/* The same fit, for a model of its own. */
static bf_fit apart(const bf_fit *fit)
{
    bf_fit own = *fit;
    own.model = bf_model_like(fit->job->error, fit->model);
    if (own.model)
        own.model->report = fit->model->report;
    return own;
}

static const char *describe_blend(bf_pool *pool, const bf_race *race, const bf_shares *shares,
                                  bool blended)
{
    const char *text = blended ? "" : race->entries[shares->leader].candidate.name;
    for (int c = 0; text && blended && c < race->count; c++)
        if (shares->steps[c] > 0)
            text =
                bf_print(pool, "%s%s%.0f%% %s", text, *text ? " + " : "",
                         100.0 * shares->steps[c] / BLEND_STEPS, race->entries[c].candidate.name);
    return text ? bf_print(pool, "%s, which did best on held-out rows in %d round%s of trials",
                           text, race->rounds, race->rounds > 1 ? "s" : "")
                : NULL;
}

/* With many outputs, every member adds a large last layer. Each candidate keeps two or more. */
static bf_blend thinned(const bf_fit *fit, const bf_blend *blend, int64_t rounds)
{
    int64_t weights = 0;
    for (int64_t m = 0; m < blend->count; m++) {
        const bf_widths *hidden = &blend->members[m]->recipe.hidden;
        weights += hidden->units[hidden->depth - 1] * fit->samples.outputs;
    }
    int64_t stride = bf_clamp(bf_divide_up(weights, MOST_LAST_WEIGHTS), 1, rounds);
    bf_blend thin = bf_new_blend(fit->pool, blend->count);
    for (int64_t m = 0; m < blend->count; m += stride)
        bf_add_to_blend(&thin, blend->members[m], 1, 1, blend->weights[m]);
    return thin;
}

static bf_predictions finish_winner(const bf_fit *fit, const bf_race *race, const bf_shares *shares)
{
    bf_refit plan = bf_plan_refit(race, shares);
    bf_blend blend = bf_blend_of(race, shares);
    bf_blend kept = thinned(fit, &blend, race->entries[shares->leader].rounds);
    if (plan.count == 0)
        bf_adopt_blend(fit, &kept);
    bf_predictions held_out = plan.count ? bf_run_refit(fit, race, shares->leader, &plan)
                                         : bf_blend_held_out(fit, &blend);
    fit->model->report.choice =
        describe_blend(&fit->model->pool, race, shares,
                       plan.count == 0 && shares->steps[shares->leader] < BLEND_STEPS);
    if (plan.recipe.epochs == 0)
        fit->model->report.solver = "dgelsd";
    return held_out;
}

/* After a stop or divergence in the first round. */
static void take_what_there_is(const bf_fit *fit, const bf_race *race)
{
    bf_blend blend = bf_new_blend(fit->pool, 1);
    for (int i = 0; i < 2 * race->count && blend.count == 0; i++)
        bf_add_to_blend(&blend, &race->entries[i / 2].members[i % 2], 1, 1, 1);
    for (int c = 0; c < race->count && blend.count == 0; c++)
        bf_error_adopt(fit->job->error, &race->entries[c].members->error);
    bf_adopt_blend(fit, &blend);
}

/* By more than one standard error. A few wild errors of the linear model's own make that large, so
 * with enough rows a clear margin does too. */
static bool beats_linear(const bf_race *race, const bf_shares *shares,
                         const bf_predictions *baseline, double handicap)
{
    bf_comparison c = bf_compare_blend(race, shares, baseline, handicap);
    return !bf_may_choose(race->folds->fit->options, BF_LINEAR) ||
           c.own + fmin(c.uncertainty,
                        race->rows >= ENOUGH_EVIDENCE ? CLEAR_MARGIN * c.other : INFINITY) <
               c.other;
}

static bf_finalist winner_of(const bf_race *race, const bf_predictions *baseline)
{
    /* A leader can go wild on one late fold. One that dropped out may then still win. */
    bf_shares shares = race->shares;
    if (bf_race_is_lost(race) || (!beats_linear(race, &shares, baseline, 1) &&
                                  !(bf_best_dropped(race, &shares) &&
                                    beats_linear(race, &shares, baseline, RECALL_HANDICAP))))
        return (bf_finalist){0};
    bf_fit fit = apart(race->folds->fit);
    bf_finalist winner = {.model = fit.model};
    if (fit.model && race->rounds == 0)
        take_what_there_is(&fit, race);
    else if (fit.model)
        winner.held_out = finish_winner(&fit, race, &shares);
    if (bf_ok(fit.job->error))
        winner.swing = bf_swing(race->guard, winner.model, NULL);
    return winner;
}

/* Without noise, a few rows are evidence enough against the linear model. */
static bool is_better(const bf_guard *guard, const bf_finalist *f, const bf_finalist *best,
                      const bf_predictions *baseline)
{
    const bf_fit *fit = guard->folds->fit;
    /* A named committee is scored by its single members, which understates it. */
    bool handicapped = guard->rival->eligible || (guard->rival->exact && guard->folds->members > 1);
    bf_comparison c = bf_compare(fit, &f->held_out, best->model ? &best->held_out : baseline,
                                 best->model && handicapped ? KERNEL_HANDICAP : 1);
    if (best->model)
        return c.own + f->swing < c.other + best->swing;
    return c.own + f->swing +
               fmin(c.uncertainty,
                    (guard->rival->eligible ? EXACT_MARGIN : NOISY_MARGIN) * c.other) <
           c.other;
}

static bool any_swung(const bf_race *race, const bf_finalist *best)
{
    double swing = best->swing;
    for (int c = 0; c < race->count; c++)
        swing = fmax(swing, race->entries[c].swing);
    return swing > race->guard->rival->loss;
}

/* Networks of a named size, or with noise of a named number, give way to a student only if they
 * swing. */
static bf_finalist student_against(const bf_race *race, const bf_finalist *best)
{
    const bf_guard *guard = race->guard;
    bf_fit fit = apart(guard->folds->fit);
    bf_finalist student = {0};
    bool named =
        guard->rival->exact ? bf_is_set(fit.options, BF_OPT_HIDDEN) : guard->folds->members;
    bf_spend_until(guard->folds, "smoothing", guard->folds->budget);
    if (fit.model && (!named || any_swung(race, best)) && bf_teach_student(&fit, guard)) {
        student = (bf_finalist){fit.model, bf_student_held_out(guard, fit.model),
                                bf_swing(guard, fit.model, NULL)};
        fit.model->report.derivatives = guard->rival->process.model->report.derivatives;
        fit.model->report.choice =
            "a network taught by a kernel model, which did best on held-out rows and between them";
    } else {
        bendfit_model_free(fit.model);
    }
    return student;
}

bf_finalist bf_best_finalist(const bf_race *race, const bf_predictions *baseline)
{
    const bf_guard *guard = race->guard;
    const bf_rival *rival = guard->rival;
    bf_finalist best = winner_of(race, baseline),
                smooth = {rival->process.model, rival->process.held_out, 0};
    if (!smooth.model || !bf_ok(race->folds->fit->job->error) ||
        !is_better(guard, &smooth, &best, baseline))
        return best;
    smooth.model->report.choice =
        "a kernel model, which did best on held-out rows that have next to no noise";
    if (!rival->eligible)
        smooth = student_against(race, &best);
    bool wins = rival->eligible || (smooth.model && is_better(guard, &smooth, &best, baseline));
    bendfit_model_free(wins ? best.model : smooth.model);
    return wins ? smooth : best;
}
