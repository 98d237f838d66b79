#include "choose/rival.h"

#include "choose/look.h"
#include "choose/policy.h"
#include "train/focus.h"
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

/* Replaces the rival, unless a stop cuts this short. It is scored on the held-out rows or, if these
 * are null, by leaving out each point. */
static void solve(const bf_folds *folds, const bf_tuning *tuning, bf_points points,
                  const bf_rows *held_out, bf_rival *rival)
{
    const bf_fit *fit = folds->fit;
    bendfit_model *model = bf_model_like(fit->job->error, fit->model);
    bf_rows others = held_out ? *held_out : unseen_rows(folds, &points);
    bf_process process;
    if (model)
        model->report = fit->model->report;
    if (!bf_ok(fit->job->error) ||
        !bf_fit_process(fit, model, &points, tuning, !held_out, &others, &process)) {
        bendfit_model_free(model);
        return;
    }
    bendfit_model_free(rival->process.model);
    rival->process = process;
    rival->points = points;
    rival->loss = bf_score_predictions(fit->job, &model->link, &process.held_out).loss;
}

static bool wants_more_rows(const bf_folds *folds, const bf_rival *rival)
{
    return !bf_stopped(folds->fit->job) && bf_ok(folds->fit->job->error) &&
           rival->loss > ENOUGH_FOR_RIVAL * folds->variance;
}

/* Among many rows, the centres are doubled by those that it fits worst. Leaving such a centre out
 * says little of other rows, so the first fold scores it. */
static void grow(const bf_folds *folds, const bf_tuning *tuning, int64_t most, bf_rival *rival)
{
    const bf_fit *fit = folds->fit;
    bf_split split = bf_whole_fold(folds, 0);
    bf_random random = bf_random_stream(bf_seed(fit->options), BF_FOR_FOCUS, 0, 0);
    bf_points points = bf_draw_points(fit, &split.train, RIVAL_ROWS);
    for (int64_t count = RIVAL_ROWS; count < most && wants_more_rows(folds, rival);) {
        count = 3 * count > most ? most : 2 * count;
        bf_rows rows = bf_add_hard_rows(fit->job, fit->pool, rival->process.model, &split.train,
                                        &points.rows, count - points.rows.count, &random);
        bf_points more = bf_draw_points(fit, &rows, count);
        more.low = points.low;
        more.high = points.high;
        solve(folds, tuning, points = more, &split.held_out, rival);
    }
}

static int64_t most_centres(const bf_folds *folds, const bf_rival *rival)
{
    double growth = fmin(cbrt(folds->effort), MOST_CENTRE_GROWTH);
    int64_t sums = bf_kernel_sums(&rival->process.model->core);
    return bf_max(RIVAL_ROWS,
                  llround(growth * (double)bf_min(MOST_KERNEL_PARAMETERS / sums, BF_KERNEL_ROWS)));
}

/* Of rows in time order, the latest were held out to score it. It then learns them too. */
static void catch_up(const bf_folds *folds, const bf_tuning *tuning, int64_t most, bf_rival *rival)
{
    bf_rival scored = *rival;
    solve(folds, tuning, bf_draw_points(folds->fit, &folds->fit->split.train, most),
          &folds->splits->held_out, rival);
    rival->loss = scored.loss;
    rival->process.held_out = scored.process.held_out;
    rival->process.doubts = scored.process.doubts;
    rival->process.amplitudes = scored.process.amplitudes;
}

bf_rival bf_fit_rival(const bf_folds *folds, const bf_tuning *first)
{
    const bf_fit *fit = folds->fit;
    bf_rows train = folds->lone ? bf_whole_fold(folds, 0).train : fit->all;
    const bf_rows *held_out = folds->lone ? &folds->splits->held_out : NULL;
    bf_rival rival = {.points = bf_draw_points(fit, &train, RIVAL_ROWS), .loss = INFINITY};
    if (!first->vector || bf_stopped(fit->job))
        return rival;
    bf_spend_until(folds, "tuning", 0);
    /* Without the mean taken off, noise looks smaller than it is. */
    bool allowed = bf_may_choose(fit->options, BF_KERNEL) && rival.points.centred;
    bf_tuning tuning =
        first->noise < NOISE_THAT_MAY_VANISH ? bf_retune(fit, &train, first, NAN) : *first;
    solve(folds, &tuning, rival.points, held_out, &rival);
    /* Among many inputs, a few hundred rows can pass noise off as shape. More rows would not let
     * it. */
    rival.exact =
        (tuning.exact && train.count < RIVAL_ROWS) || rival.loss < EXACT_ERROR * folds->variance;
    rival.eligible = allowed && tuning.exact && rival.loss < MOST_KERNEL_ERROR * folds->variance;
    bool later_rows = train.count < fit->split.train.count;
    int64_t most = RIVAL_ROWS;
    if (rival.eligible && rival.points.rows.count == most && wants_more_rows(folds, &rival)) {
        most = most_centres(folds, &rival);
        if (train.count >= MANY_ROWS_PER_CENTRE * most && !later_rows)
            grow(folds, &tuning, most, &rival);
        else if (most > RIVAL_ROWS)
            solve(folds, &tuning, bf_draw_points(fit, &train, most), held_out, &rival);
    }
    if (rival.process.model && later_rows)
        catch_up(folds, &tuning, most, &rival);
    return rival;
}
