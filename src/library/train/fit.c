#include "train/fit.h"

#include "base/matrix.h"
#include "model/classes.h"
#include "train/calibrate.h"
#include "train/incomplete.h"
#include "train/resume.h"
#include "train/strata.h"
#include "train/wild.h"

#include <limits.h>

static void record_options(bendfit_model *model, const bf_options *options)
{
    /* The last three are about one run on one machine, and change nothing in the model. */
    for (int id = 0; id < BF_OPTION_COUNT; id++)
        if (options->texts[id] && id != BF_OPT_THREADS && id != BF_OPT_INSTRUCTIONS &&
            id != BF_OPT_TIME_LIMIT)
            bf_add_fact(&model->pool, &model->facts[BENDFIT_OPTIONS], bf_option_name(id),
                        bf_copy_text(&model->pool, options->texts[id]), NAN);
}

static bool hold_out(bf_fit *fit)
{
    const bf_options *options = fit->options;
    double fraction = bf_number(options, BF_OPT_VALIDATION, 0);
    bool automatic = bf_is_automatic(options);
    bool latest = bf_integer(options, BF_OPT_SPLIT, 0) == BF_SPLIT_LATEST;
    fit->split = (bf_split){fit->all, .held_out = {.samples = &fit->samples}};
    if (bf_is_set(options, BF_OPT_PATIENCE) && fraction == 0 && !automatic)
        return bf_fail(fit->job->error, BENDFIT_ERROR_OPTION,
                       "option \"patience\" needs validation rows; set \"validation\" too");
    double grouped = fit->data->groups != NULL; /* a process without rows may give none */
    bf_sum(fit->job, &grouped, 1);
    if (fraction == 0 && !automatic && bf_integer(options, BF_OPT_MEMBERS, 1) == 1 &&
        bf_named_model(options) != BF_MODEL_KERNEL && (grouped == 0 || latest))
        return true;
    if (!bf_find_places(fit->job, fit->pool, &fit->samples, fit->data->groups, bf_seed(options),
                        latest, &fit->places))
        return false;
    fit->places.grouped = grouped > 0;
    if (fit->model->link.classified)
        bf_stratify(fit->job, &fit->places);
    if (fraction == 0)
        return true;
    int64_t total = fit->places.total;
    bf_range held_out = {0, bf_clamp(llround(fraction * (double)total), 1, bf_max(1, total - 1))};
    fit->split = bf_split_at(fit->job, fit->pool, &fit->places, held_out, (bf_range){0, total});
    return bf_split_usable(&fit->split) ||
           bf_fail(fit->job->error, BENDFIT_ERROR_DATA,
                   "validation needs at least 2 distinct rows or groups, with weight on both sides "
                   "of the split; these %lld rows do not give that",
                   (long long)total);
}

/* A process sees too few of the rows to tell what is wild. */
static void look_for_wild_cells(bf_fit *fit)
{
    bendfit_model *model = fit->model;
    bf_local_pool pool = {.error = fit->job->error};
    int64_t rows = fit->samples.rows;
    bool *wild = bf_allocate(&pool, rows, sizeof *wild);
    if (!wild || fit->job->processes)
        return;
    bf_samples numbers = fit->samples; /* a rare class is not wild */
    numbers.outputs = model->link.classified ? 0 : numbers.outputs;
    model->wild_cells =
        bf_find_wild_cells(&model->pool, &numbers, &model->columns, fit->data, wild);
    if (model->wild_cells.rows == 0)
        return;
    model->report.wild_cells = (double)model->wild_cells.rows;
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++)
        count += wild[i];
    /* If most rows have one, they are what this table is like. */
    if (bf_is_automatic(fit->options) && 2 * count < rows) {
        bf_drop_rows(fit->pool, &fit->samples, wild);
        model->report.rows_set_aside = (double)count;
    }
}

static bf_source source_of(const bf_fit *fit)
{
    return (bf_source){.job = fit->job,
                       .options = fit->options,
                       .pool = fit->pool,
                       .start = fit->start,
                       .data = fit->data,
                       .derivatives = fit->derivatives};
}

static bool read_data(bf_fit *fit)
{
    bendfit_model *model = fit->model;
    bf_error *error = fit->job->error;
    if (fit->start)
        bf_inherit_columns(model, fit->start);
    else
        bf_mark_logarithms(error, fit->options, model->columns.each,
                           model->inputs + (model->link.classified ? 0 : model->outputs));
    bf_source source = source_of(fit);
    if (!bf_complete_source(&source, model))
        return false;
    fit->derivatives = source.derivatives;
    fit->data = bf_spell_out_classes(fit->pool, model, source.data);
    if (!fit->data ||
        !bf_samples_read(fit->job, fit->pool, fit->data, model->columns.each, &fit->samples))
        return false;
    look_for_wild_cells(fit);
    fit->all = bf_rows_of(fit->job, &fit->samples, NULL, fit->samples.rows);
    return bf_check_some_weight(error, fit->all.weight, fit->data->x.rows);
}

/* Processes with different options or shapes would wait for sums that never come. */
static bool check_processes(const bf_fit *fit)
{
    if (!fit->job->processes)
        return true;
    if (bf_method(fit->options) == BF_KERNEL || bf_integer(fit->options, BF_OPT_MEMBERS, 1) > 1)
        return bf_fail(fit->job->error, BENDFIT_ERROR_OPTION,
                       "a %s needs all rows in one place, and cannot be fitted over processes",
                       bf_method(fit->options) == BF_KERNEL ? "kernel model" : "committee");
    uint64_t hash = bf_mix(bf_mix((uint64_t)fit->data->x.columns, (uint64_t)fit->model->outputs),
                           fit->start ? (uint64_t)fit->start->core.size : 0);
    const bf_facts *options = &fit->model->facts[BENDFIT_OPTIONS];
    for (int i = 0; i < options->count; i++)
        for (const char *c = options->items[i].text; *c; c++)
            hash = bf_mix(hash, (uint64_t)(*c + options->items[i].name[0] * UCHAR_MAX));
    double own = (double)(hash % 65521), sums[2] = {own, own * own}, n = bf_ranks(fit->job);
    bf_sum(fit->job, sums, 2);
    if (sums[0] != n * own || sums[1] != n * own * own)
        bf_fail(fit->job->error, BENDFIT_ERROR_ARGUMENT,
                "the processes differ in their options or in their numbers of columns");
    return bf_ok(fit->job->error);
}

bool bf_begin_fit(bf_fit *fit)
{
    bf_source source = source_of(fit);
    bendfit_model *model = fit->model = bf_model_with_markers(&source);
    fit->data = source.data;
    if (!model)
        return false;
    record_options(model, fit->options);
    if (!check_processes(fit) || !read_data(fit) || !hold_out(fit))
        return false;
    model->report.rows = fit->all.total;
    model->report.classes = model->link.loss->classes ? (double)model->outputs : NAN;
    model->report.epochs = model->report.updates = 0;
    model->report.stop = BF_STOP_CONVERGED;
    return true;
}

void bf_report_targets(const bf_fit *fit, const bf_predictions *held_out, int which)
{
    bendfit_model *model = fit->model;
    const bf_rows *rows = &held_out->rows;
    bf_local_pool pool = {.error = fit->job->error};
    double *sums = bf_doubles(&pool, 3 * model->outputs);
    for (int64_t i = 0; sums && i < rows->count; i++)
        for (int64_t k = 0; k < model->outputs; k++) {
            const bendfit_column *target = &model->link.targets[k];
            const double *row = bf_row(rows, i);
            double y = bf_targets(rows->samples, row)[k],
                   share = bf_weight(rows->samples, row) / rows->weight;
            double error = bf_link_change(target, bf_unscaled(target, y),
                                          held_out->values[i * model->outputs + k] - y);
            double step = bf_link_change(target, bf_unscaled(target, 0), y);
            sums[3 * k] += share * error * error;
            sums[3 * k + 1] += share * step;
            sums[3 * k + 2] += share * step * step;
        }
    bf_sum(fit->job, sums, 3 * model->outputs);
    bool first = !model->target_errors;
    if (first)
        model->target_errors = bf_doubles(&model->pool, 3 * model->outputs);
    for (int64_t k = 0; sums && k < model->outputs && bf_ok(fit->job->error); k++) {
        double *own = model->target_errors + 3 * k;
        if (first)
            bf_copy(
                own,
                (double[]){NAN, NAN, fmax(0, sums[3 * k + 2] - sums[3 * k + 1] * sums[3 * k + 1])},
                3);
        own[which] = sums[3 * k];
    }
}

bool bf_report_held_out(const bf_fit *fit, const bf_predictions *held_out)
{
    bendfit_model *model = fit->model;
    model->report.validation_rows = held_out->rows.total;
    bf_score score = bf_score_predictions(fit->job, &model->link, held_out);
    model->report.validation_mse = score.error;
    model->report.validation_accuracy = score.accuracy;
    if (model->link.classified)
        return bf_ok(fit->job->error);
    bf_report_targets(fit, held_out, BF_OWN_ERROR);
    return bf_ok(fit->job->error) && bf_calibrate(fit->job, model, held_out, NULL);
}

bool bf_calibrate_by_leverage(const bf_fit *fit, bf_least_squares *problem)
{
    enum { CALIBRATION_ROWS = 4000 };
    const bf_rows *train = &fit->split.train;
    int64_t stride = bf_divide_up((int64_t)train->total, CALIBRATION_ROWS);
    int64_t count = bf_divide_up(train->count, stride);
    uint32_t *index = bf_allocate(fit->pool, count, sizeof *index);
    double *leverages = bf_doubles(fit->pool, count);
    if (!leverages)
        return false;
    for (int64_t i = 0; i < count; i++)
        index[i] = (uint32_t)bf_row_number(train, i * stride);
    bf_rows rows = bf_rows_of(fit->job, train->samples, index, count);
    bf_predictions own = bf_predict_rows(fit->job, fit->pool, fit->model, &rows);
    bf_leverages(fit->job, problem, count, stride, leverages);
    for (int64_t i = 0; i < count; i++)
        leverages[i] = 1 - leverages[i];
    return bf_calibrate(fit->job, fit->model, &own, leverages);
}

bool bf_report_errors(const bf_fit *fit)
{
    bf_report *report = &fit->model->report;
    if (isnan(report->train_mse))
        report->train_mse = bf_score_model(fit->job, fit->model, &fit->split.train).error;
    if (fit->split.held_out.total == 0 || report->validation_rows > 0)
        return bf_ok(fit->job->error);
    bf_predictions held_out =
        bf_predict_rows(fit->job, fit->pool, fit->model, &fit->split.held_out);
    return bf_report_held_out(fit, &held_out);
}
