/* Findings about a fit, each only with evidence. They rest on a sample of the rows. */
#include "base/matrix.h"
#include "engine/engine.h"
#include "model/predict.h"
#include "study/study.h"
#include "train/fit.h"

enum { SAMPLE_ROWS = 2000, NEIGHBOUR_WORK = 20000000, LEAST_NEIGHBOURS = 30 };

/* Errors below this part of the targets' variance need no remedy. */
static const double SMALL_ERROR = 0.01;

typedef struct patient {
    const bf_job *job;
    bf_pool *pool;
    bendfit_model *model;
    bf_rows rows;
    double *predictions;
    double error, variance; /* scaled */
} patient;

static double reported(const bendfit_model *model, const char *name)
{
    const bendfit_fact *fact = bf_find_fact(model, BENDFIT_REPORT, name);
    return fact ? fact->number : NAN;
}

/* The least and greatest value of every unit, in the layout of a one-row tile. */
static void find_unit_ranges(const patient *p, double *memory, double *low, double *high)
{
    const bf_network *network = &p->model->network;
    bf_tile tile;
    bf_tile_place(&tile, network, 1, memory);
    for (int64_t i = 0; i < p->rows.count; i++) {
        bf_forward(&(bf_pass){
            network, p->job->kernels, &tile, p->model->theta, NULL, {bf_row(&p->rows, i), 0}, 1});
        for (int64_t u = 0; u < network->values; u++) {
            low[u] = i == 0 || memory[u] < low[u] ? memory[u] : low[u];
            high[u] = i == 0 || memory[u] > high[u] ? memory[u] : high[u];
        }
    }
}

static void check_units(const patient *p)
{
    const bf_network *network = &p->model->network;
    const bf_activation *activation = &p->job->kernels->activations[network->activation];
    double *memory = bf_doubles(p->pool, bf_tile_doubles(network, 1));
    double *low = bf_doubles(p->pool, network->values),
           *high = bf_doubles(p->pool, network->values);
    if (!high)
        return;
    find_unit_ranges(p, memory, low, high);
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
    bf_note_number(p->model, BENDFIT_REPORT, activation->bounded ? "saturated_units" : "dead_units",
                   (double)idle);
    if (3 * idle >= units && p->error > 1e-6 * p->variance &&
        !bf_find_fact(p->model, BENDFIT_REPORT, "choice"))
        bf_note_text(
            p->model, BENDFIT_FINDINGS, state,
            "%lld of %lld units are %s: they give the same value on every row, and no longer "
            "learn. Try a lower learning rate, scaled data or another activation.",
            idle, units, state);
}

/* Fits a linear model to the network's own predictions, which replace the samples' targets. */
static void check_linearity(const patient *p)
{
    int64_t inputs = p->model->inputs, outputs = p->model->outputs;
    if (p->rows.count < 3 * (inputs + 1))
        return;
    for (int64_t i = 0; i < p->rows.count; i++)
        bf_copy(bf_row(&p->rows, i) + inputs + 1, p->predictions + i * outputs, outputs);
    bendfit_model *linear = bf_model_new(p->job->error, inputs, outputs, NULL, NULL);
    if (linear && bf_model_as_linear(linear, (bf_basis_choice){BF_POLY, 1, true}) &&
        bf_solve_linear(p->job, linear, &p->rows, 0)) {
        double bend = bf_error_on(p->job, linear, &p->rows),
               variance = bf_target_variance(&p->rows);
        if (bend < 1e-3 * variance && bend < 0.01 * p->error + 1e-20 * variance)
            bf_note_text(
                p->model, BENDFIT_FINDINGS, "linear",
                "The network has become linear: a linear model gives %.2f%% of the variance of its "
                "predictions. Use a linear model or, if the data bends, another activation, less "
                "l2 or more training.",
                100 * (1 - bend / variance));
    }
    bf_model_free(linear);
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

static bool check_improving(const patient *p)
{
    const bendfit_fact *stop = bf_find_fact(p->model, BENDFIT_REPORT, "stop");
    double fall = recent_fall(&p->model->history, 1);
    bool improving = fall > 0.1 && !(recent_fall(&p->model->history, 2) < 0.05) &&
                     p->error > 1e-4 * p->variance && stop && stop->text &&
                     strcmp(stop->text, "converged") != 0 && strcmp(stop->text, "patience") != 0;
    if (improving)
        bf_note_text(
            p->model, BENDFIT_FINDINGS, "improving",
            "The loss was still falling when training stopped, by %.0f%% over the last quarter. "
            "Train longer.",
            100 * fall);
    return improving;
}

static int64_t nearest_other(const bf_rows *rows, int64_t i)
{
    int64_t nearest = -1;
    double least = INFINITY;
    for (int64_t other = 0; other < rows->count; other++) {
        const double *a = bf_row(rows, i), *b = bf_row(rows, other);
        double distance = 0;
        for (int64_t j = 0; j < rows->samples->inputs; j++)
            distance += (a[j] - b[j]) * (a[j] - b[j]);
        if (distance > 0 && distance < least) {
            least = distance;
            nearest = other;
        }
    }
    return nearest;
}

/* Noise is unrelated between neighbouring rows, and a shape that the model missed is not. */
static void check_structure(const patient *p)
{
    const bf_samples *samples = p->rows.samples;
    int64_t count = bf_min(p->rows.count, NEIGHBOUR_WORK / (p->rows.count * (samples->inputs + 8)));
    double products = 0, squares = 0;
    for (int64_t n = 0; n < count; n++) {
        int64_t i = n * p->rows.count / count, other = nearest_other(&p->rows, i);
        for (int64_t k = 0; other >= 0 && k < samples->outputs; k++) {
            double a = p->predictions[i * samples->outputs + k] -
                       bf_targets(samples, bf_row(&p->rows, i))[k];
            double b = p->predictions[other * samples->outputs + k] -
                       bf_targets(samples, bf_row(&p->rows, other))[k];
            products += a * b;
            squares += (a * a + b * b) / 2;
        }
    }
    if (count >= LEAST_NEIGHBOURS && products > fmax(0.4, 3.5 / sqrt((double)count)) * squares)
        bf_note_text(p->model, BENDFIT_FINDINGS, "underfit",
                     "The error is flat and high, and it is not noise: neighbouring rows share "
                     "%.0f%% of it. %s",
                     100 * products / squares,
                     p->model->family == &bf_network_family ? "Add units."
                                                            : "Try a network, or a richer model.");
}

static void check_gap(const patient *p)
{
    double ratio = reported(p->model, "validation_mse") / reported(p->model, "train_mse");
    if (ratio > 4 && reported(p->model, "validation_rows") >= 5 &&
        ratio * p->error > SMALL_ERROR * p->variance)
        bf_note_text(
            p->model, BENDFIT_FINDINGS, "overfit",
            "The held-out error is %.3g times the training error: the model has learnt noise. Use "
            "fewer parameters, some l2, or more rows.",
            sqrt(ratio));
}

static void check_decades(const patient *p)
{
    for (int64_t k = 0; k < p->model->outputs; k++) {
        const bendfit_column *column = &p->model->columns[p->model->inputs + k];
        int64_t negative = 0;
        for (int64_t i = 0; i < p->rows.count; i++)
            negative += bf_unscaled(column, p->predictions[i * p->model->outputs + k]) <= 0;
        if (column->low > 0 && column->high > 1e4 * column->low && 20 * negative > p->rows.count)
            bf_note_text(
                p->model, BENDFIT_FINDINGS, "decades",
                "\"%s\" is positive and spans %.0f decades, yet %.0f%% of its predictions are not "
                "positive. Fit its logarithm, with the option log.",
                column->name, log10(column->high / column->low),
                100 * (double)negative / (double)p->rows.count);
    }
}

static void examine(patient *p)
{
    p->error = bf_mean_square_error(p->job, NULL, &p->rows, p->predictions);
    p->variance = bf_target_variance(&p->rows);
    bool network = p->model->family == &bf_network_family;
    if (network)
        check_units(p);
    check_decades(p);
    /* The automatic choice has already weighed length, width and overfitting on held-out rows. */
    if (bf_find_fact(p->model, BENDFIT_REPORT, "choice"))
        return;
    if (!check_improving(p) && p->error > SMALL_ERROR * p->variance)
        check_structure(p);
    check_gap(p);
    if (network)
        check_linearity(p);
}

bool bf_diagnose(const bf_job *job, bendfit_model *model, const bendfit_data *data)
{
    bf_pool pool = {.error = job->error};
    bendfit_data sample = bf_thinned(*data, SAMPLE_ROWS);
    bf_samples samples;
    patient p = {.job = job, .pool = &pool, .model = model};
    model->facts[BENDFIT_FINDINGS].count = 0;
    if (bf_samples_read(job, &pool, &sample, model->columns, &samples) &&
        bf_scale_samples(job, model->columns, &samples)) {
        p.rows = bf_rows_of(job, &samples, NULL, samples.rows);
        p.predictions = bf_doubles(&pool, samples.rows * model->outputs);
        if (bf_predict_samples(job, model, &p.rows, p.predictions))
            examine(&p);
    }
    bf_pool_free(&pool);
    return bf_ok(job->error);
}
