#include "choose/choice.h"

#include "choose/baseline.h"
#include "choose/finalists.h"
#include "choose/look.h"
#include "choose/spread.h"

static void report_errors(const bf_fit *fit, const bf_predictions *chosen,
                          const bf_predictions *baseline)
{
    bf_report *report = &fit->model->report;
    report->stop = bf_stopped(fit->job) ? bf_stopped(fit->job) : report->stop;
    if (!bf_ok(fit->job->error) || chosen->rows.count == 0)
        return;
    bf_report_held_out(fit, chosen);
    bf_predictions linear = bf_predictions_for(fit, baseline, &chosen->rows);
    bf_score score = bf_score_predictions(fit->job, &fit->model->link, &linear);
    report->linear_validation_mse = score.error;
    report->linear_validation_accuracy = score.accuracy;
    if (!fit->model->link.classified)
        bf_report_targets(fit, &linear, BF_LINEAR_ERROR);
    report->validation = "these held-out rows also guided the choice";
}

static void choose_linear(const bf_fit *fit, const char *reason)
{
    bf_fit_linear(fit);
    fit->model->report.choice = bf_print(&fit->model->pool, "the linear model, since %s", reason);
}

/* The fit's model takes over all the memory of the other. */
static void adopt(bendfit_model *model, bendfit_model *other)
{
    model->core = other->core;
    model->report = other->report;
    model->history = other->history;
    bf_pool_absorb(&model->pool, &other->pool);
}

static void choose_after(const bf_race *race, bf_rival *rival, const bf_predictions *baseline)
{
    const bf_fit *fit = race->folds->fit;
    bendfit_model *model = fit->model;
    for (const bf_entry *e = race->entries; e < race->entries + race->count; e++)
        if (e->rounds > 0)
            bf_add_fact(&model->pool, &model->facts[BENDFIT_TRIALS], e->candidate.name, NULL,
                        e->member_error);
    if (rival->eligible)
        bf_add_fact(&model->pool, &model->facts[BENDFIT_TRIALS], "kernel", NULL,
                    bf_score_predictions(fit->job, &model->link, &rival->process.held_out).error);
    bf_finalist best = bf_best_finalist(race, baseline);
    if (best.model)
        adopt(model, best.model);
    else
        choose_linear(fit, race->rounds ? "no network was clearly better on held-out rows"
                                        : "no trial of a network was finished");
    const bf_predictions *held_out = best.model ? &best.held_out : baseline;
    bool is_rival = best.model && best.model == rival->process.model;
    report_errors(fit, held_out, baseline);
    bf_spend_until(race->folds, "calibrating", race->folds->budget);
    if (bf_ok(fit->job->error) && held_out->rows.count > 0 && !model->link.classified) {
        if (is_rival)
            bf_calibrate_process(fit, &rival->process, bf_caution(race->guard));
        else
            bf_fit_spreads(race->guard, held_out);
        bf_report_between_levels(race->guard);
    }
    if (is_rival)
        rival->process.model = NULL;
}

void bf_choose(const bf_folds *folds, const bf_tuning *tuning)
{
    const bf_fit *fit = folds->fit;
    bf_predictions baseline = bf_linear_baseline(folds);
    if (!bf_ok(fit->job->error))
        return;
    if (bf_may_choose(fit->options, BF_LINEAR) &&
        bf_score_predictions(fit->job, &fit->model->link, &baseline).loss <=
            LINEAR_EXACT * folds->variance) {
        choose_linear(fit, "it fits the held-out rows exactly");
        report_errors(fit, &baseline, &baseline);
        return;
    }
    bf_rival rival = bf_fit_rival(folds, tuning);
    bf_guard guard = bf_ok(fit->job->error) ? bf_new_guard(folds, &rival) : (bf_guard){0};
    if (bf_ok(fit->job->error)) {
        bf_spend_until(folds, "trials", 0);
        bf_candidates candidates = bf_list_candidates(&guard);
        bf_race *race = bf_run_race(&guard, &candidates);
        if (bf_ok(fit->job->error))
            choose_after(race, &rival, &baseline);
        bf_free_race(race);
    }
    bendfit_model_free(rival.process.model);
}
