#include "choose/bound.h"

#include "base/matrix.h"
#include "choose/policy.h"
#include "train/focus.h"
#include "train/neighbours.h"

/* Of the outputs f, for one row. */
static bf_worst worst_in_row(const bendfit_model *model, const double *targets, const double *f)
{
    bf_worst worst = {0, 0};
    for (int64_t k = 0; k < model->outputs; k++) {
        double y = bf_unscaled(&model->link.targets[k], targets[k]);
        double error = fabs(bf_link_change(&model->link.targets[k], y, f[k] - targets[k]));
        worst.absolute = isnan(error) ? INFINITY : fmax(worst.absolute, error);
        worst.relative = isnan(error) ? INFINITY : fmax(worst.relative, error / fabs(y));
    }
    return worst;
}

bf_worst bf_worst_errors(const bf_fit *fit, const bendfit_model *model, const bf_rows *rows)
{
    bf_local_pool pool = {.error = fit->job->error};
    const double *f = bf_predict_rows(fit->job, &pool, model, rows).values;
    bf_worst worst = {0, 0};
    for (int64_t i = 0; f && i < rows->count; i++) {
        bf_worst own =
            worst_in_row(model, bf_targets(rows->samples, bf_row(rows, i)), f + i * model->outputs);
        worst = (bf_worst){fmax(worst.absolute, own.absolute), fmax(worst.relative, own.relative)};
    }
    return worst;
}

static bool check_no_zeros(const bf_fit *fit)
{
    const bf_samples *samples = &fit->samples;
    for (int64_t j = samples->inputs; j < samples->inputs + samples->outputs; j++) {
        const bendfit_column *column = &fit->model->columns.each[j];
        for (int64_t i = 0; !column->logarithm && i < samples->rows; i++)
            if (!(*bf_cell(samples, i, j) * *bf_cell(samples, 0, j) > 0))
                return bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                               "row %lld, column \"%s\": the target reaches or crosses 0, where no "
                               "bound in per cent can hold; give max-error in the target's unit",
                               (long long)bf_origin(samples, i) + 1, column->name);
    }
    return true;
}

bool bf_check_bound(const bf_fit *fit)
{
    const bf_options *options = fit->options;
    const char *cause =
        fit->job->processes                             ? "needs all rows in one place"
        : bf_integer(options, BF_OPT_MEMBERS, 1) > 1    ? "finds one network, and no committee"
        : bf_integer(options, BF_OPT_BENDS, 0) > 0      ? "finds a network without bends"
        : bf_number(options, BF_OPT_VALIDATION, 1) == 0 ? "needs rows to hold out"
        : !bf_options_allow(options, &bf_lm) ? "trains with lm, which takes no rate or batches"
                                             : NULL;
    if (cause)
        return bf_fail(fit->job->error, BENDFIT_ERROR_OPTION, "option \"max-error\" %s", cause);
    return !options->relative || check_no_zeros(fit);
}

bf_samples bf_weigh_by_bound(const bf_fit *fit, const bf_samples *lessons)
{
    const bf_samples *own = &fit->samples;
    bf_samples all =
        bf_samples_new(fit->pool, own->rows + lessons->rows, own->inputs, own->outputs, true);
    bf_share_slopes(fit->pool, own, NULL, &all);
    double heaviest = 0;
    for (int64_t i = 0; all.values && i < all.rows; i++) {
        double *row = bf_cell(&all, i, 0), *weight = row + all.pitch - 1;
        bf_copy(row, i < own->rows ? bf_cell(own, i, 0) : bf_cell(lessons, i - own->rows, 0),
                bf_unweighted_size(own));
        for (int64_t k = 0; k < all.outputs; k++) {
            const bendfit_column *target = &fit->model->link.targets[k];
            double y = bf_unscaled(target, bf_targets(&all, row)[k]);
            *weight =
                fmax(*weight, fabs(bf_link_slope(target, y) / (fit->options->relative ? y : 1)));
        }
        heaviest = fmax(heaviest, *weight);
    }
    for (int64_t at = all.pitch - 1; all.values && at < all.rows * all.pitch; at += all.pitch)
        all.values[at] = pow(fmax(all.values[at] / heaviest, LEAST_BOUND_WEIGHT), 2);
    return all;
}

/* Each is a random mean of the row and its neighbours, which leans to a few of them. */
static void place_around(const bf_rows *rows, const double *row, bf_random *random,
                         const bf_samples *probes, bf_range which)
{
    bf_neighbours near =
        bf_find_neighbours(rows, row, (int)bf_min(BF_MOST_NEIGHBOURS, 2 * probes->inputs));
    for (int64_t i = which.first; i < which.first + which.count; i++) {
        double *point = bf_cell(probes, i, 0), total = 0;
        for (int n = -1; n < near.count; n++) {
            const double *other = n < 0 ? row : bf_row(rows, near.places[n]);
            double weight = pow(log(bf_random_uniform(random)), 2);
            total += weight;
            for (int64_t j = 0; j < probes->inputs; j++)
                point[j] += weight / total * (other[j] - point[j]);
        }
    }
}

static double gap_to_nearest(const bf_rows *rows, const double *point)
{
    const double *nearest = bf_row(rows, bf_find_neighbours(rows, point, 1).places[0]);
    double squares = 0;
    for (int64_t j = 0; j < rows->samples->inputs; j++)
        squares += pow(point[j] - nearest[j], 2);
    return sqrt(squares);
}

/* Fills the last of the probes from the whole box, and drops those that lie far from every row,
 * since the rows may keep to a part of it. */
static void place_in_box(bf_prober *prober, bf_samples *probes, int64_t first)
{
    const bf_rows *rows = &prober->points->rows;
    double widest = 0;
    for (int64_t i = 0; i < rows->count; i++)
        widest = fmax(widest, gap_to_nearest(rows, bf_row(rows, i)));
    for (int64_t tries = probes->rows - first; tries > 0; tries--) {
        bf_place_probes(prober, BF_IN_BOX, probes, (bf_range){first, 1});
        first += gap_to_nearest(rows, bf_cell(probes, first, 0)) <= BOX_REACH * widest;
    }
    probes->rows = first;
}

bf_samples bf_points_between_rows(const bf_fit *fit, const bendfit_model *rough)
{
    const bf_rows *all = &fit->all;
    bf_points points = bf_draw_points(fit, all, RIVAL_ROWS);
    if (!bf_ok(fit->job->error))
        return (bf_samples){0};
    bf_prober prober = bf_new_prober(fit, &points);
    int64_t wanted = bf_clamp(NEIGHBOUR_WORK / (all->count * fit->samples.inputs), LEAST_HARD_ROWS,
                              MOST_HARD_ROWS);
    bf_rows hard =
        bf_add_hard_rows(fit->job, fit->pool, rough, all, &(bf_rows){0}, wanted, &prober.random);
    bf_range levels = {hard.count * PROBES_PER_ROW, prober.with_levels ? BOUND_LEVEL_PROBES : 0};
    bf_samples probes = bf_samples_new(
        fit->pool, levels.first + levels.count + (all->count <= RIVAL_ROWS ? BOX_PROBES : 0),
        fit->samples.inputs, fit->samples.outputs, false);
    for (int64_t i = 0; probes.values && i < hard.count; i++)
        place_around(all, bf_row(&hard, i), &prober.random, &probes,
                     (bf_range){i * PROBES_PER_ROW, PROBES_PER_ROW});
    for (int64_t at = 0; probes.values && at < levels.first * probes.inputs; at++)
        if (prober.kinds[at % probes.inputs] == BF_INDICATOR)
            *bf_cell(&probes, at / probes.inputs, at % probes.inputs) =
                bf_row(&hard, at / probes.inputs / PROBES_PER_ROW)[at % probes.inputs];
    if (probes.values && levels.count > 0)
        bf_place_probes(&prober, BF_BETWEEN_LEVELS, &probes, levels);
    if (probes.values)
        place_in_box(&prober, &probes, levels.first + levels.count);
    return probes;
}

bf_discord bf_label_points(const bf_fit *fit, const bf_samples *points, const bendfit_model *one,
                           const bendfit_model *other)
{
    bf_local_pool pool = {.error = fit->job->error};
    bf_rows rows = {points, .count = points->rows};
    const double *f = bf_predict_rows(fit->job, &pool, one, &rows).values,
                 *g = bf_predict_rows(fit->job, &pool, other, &rows).values;
    double *distances = bf_doubles(&pool, rows.count);
    if (!f || !g || !distances || rows.count == 0)
        return (bf_discord){0, 0};
    for (int64_t i = 0; i < rows.count; i++, f += points->outputs, g += points->outputs) {
        double *targets = bf_cell(points, i, points->inputs);
        for (int64_t k = 0; k < points->outputs; k++)
            targets[k] = (f[k] + g[k]) / 2;
        distances[i] = bf_bounded_error(fit->options, worst_in_row(one, targets, f));
    }
    bf_sort(distances, rows.count);
    return (bf_discord){distances[rows.count - 1],
                        distances[rows.count - 1 - rows.count / FEW_DISCORDS]};
}
