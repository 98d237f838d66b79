#include "choose/rival.h"

#include "choose/look.h"
#include "choose/policy.h"
#include "train/kernel.h"

/* Rows that the folds hold out and that are no points. Those of a group could have fellows there.
 */
static bf_rows unseen_rows(const bf_folds *folds, const bf_points *points)
{
    const bf_fit *fit = folds->fit;
    bf_local_pool pool = {.error = fit->job->error};
    bool *seen = bf_allocate(&pool, fit->samples.rows, sizeof *seen);
    uint32_t *index = bf_allocate(fit->pool, RIVAL_SCORED_ROWS, sizeof *index);
    int64_t count = 0;
    for (int64_t i = 0; index && i < points->rows.count; i++)
        seen[fit->places.first[bf_row_number(&points->rows, i)]] = true;
    for (int f = 0; index && !fit->places.grouped && f < folds->count; f++) {
        const bf_rows *rows = &folds->splits[f].held_out;
        for (int64_t i = 0; i < rows->count && count < RIVAL_SCORED_ROWS; i++)
            if (!seen[fit->places.first[bf_row_number(rows, i)]])
                index[count++] = (uint32_t)bf_row_number(rows, i);
    }
    return bf_rows_of(fit->job, &fit->samples, index, count);
}

/* Replaces the rival, unless a stop cuts this short. */
static void solve(const bf_folds *folds, const bf_tuning *tuning, const bf_rows *train,
                  int64_t most, bf_rival *rival)
{
    const bf_fit *fit = folds->fit;
    bendfit_model *model = bf_model_like(fit->job->error, fit->model);
    bf_points points = bf_draw_points(fit, train, most);
    bf_rows others = folds->lone ? folds->splits->held_out : unseen_rows(folds, &points);
    bf_process process;
    if (model)
        model->report = fit->model->report;
    if (!bf_ok(fit->job->error) ||
        !bf_fit_process(fit, model, &points, tuning, !folds->lone, &others, &process)) {
        bendfit_model_free(model);
        return;
    }
    bendfit_model_free(rival->process.model);
    *rival = (bf_rival){process, points,
                        bf_score_predictions(fit->job, &model->link, &process.held_out).loss,
                        rival->eligible};
}

/* Of rows in time order, the latest were held out to score it. It then learns them too. */
static void catch_up(const bf_folds *folds, const bf_tuning *tuning, int64_t most, bf_rival *rival)
{
    bf_rival scored = *rival;
    solve(folds, tuning, &folds->fit->split.train, most, rival);
    rival->loss = scored.loss;
    rival->process.held_out = scored.process.held_out;
    rival->process.doubts = scored.process.doubts;
    rival->process.amplitudes = scored.process.amplitudes;
}

bf_rival bf_fit_rival(const bf_folds *folds, const bf_tuning *first)
{
    const bf_fit *fit = folds->fit;
    bf_rows train = folds->lone ? bf_whole_fold(folds, 0).train : fit->all;
    bf_rival rival = {.points = bf_draw_points(fit, &train, RIVAL_ROWS), .loss = INFINITY};
    if (!first->vector || bf_stopped(fit->job))
        return rival;
    bf_spend_until(folds, "tuning", 0);
    /* Without the mean taken off, noise looks smaller than it is. */
    bool allowed = bf_may_choose(fit->options, BF_KERNEL) && rival.points.centred;
    bf_tuning tuning =
        first->noise < NOISE_THAT_MAY_VANISH ? bf_retune(fit, &train, first, NAN) : *first;
    int64_t most = RIVAL_ROWS;
    solve(folds, &tuning, &train, most, &rival);
    rival.eligible = allowed && tuning.exact && rival.loss < MOST_KERNEL_ERROR * folds->variance;
    if (rival.eligible && rival.points.rows.count == most && !bf_stopped(fit->job) &&
        rival.loss > ENOUGH_FOR_RIVAL * folds->variance) {
        most = bf_clamp(MOST_KERNEL_PARAMETERS / fit->samples.outputs, most, BF_KERNEL_ROWS);
        solve(folds, &tuning, &train, most, &rival);
    }
    if (rival.process.model && train.count < fit->split.train.count)
        catch_up(folds, &tuning, most, &rival);
    return rival;
}
