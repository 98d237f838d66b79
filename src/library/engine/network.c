#include "engine/network.h"

static void add_layer(bf_network *network, int index, int64_t inputs, int64_t units)
{
    bf_layer *layer = &network->layers[index];
    *layer = (bf_layer){.inputs = inputs, .units = units, .weights = network->size};
    network->parameters += (inputs + 1) * units;
    if (index == network->depth && network->single_output) {
        layer->span = layer->pitch = 1;
        layer->biases = layer->weights + bf_padded(inputs);
        network->size = layer->biases + BF_LANES;
    } else {
        /* Values that feed a matrix product are followed by a 1, for its biases. */
        bool feeds_product = index + network->single_output < network->depth;
        layer->span = bf_padded(units);
        layer->pitch = bf_padded(units + feeds_product);
        if (layer->pitch % (INT64_C(16) * BF_CACHE_LINE) ==
            0) /* rows would share a few cache sets */
            layer->pitch += BF_CACHE_LINE;
        layer->biases = layer->weights + inputs * layer->pitch;
        network->size = layer->biases + layer->pitch;
        layer->transposed = network->transposed_size;
        network->transposed_size += units * bf_padded(inputs);
    }
    network->values += layer->pitch;
}

static void add_bends(bf_network *network, const bf_bends *plan)
{
    int64_t span = bf_padded(plan->count);
    network->bends = (bf_bend_layer){*plan, span, bf_padded(network->layers->inputs) + BF_LANES,
                                     .heights = network->size};
    network->size += 2 * plan->knots * span;
    network->parameters += 2 * plan->knots * plan->count;
}

bool bf_network_shape(bf_error *error, bf_network *network, int64_t inputs, const bf_bends *bends,
                      const bf_widths *hidden, int64_t outputs, int activation)
{
    int64_t curves = bends ? 2 * bends->count : 0;
    double parameters = bends ? (double)(curves * bends->knots) : 0,
           width = (double)(inputs + curves);
    for (int l = 0; l <= hidden->depth; l++) {
        double units = (double)(l < hidden->depth ? hidden->units[l] : outputs);
        parameters += (width + 1) * units;
        width = units;
    }
    if (parameters > (double)BF_MAX_PARAMETERS)
        return bf_fail(error, BENDFIT_ERROR_MEMORY,
                       "the network would have %.0f parameters, and the limit is %lld", parameters,
                       (long long)BF_MAX_PARAMETERS);
    *network = (bf_network){inputs, .activation = activation, .depth = hidden->depth,
                            .single_output = outputs == 1};
    for (int l = 0; l <= hidden->depth; l++)
        add_layer(network, l, l ? hidden->units[l - 1] : inputs + curves,
                  l < hidden->depth ? hidden->units[l] : outputs);
    if (bends)
        add_bends(network, bends);
    return true;
}

bf_widths bf_network_widths(const bf_network *network)
{
    bf_widths hidden = {.depth = network->depth};
    for (int l = 0; l < network->depth; l++)
        hidden.units[l] = network->layers[l].units;
    return hidden;
}

void bf_transpose_with(const bf_kernels *kernels, const bf_network *network, int first,
                       const bf_real *theta, bf_real *transposed)
{
    for (int l = bf_network_bends(network) ? 0 : first;
         l <= network->depth - network->single_output; l++) {
        const bf_layer *layer = &network->layers[l];
        kernels->transpose(theta + layer->weights, layer->pitch, layer->inputs, layer->units,
                           transposed + layer->transposed, bf_padded(layer->inputs));
    }
}

void bf_network_transpose(const bf_network *network, int first, const bf_real *theta,
                          bf_real *transposed)
{
    bf_transpose_with(bf_best_kernels(), network, first, theta, transposed);
}

int64_t bf_network_cost(const bf_network *network)
{
    enum { PER_VALUE = 16, PER_ROW = 64, PER_HEIGHT = 3 };
    int64_t heights = 2 * network->bends.plan.knots * network->bends.span;
    return (2 * network->size + PER_HEIGHT * heights + PER_VALUE * network->values) /
               BF_BY_PRECISION(1, 2) +
           PER_ROW;
}
