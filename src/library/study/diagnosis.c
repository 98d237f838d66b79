/* Findings about a fit, each only with evidence. They rest on a sample of the rows. */
#include "base/matrix.h"
#include "engine/pass.h"
#include "model/classes.h"
#include "model/complete.h"
#include "model/network_family.h"
#include "model/scaling.h"
#include "study/study.h"
#include "train/fit.h"
#include "train/neighbours.h"

enum { SAMPLE_ROWS = 2000, NEIGHBOUR_WORK = 20000000, LEAST_NEIGHBOURS = 30 };

/* Errors below this part of the targets' variance need no remedy. */
static const double SMALL_ERROR = 0.01;

typedef struct examination {
    const bf_job *job;
    bf_pool *pool;
    bendfit_model *model;
    bf_rows rows;
    double *predictions;
    double error, variance; /* scaled */
} examination;

#define FINDING(e, name, ...)                                                  \
    bf_add_fact(&(e)->model->pool, &(e)->model->facts[BENDFIT_FINDINGS], name, \
                bf_print(&(e)->model->pool, __VA_ARGS__), NAN)

/* The least and greatest value of every unit, in the layout of a one-row tile. */
static void find_unit_ranges(const examination *e, double *memory, double *low, double *high)
{
    const bf_network *network = bf_network_of(&e->model->core);
    bf_tile tile;
    bf_tile_place(&tile, network, 1, memory);
    bf_pass pass = {network, e->job->kernels, &tile, e->model->core.theta, .rows = 1};
    for (int64_t i = 0; i < e->rows.count; i++) {
        pass.x.data = bf_row(&e->rows, i);
        bf_forward(&pass);
        for (int64_t u = 0; u < network->values; u++) {
            low[u] = i == 0 || memory[u] < low[u] ? memory[u] : low[u];
            high[u] = i == 0 || memory[u] > high[u] ? memory[u] : high[u];
        }
    }
}

static void check_units(const examination *e)
{
    const bf_network *network = bf_network_of(&e->model->core);
    const bf_activation *activation = &e->job->kernels->activations[network->activation];
    double *memory = bf_doubles(e->pool, bf_tile_reals(network, 1));
    double *low = bf_doubles(e->pool, network->values),
           *high = bf_doubles(e->pool, network->values);
    if (!high)
        return;
    find_unit_ranges(e, memory, low, high);
    long long idle = 0, units = 0;
    for (int l = 0; l < network->depth; l++) {
        for (int64_t u = 0; u < network->layers[l].units; u++) {
            bool at_an_end =
                fabs(high[u] - activation->value_at_zero) > 0.95 * (1 - activation->value_at_zero);
            idle += activation->bounded ? at_an_end && high[u] - low[u] < 0.01
                                        : fmax(high[u], -low[u]) < 1e-6;
        }
        units += network->layers[l].units;
        low += network->layers[l].pitch;
        high += network->layers[l].pitch;
    }
    const char *state = activation->bounded ? "saturated" : "dead";
    bf_report *report = &e->model->report;
    *(activation->bounded ? &report->saturated_units : &report->dead_units) = (double)idle;
    if (3 * idle >= units && e->error > 1e-6 * e->variance && !(report->automatic > 0))
        FINDING(e, state,
                "%lld of %lld units are %s: they give the same value on every row, and no longer "
                "learn. Try a lower learning rate, scaled data or another activation.",
                idle, units, state);
}

/* Fits a linear model to the network's own predictions, which replace the samples' targets. */
static void check_linearity(const examination *e)
{
    int64_t inputs = e->model->inputs, outputs = e->model->outputs;
    if (e->rows.count < 3 * (inputs + 1))
        return;
    for (int64_t i = 0; i < e->rows.count; i++)
        bf_copy(bf_targets(e->rows.samples, bf_row(&e->rows, i)), e->predictions + i * outputs,
                outputs);
    bendfit_model *linear = bf_model_like(e->job->error, e->model);
    if (linear && bf_solve_linear(e->job, linear, &e->rows, 0)) {
        double unexplained = bf_score_model(e->job, linear, &e->rows).loss,
               variance = bf_target_variance(&e->rows);
        if (unexplained < 1e-3 * variance && unexplained < 0.01 * e->error + 1e-20 * variance)
            FINDING(
                e, "linear",
                "The network has become linear: a linear model gives %.2f%% of the variance of its "
                "predictions. Use a linear model or, if the data bends, another activation, less "
                "l2 or more training.",
                100 * (1 - unexplained / variance));
    }
    bendfit_model_free(linear);
}

static double mean_loss(const bf_history *history, int64_t first, int64_t end, int column)
{
    double sum = 0;
    for (int64_t i = first; i < end; i++)
        sum += history->values[3 * i + column];
    return sum / (double)(end - first);
}

/* How much the loss fell from the third quarter of the history to the last; NaN if unknown. */
static double recent_fall(const bf_history *history, int column)
{
    int64_t n = history->rows;
    return n < 4 ? NAN
                 : 1 - mean_loss(history, 3 * n / 4, n, column) /
                           mean_loss(history, n / 2, 3 * n / 4, column);
}

static bool check_improving(const examination *e)
{
    bf_stop stop = e->model->report.stop;
    double fall = recent_fall(&e->model->history, 1);
    bool improving = fall > 0.1 && !(recent_fall(&e->model->history, 2) < 0.05) &&
                     e->error > 1e-4 * e->variance && stop != BF_RUNNING &&
                     stop != BF_STOP_CONVERGED && stop != BF_STOP_PATIENCE;
    if (improving)
        FINDING(
            e, "improving",
            "The loss was still falling when training stopped, by %.0f%% over the last quarter. "
            "Train longer.",
            100 * fall);
    return improving;
}

/* Noise is unrelated between neighbouring rows, and a shape that the model missed is not. */
static void check_structure(const examination *e)
{
    const bf_samples *samples = e->rows.samples;
    int64_t count = bf_min(e->rows.count, NEIGHBOUR_WORK / (e->rows.count * (samples->inputs + 8)));
    double products = 0, squares = 0;
    for (int64_t n = 0; n < count; n++) {
        int64_t i = n * e->rows.count / count;
        bf_neighbours near = bf_find_neighbours(&e->rows, bf_row(&e->rows, i), 1);
        int64_t other = near.places[0];
        for (int64_t k = 0; near.count > 0 && k < samples->outputs; k++) {
            double a = e->predictions[i * samples->outputs + k] -
                       bf_targets(samples, bf_row(&e->rows, i))[k];
            double b = e->predictions[other * samples->outputs + k] -
                       bf_targets(samples, bf_row(&e->rows, other))[k];
            products += a * b;
            squares += (a * a + b * b) / 2;
        }
    }
    if (count >= LEAST_NEIGHBOURS && products > fmax(0.4, 3.5 / sqrt((double)count)) * squares)
        FINDING(e, "underfit",
                "The error is flat and high, and it is not noise: neighbouring rows share "
                "%.0f%% of it. %s",
                100 * products / squares,
                bf_network_of(&e->model->core) ? "Add units."
                                               : "Try a network, or a richer model.");
}

static void check_gap(const examination *e)
{
    double ratio = e->model->report.validation_mse / e->model->report.train_mse;
    if (ratio > 4 && e->model->report.validation_rows >= 5 &&
        ratio * e->error > SMALL_ERROR * e->variance)
        FINDING(
            e, "overfit",
            "The held-out error is %.3g times the training error: the model has learnt noise. Use "
            "fewer parameters, some l2, or more rows.",
            sqrt(ratio));
}

static void check_decades(const examination *e)
{
    for (int64_t k = 0; k < e->model->outputs; k++) {
        const bendfit_column *column = &e->model->link.targets[k];
        int64_t negative = 0;
        for (int64_t i = 0; i < e->rows.count; i++)
            negative += bf_unscaled(column, e->predictions[i * e->model->outputs + k]) <= 0;
        if (column->low > 0 && column->high > 1e4 * column->low && 20 * negative > e->rows.count)
            FINDING(
                e, "decades",
                "\"%s\" is positive and spans %.0f decades, yet %.0f%% of its predictions are not "
                "positive. Fit its logarithm, with the option log.",
                column->name, log10(column->high / column->low),
                100 * (double)negative / (double)e->rows.count);
    }
}

static void examine(examination *e)
{
    e->error =
        bf_score_predictions(e->job, &e->model->link, &(bf_predictions){e->rows, e->predictions})
            .loss;
    e->variance = bf_target_variance(&e->rows);
    bool network = bf_network_of(&e->model->core);
    if (network)
        check_units(e);
    bool classes = e->model->link.classified;
    if (!classes)
        check_decades(e);
    /* The automatic choice has already weighed length, width and overfitting on held-out rows. */
    if (e->model->report.automatic > 0)
        return;
    bool improving = check_improving(e);
    if (classes) /* the rest look at differences between predictions and targets */
        return;
    if (!improving && e->error > SMALL_ERROR * e->variance)
        check_structure(e);
    check_gap(e);
    if (network)
        check_linearity(e);
}

/* A sample of the rows, with weight 0 for those that the fit did not use. */
static bendfit_data sample_of(bf_pool *pool, const bendfit_model *model, const bendfit_data *data)
{
    bendfit_data sample = bf_thinned(*data, SAMPLE_ROWS);
    int64_t stride = bf_divide_up(data->x.rows, SAMPLE_ROWS);
    double *weights = bf_doubles(pool, sample.x.rows);
    for (int64_t i = 0; weights && i < sample.x.rows; i++)
        weights[i] = !data->weights || data->weights[i * stride] != 0;
    for (int64_t c = 0; weights && model->report.rows_set_aside > 0 && c < model->wild_cells.rows;
         c++) {
        int64_t row = (int64_t)bf_at(&model->wild_cells, c, 0);
        if (row % stride == 0 && row < data->x.rows)
            weights[row / stride] = 0;
    }
    sample.weights = weights;
    return sample;
}

void bf_diagnose(const bf_job *job, bendfit_model *model, const bendfit_data *data)
{
    bf_local_pool pool = {.error = job->error};
    bendfit_data sample = sample_of(&pool, model, data);
    sample = bf_completed(&pool, &model->columns, &sample, job->fill);
    bf_samples samples;
    examination e = {.job = job, .pool = &pool, .model = model};
    model->pool.error = job->error;
    model->facts[BENDFIT_FINDINGS].count = 0;
    const bendfit_data *spelt = bf_spell_out_classes(&pool, model, &sample);
    if (spelt && bf_samples_read(job, &pool, spelt, model->columns.each, &samples) &&
        bf_scale_samples(job, model->columns.each, &samples)) {
        e.rows = bf_rows_of(job, &samples, NULL, samples.rows);
        e.predictions = bf_predict_rows(job, &pool, model, &e.rows).values;
        if (bf_ok(job->error) && e.rows.count > 0)
            examine(&e);
    }
    bf_render_report(&model->report, &model->facts[BENDFIT_REPORT]);
}
