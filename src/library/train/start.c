/* Starting weights. The output layer begins at 0 unless it is solved for.
 *     small   for gradient descent: W is normal with deviation 1 / (act'(0) sqrt(units inputs)),
 *             and sigmoids get b = -ln units, so that one rate is stable at every width
 *     rows    each unit bends at a random row, in a random direction
 *     solved  the same, with the output layer by least squares
 *     even    the bends are spread evenly over the rows' range, with the output layer by least
 *             squares; on smooth, noise-free data this alone reaches rounding error
 * After bends, whose heights begin at 0, the last three all draw the first layer at random.
 * Steepness is the length of a unit's weights when every input has deviation 1. */
#include "train/driver.h"

#include "base/matrix.h"
#include "engine/pass.h"
#include "linalg/least_squares.h"
#include "model/network_family.h"
#include "train/resume.h"

enum { LEAST_ANCHORS = 256 };

/* A stop leaves a solution in the leading terms. Where one is likely, because the units are more
 * than this, those must not all bend at one end of the range. */
enum { FEW_UNITS = 1200 };

/* A random sample of the rows' inputs. */
typedef struct anchors {
    int64_t count, inputs;
    double *values, *precision; /* precision: 1 / deviation, or 0 */
} anchors;

static void draw_anchors(const bf_job *job, const bf_rows *rows, bf_random *random, anchors *a)
{
    int64_t total = 0, before = bf_items_before(job, rows->count, &total);
    for (int64_t k = 0; k < a->count; k++) {
        int64_t i = (int64_t)(bf_random_uniform(random) * (double)total) - before;
        if (i >= 0 && i < rows->count)
            bf_copy(a->values + k * a->inputs, bf_row(rows, i), a->inputs);
    }
    bf_sum(job, a->values, a->count * a->inputs);
}

/* A column that is nearly always the same may seem constant here; its weights then start at 0. */
static void find_precisions(const anchors *a)
{
    for (int64_t j = 0; j < a->inputs; j++) {
        double sum = 0, squares = 0, n = (double)a->count;
        for (int64_t k = 0; k < a->count; k++) {
            double value = a->values[k * a->inputs + j] - a->values[j];
            sum += value;
            squares += value * value;
        }
        double deviation = sqrt(fmax(0, squares / n - sum / n * (sum / n)));
        a->precision[j] = deviation > 0 ? 1 / deviation : 0;
    }
}

static void draw_direction(const anchors *a, double steepness, bf_random *random, double *w)
{
    double squares = 0;
    for (int64_t j = 0; j < a->inputs; j++) {
        w[j] = a->precision[j] > 0 ? bf_random_normal(random) : 0;
        squares += w[j] * w[j];
    }
    for (int64_t j = 0; squares > 0 && j < a->inputs; j++)
        w[j] *= steepness * a->precision[j] / sqrt(squares);
}

/* The point at this fraction of the rows' extent along w, which is widened to cover the ends. */
static double along(const anchors *a, const double *w, double fraction)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t k = 0; k < LEAST_ANCHORS; k++) {
        double t = bf_dot(w, a->values + k * a->inputs, a->inputs);
        low = fmin(low, t);
        high = fmax(high, t);
    }
    return low + (high - low) * (1.3 * fraction - 0.15);
}

static void place_bends(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                        const bf_rows *rows, bf_random *random)
{
    const bf_layer *layer = &bf_network_of(&model->core)->layers[0];
    bf_local_pool pool = {.error = job->error};
    anchors a = {.count = bf_max(layer->units, LEAST_ANCHORS), .inputs = layer->inputs};
    a.values = bf_doubles(&pool, a.count * a.inputs);
    a.precision = bf_doubles(&pool, a.inputs);
    double *w = bf_doubles(&pool, a.inputs);
    if (!w)
        return;
    draw_anchors(job, rows, random, &a);
    find_precisions(&a);
    for (int64_t unit = 0; unit < layer->units; unit++) {
        draw_direction(&a, recipe->steepness, random, w);
        double fraction = ((double)unit + 0.5) / (double)layer->units;
        /* Just beside its row, so that a kinked unit is alive there. */
        double beside = 0.1 * bf_random_uniform(random);
        model->core.theta[layer->biases + unit] =
            recipe->start == BF_START_EVEN
                ? -along(&a, w, w[0] < 0 ? 1 - fraction : fraction)
                : beside - bf_dot(w, a.values + unit * a.inputs, a.inputs);
        for (int64_t j = 0; j < a.inputs; j++)
            model->core.theta[bf_weight_at(layer, j, unit)] = w[j];
    }
}

static void draw_layer(bendfit_model *model, int l, double deviation, double bias,
                       bf_random *random)
{
    const bf_layer *layer = &bf_network_of(&model->core)->layers[l];
    for (int64_t unit = 0; unit < layer->units; unit++) {
        for (int64_t j = 0; j < layer->inputs; j++)
            model->core.theta[bf_weight_at(layer, j, unit)] = deviation * bf_random_normal(random);
        model->core.theta[layer->biases + unit] = bias;
    }
}

static void draw_small(bendfit_model *model, const bf_activation *activation, double steepness,
                       bf_random *random)
{
    const bf_layer *layer = &bf_network_of(&model->core)->layers[0];
    double units = bf_network_of(&model->core)->depth == 1 ? (double)layer->units : 1;
    if (steepness == 0)
        steepness = 1 / (activation->slope_at_zero * sqrt(units));
    /* A kinked unit moved that far would be dead. */
    double bias = activation->value_at_zero > 0 && activation->curvature ? -log(units) : 0;
    draw_layer(model, 0, steepness / sqrt((double)layer->inputs), bias, random);
}

typedef struct features {
    const bendfit_model *model;
    const bf_kernels *kernels;
    const bf_rows *rows;
    int64_t stride; /* from the unit of one term to that of the next, round and round */
} features;

/* 1, the last hidden layer's values, the targets. */
static void fill_features(const void *source, int64_t i, double *out, double *scratch)
{
    const features *f = source;
    const bf_network *network = bf_network_of(&f->model->core);
    const bf_samples *samples = f->rows->samples;
    const double *row = bf_row(f->rows, i);
    bf_tile tile;
    bf_tile_place(&tile, network, 1, scratch);
    bf_forward(
        &(bf_pass){network, f->kernels, &tile, f->model->core.theta, NULL, {row, 0}, .rows = 1});
    int64_t units = network->layers[network->depth].inputs;
    out[0] = 1;
    for (int64_t t = 0, unit = 0; t < units; t++) {
        out[1 + t] = tile.values[network->depth - 1][unit];
        unit += unit + f->stride < units ? f->stride : f->stride - units;
    }
    bf_weigh_row(samples, row, out, 1 + units);
}

double bf_starting_fraction(const bf_recipe *recipe, const bf_rows *rows)
{
    if (recipe->start < BF_START_SOLVED)
        return 0;
    bf_recipe start = *recipe;
    start.epochs = 0;
    return bf_recipe_work(&start, rows->samples, rows->total) /
           bf_recipe_work(recipe, rows->samples, rows->total);
}

static void solve_output(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                         const bf_rows *rows)
{
    const bf_layer *layer =
        &bf_network_of(&model->core)->layers[bf_network_of(&model->core)->depth];
    /* Training goes on from "solved", and wants modest weights; "even" wants every digit. */
    double l2 = fmax(recipe->settings.l2, recipe->start == BF_START_SOLVED ? 1e-4 : 0);
    int64_t stride = layer->inputs > FEW_UNITS ? bf_spreading_stride(layer->inputs) : 1;
    bf_least_squares problem = {.rows = rows->count,
                                .terms = layer->inputs + 1,
                                .targets = layer->units,
                                .fill = fill_features,
                                .source = &(features){model, job->kernels, rows, stride},
                                .scratch = bf_tile_reals(bf_network_of(&model->core), 1),
                                .ridge = l2 * (double)layer->units * rows->weight,
                                .free_terms = 1,
                                .cutoff = 1e-15};
    bf_local_pool pool = {.error = job->error};
    bf_job starting = bf_job_between(job, 0, bf_starting_fraction(recipe, rows));
    if (bf_solve_least_squares(&starting, &pool, &problem))
        for (int64_t t = 0; t < problem.terms; t++)
            bf_copy(
                model->core.theta +
                    bf_weight_at(layer, t ? (t - 1) * stride % layer->inputs : layer->inputs, 0),
                problem.solution + t * layer->units, layer->units);
}

bool bf_begin_network(const bf_job *job, bendfit_model *model, const bf_recipe *recipe,
                      const bendfit_model *start, const bf_rows *rows)
{
    if (start)
        return bf_inherit_network(model, start);
    if (!bf_core_as_network(&model->pool, &model->core, recipe->bends, &recipe->hidden,
                            recipe->activation))
        return false;
    const bf_network *network = bf_network_of(&model->core);
    const bf_activation *activation = &job->kernels->activations[network->activation];
    bf_random random = bf_random_stream(recipe->seed, BF_FOR_START, recipe->member, 0);
    if (recipe->start == BF_START_SMALL)
        draw_small(model, activation, recipe->steepness, &random);
    else if (recipe->bends)
        draw_layer(model, 0, recipe->steepness / sqrt((double)network->layers->inputs), 0, &random);
    else
        place_bends(job, model, recipe, rows, &random);
    for (int l = 1; l < network->depth; l++)
        draw_layer(model, l,
                   1 / sqrt(activation->slope_at_zero * (double)network->layers[l].inputs), 0,
                   &random);
    if (recipe->start >= BF_START_SOLVED && bf_ok(job->error))
        solve_output(job, model, recipe, rows);
    return bf_ok(job->error);
}
