/* A network's predictions and its derivatives by the inputs. */
#include "base/matrix.h"
#include "engine/engine.h"
#include "model/model.h"

static int64_t tile_rows(const bendfit_model *model)
{
    return bf_tile_rows(&model->network);
}

static int64_t scratch(const bendfit_model *model, int64_t rows)
{
    return bf_tile_doubles(&model->network, rows) + rows * bf_whole_lines(model->inputs);
}

static const double *prepare(const bendfit_model *model, bf_pool *pool)
{
    double *transposed = bf_doubles(pool, model->network.transposed_size);
    if (transposed)
        bf_network_transpose(&model->network, 0, model->theta, transposed);
    return transposed;
}

static bf_pass forward(const bf_query *query, bf_tile *tile)
{
    const bendfit_model *model = query->model;
    bf_tile_place(tile, &model->network, query->rows, query->scratch);
    bf_pass pass = {&model->network, query->kernels,           tile,       model->theta,
                    query->prepared, {query->x, query->pitch}, query->rows};
    bf_forward(&pass);
    return pass;
}

static void evaluate(const bf_query *query)
{
    const bf_network *network = &query->model->network;
    int64_t inputs = query->model->inputs, outputs = query->model->outputs;
    bf_tile tile;
    bf_pass pass = forward(query, &tile);
    for (int64_t k = 0; k < outputs; k++)
        for (int64_t i = 0; i < query->rows; i++)
            query->y[i * outputs + k] =
                tile.values[network->depth][i * network->layers[network->depth].pitch + k];
    for (int64_t k = 0; query->jacobian && k < outputs; k++) {
        double *slopes = query->scratch + bf_tile_doubles(network, query->rows);
        bf_differentiate(&pass, k);
        bf_pull_back(&pass, 0, slopes, bf_whole_lines(inputs));
        bendfit_matrix padded = {slopes, query->rows, inputs, bf_whole_lines(inputs), 1};
        bf_read_rows(&padded, (bf_range){0, query->rows}, query->jacobian + k * inputs,
                     outputs * inputs);
    }
}

/* The derivatives of each layer's sums by the inputs, as inputs x pitch. */
static void find_tangents(const bf_pass *pass, int64_t inputs, const double **tangents,
                          double *memory, double *work)
{
    const bf_network *network = pass->network;
    tangents[0] = pass->theta;
    for (int l = 1; l < network->depth; l++) {
        const bf_layer *layer = &network->layers[l], *below = layer - 1;
        bf_copy(work, tangents[l - 1], inputs * below->pitch);
        for (int64_t j = 0; j < inputs; j++)
            pass->kernels->activations[network->activation].times_slope(
                pass->tile->values[l - 1], work + j * below->pitch, below->span);
        bf_product(inputs, layer->span, layer->inputs, (bf_operand){work, below->pitch},
                   (bf_operand){pass->theta + layer->weights, layer->pitch}, memory, layer->pitch);
        tangents[l] = memory;
        memory += inputs * layer->pitch;
    }
}

/* A layer with tangents T adds T diag(delta act'' / act') T'. */
static void add_curvature(const bf_pass *pass, int l, const double *tangents, int64_t inputs,
                          double *work, double *hessian)
{
    const bf_layer *layer = &pass->network->layers[l];
    const bf_activation *activation = &pass->kernels->activations[pass->network->activation];
    for (int64_t u = 0; u < layer->units; u++) {
        double curvature = pass->tile->delta[l][u] * activation->bend(pass->tile->values[l][u]);
        for (int64_t j = 0; j < inputs; j++)
            work[j * layer->pitch + u] = curvature * tangents[j * layer->pitch + u];
    }
    for (int64_t i = 0; i < inputs; i++)
        for (int64_t j = 0; j < inputs; j++)
            hessian[i * inputs + j] += bf_dot(work + bf_min(i, j) * layer->pitch,
                                              tangents + bf_max(i, j) * layer->pitch, layer->units);
}

static bool hessian(bf_error *error, const bf_query *query, double *out)
{
    const bf_network *network = &query->model->network;
    const bf_activation *activation = &query->kernels->activations[network->activation];
    if (!activation->bend)
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT,
                       "a %s network has kinks, and so no second derivative", activation->name);
    int64_t inputs = query->model->inputs;
    bf_pool pool = {.error = error};
    double *memory = bf_doubles(&pool, inputs * network->values);
    double *work = bf_doubles(&pool, inputs * network->values);
    if (bf_ok(error)) {
        const double *tangents[BENDFIT_MAX_LAYERS] = {NULL};
        bf_tile tile;
        bf_pass pass = forward(query, &tile);
        find_tangents(&pass, inputs, tangents, memory, work);
        for (int64_t k = 0; k < query->model->outputs; k++) {
            bf_differentiate(&pass, k);
            for (int l = 0; l < network->depth; l++)
                add_curvature(&pass, l, tangents[l], inputs, work, out + k * inputs * inputs);
        }
    }
    bf_pool_free(&pool);
    return bf_ok(error);
}

const bf_family bf_network_family = {"network", tile_rows, scratch, prepare, evaluate, hessian};
