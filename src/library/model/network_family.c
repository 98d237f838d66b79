#include "model/network_family.h"

#include "base/matrix.h"
#include "engine/pass.h"
#include "linalg/blas.h"

/* With many outputs for each input, a Jacobian costs less forward than backward. */
static bool goes_forward(const bf_core *core)
{
    return core->outputs >= 2 * core->inputs + 4;
}

bool bf_core_as_network(bf_pool *pool, bf_core *core, const bf_widths *hidden, int activation)
{
    bf_network *network = core->data = bf_allocate(pool, 1, sizeof *network);
    if (!network ||
        !bf_network_shape(pool->error, network, core->inputs, hidden, core->outputs, activation))
        return false;
    core->family = &bf_network_family;
    core->size = network->size;
    core->parameters = network->parameters;
    core->tile_rows = bf_tile_rows(network);
    core->needs_guard |= goes_forward(core);
    for (int l = 0; l <= network->depth - network->single_output; l++)
        core->needs_guard |=
            !bf_blas_unguarded(network->layers[l].span, network->layers[l].inputs + 1);
    return (core->theta = bf_doubles(pool, core->size)) != NULL;
}

const bf_network *bf_network_of(const bf_core *core)
{
    return core->family == &bf_network_family ? core->data : NULL;
}

static void add_units(bf_core *sum, int64_t first, const bf_core *member, double share)
{
    const bf_network *whole = sum->data, *part = member->data;
    const bf_layer *to = whole->layers, *from = part->layers;
    for (int64_t j = 0; j <= sum->inputs; j++)
        bf_copy(sum->theta + bf_weight_at(to, j, first), member->theta + bf_weight_at(from, j, 0),
                from->units);
    for (int64_t k = 0; k < sum->outputs; k++) {
        for (int64_t unit = 0; unit < from->units; unit++)
            sum->theta[bf_weight_at(to + 1, first + unit, k)] =
                share * member->theta[bf_weight_at(from + 1, unit, k)];
        sum->theta[to[1].biases + k] += share * member->theta[from[1].biases + k];
    }
}

bool bf_merge_networks(bf_pool *pool, const bf_core *members, const double *shares, int64_t count,
                       bf_core *sum)
{
    bf_widths hidden = {.depth = 1};
    for (int64_t i = 0; i < count; i++) {
        const bf_network *network = bf_network_of(&members[i]);
        if (!network || network->depth > 1 ||
            network->activation != bf_network_of(members)->activation)
            return false;
        hidden.units[0] += network->layers[0].units;
    }
    if (!bf_core_as_network(pool, sum, &hidden, bf_network_of(members)->activation))
        return false;
    for (int64_t i = 0, first = 0; i < count; first += bf_network_of(&members[i++])->layers->units)
        add_units(sum, first, &members[i], shares[i]);
    return true;
}

static int64_t scratch(const bf_core *core, int64_t rows)
{
    const bf_network *network = core->data;
    return bf_tile_reals(network, rows) + (goes_forward(core) ? 2 * core->inputs * network->values
                                                              : rows * bf_padded(core->inputs));
}

static const void *prepare(const bf_core *core, bf_pool *pool)
{
    const bf_network *network = core->data;
    double *transposed = bf_doubles(pool, network->transposed_size);
    if (transposed)
        bf_network_transpose(network, 0, core->theta, transposed);
    return transposed;
}

static bf_pass forward(const bf_query *query, bf_tile *tile)
{
    const bf_core *core = query->core;
    bf_tile_place(tile, core->data, query->rows, query->scratch);
    bf_pass pass = {core->data,      query->kernels,           tile,       core->theta,
                    query->prepared, {query->x, query->pitch}, query->rows};
    bf_forward(&pass);
    return pass;
}

/* For one row, the derivatives of each layer's sums by the inputs, as inputs x pitch, up to the
 * layer `last`. `memory` has room for twice as many as all layers have. */
static void find_tangents(const bf_pass *pass, int64_t row, int last, const double **tangents,
                          double *memory)
{
    const bf_network *network = pass->network;
    int64_t inputs = network->layers->inputs;
    double *work = memory + inputs * network->values;
    tangents[0] = pass->theta;
    for (int l = 1; l <= last; l++) {
        const bf_layer *layer = &network->layers[l], *below = layer - 1;
        bf_copy(work, tangents[l - 1], inputs * below->pitch);
        for (int64_t j = 0; j < inputs; j++)
            pass->kernels->activations[network->activation].times_slope(
                pass->tile->values[l - 1] + row * below->pitch, work + j * below->pitch,
                below->span);
        bf_product(inputs, layer->span, layer->inputs, (bf_operand){work, below->pitch},
                   (bf_operand){pass->theta + layer->weights, layer->pitch}, memory, layer->pitch);
        tangents[l] = memory;
        memory += inputs * layer->pitch;
    }
}

static void find_jacobian_forward(const bf_query *query, const bf_pass *pass, double *memory)
{
    const bf_network *network = pass->network;
    int64_t inputs = query->core->inputs, outputs = query->core->outputs;
    for (int64_t i = 0; i < query->rows; i++) {
        const double *tangents[BENDFIT_MAX_LAYERS + 1] = {NULL};
        find_tangents(pass, i, network->depth, tangents, memory);
        bendfit_matrix flipped = {tangents[network->depth], outputs, inputs, 1,
                                  network->layers[network->depth].pitch};
        bf_read_rows(&flipped, (bf_range){0, outputs}, query->jacobian + i * outputs * inputs,
                     inputs);
    }
}

static void evaluate(const bf_query *query)
{
    const bf_network *network = query->core->data;
    int64_t inputs = query->core->inputs, outputs = query->core->outputs;
    bf_tile tile;
    bf_pass pass = forward(query, &tile);
    for (int64_t k = 0; k < outputs; k++)
        for (int64_t i = 0; i < query->rows; i++)
            query->y[i * outputs + k] =
                tile.values[network->depth][i * network->layers[network->depth].pitch + k];
    if (!query->jacobian)
        return;
    double *slopes = query->scratch + bf_tile_reals(network, query->rows);
    if (goes_forward(query->core)) {
        find_jacobian_forward(query, &pass, slopes);
        return;
    }
    for (int64_t k = 0; k < outputs; k++) {
        bf_differentiate(&pass, k);
        bf_pull_back(&pass, 0, tile.delta[0], slopes, bf_padded(inputs));
        bendfit_matrix padded = {slopes, query->rows, inputs, bf_padded(inputs), 1};
        bf_read_rows(&padded, (bf_range){0, query->rows}, query->jacobian + k * inputs,
                     outputs * inputs);
    }
}

/* A layer with tangents T adds T diag(delta act'' / act') T'. */
static void add_curvature(const bf_pass *pass, int l, const double *tangents, int64_t inputs,
                          double *work, double *hessian)
{
    const bf_layer *layer = &pass->network->layers[l];
    const bf_activation *activation = &pass->kernels->activations[pass->network->activation];
    for (int64_t u = 0; u < layer->units; u++) {
        double curvature =
            pass->tile->delta[l][u] * activation->curvature(pass->tile->values[l][u]);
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
    const bf_network *network = query->core->data;
    const bf_activation *activation = &query->kernels->activations[network->activation];
    if (!activation->curvature)
        return bf_fail(error, BENDFIT_ERROR_ARGUMENT,
                       "a %s network has kinks, and so no second derivative", activation->name);
    int64_t inputs = query->core->inputs;
    bf_local_pool pool = {.error = error};
    double *memory = bf_doubles(&pool, 2 * inputs * network->values);
    if (!memory)
        return false;
    double *work = memory + inputs * network->values;
    const double *tangents[BENDFIT_MAX_LAYERS] = {NULL};
    bf_tile tile;
    bf_pass pass = forward(query, &tile);
    find_tangents(&pass, 0, network->depth - 1, tangents, memory);
    for (int64_t k = 0; k < query->core->outputs; k++) {
        bf_differentiate(&pass, k);
        for (int l = 0; l < network->depth; l++)
            add_curvature(&pass, l, tangents[l], inputs, work, out + k * inputs * inputs);
    }
    return true;
}

static void get(const bf_core *core, double *flat)
{
    const bf_network *network = core->data;
    for (const bf_layer *layer = network->layers; layer <= network->layers + network->depth;
         layer++)
        for (int64_t i = 0; i <= layer->inputs; i++, flat += layer->units)
            bf_copy(flat, core->theta + bf_weight_at(layer, i, 0), layer->units);
}

/* Padding is left alone. */
static void set(bf_core *core, const double *flat)
{
    const bf_network *network = core->data;
    for (const bf_layer *layer = network->layers; layer <= network->layers + network->depth;
         layer++)
        for (int64_t i = 0; i <= layer->inputs; i++, flat += layer->units)
            bf_copy(core->theta + bf_weight_at(layer, i, 0), flat, layer->units);
}

static bool shape_like(bf_pool *pool, const bf_core *other, bf_core *core)
{
    bf_widths hidden = bf_network_widths(other->data);
    return bf_core_as_network(pool, core, &hidden, ((const bf_network *)other->data)->activation);
}

static void describe(const bf_core *core, bendfit_shape *shape)
{
    const bf_network *network = core->data;
    shape->activation = bf_activation_name(network->activation);
    for (; shape->layers < network->depth; shape->layers++)
        shape->hidden[shape->layers] = network->layers[shape->layers].units;
}

static json_t *encode(const bf_core *core)
{
    const bf_network *network = core->data;
    json_t *widths = json_array();
    for (int l = 0; l < network->depth; l++)
        widths = bf_json_append(widths, json_integer(network->layers[l].units));
    return json_pack("{ss so}", "activation", bf_activation_name(network->activation), "hidden",
                     widths);
}

static bool decode(bf_pool *pool, const bf_family *const *families, json_t *shape, bf_core *core)
{
    (void)families;
    const char *activation = NULL;
    json_t *widths = NULL;
    if (!bf_json_unpack(pool->error, shape, "shape", "{ss so}", "activation", &activation, "hidden",
                        &widths))
        return false;
    if (bf_find_activation(activation) < 0)
        return bf_damaged(pool->error, "activation", "is not one that this release knows");
    bf_widths hidden = {.depth = (int)bf_min((int64_t)json_array_size(widths), INT16_MAX)};
    bool valid = hidden.depth >= 1 && hidden.depth <= BENDFIT_MAX_LAYERS;
    for (int l = 0; valid && l < hidden.depth; l++) {
        hidden.units[l] = json_integer_value(json_array_get(widths, (size_t)l));
        valid = hidden.units[l] >= 1;
    }
    return valid ? bf_core_as_network(pool, core, &hidden, bf_find_activation(activation))
                 : bf_damaged(pool->error, "hidden", "is not a list of 1 to 16 widths");
}

const bf_family bf_network_family = {"network", scratch,    prepare,  evaluate, hessian, get,
                                     set,       shape_like, describe, encode,   decode};
