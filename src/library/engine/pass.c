#include "engine/pass.h"

#include "base/matrix.h"

int64_t bf_tile_rows(const bf_network *network)
{
    /* Narrow networks keep their values in the first-level cache. Wide ones cannot, and need
     * enough rows to pay for reading their weights; the more so if those overflow the second. */
    enum { FIRST_LEVEL = 4224, SECOND_LEVEL = 65536, MOST_VALUES = 1 << 20 };
    int64_t fewest = network->size > SECOND_LEVEL ? 128 : network->values > 256 ? 64 : 32;
    int64_t rows = bf_clamp(FIRST_LEVEL / network->values, fewest, 256);
    return bf_clamp(MOST_VALUES / network->values, 2, rows);
}

int64_t bf_tile_doubles(const bf_network *network, int64_t rows)
{
    return 2 * bf_padded(rows * network->values) + network->layers[network->depth - 1].span;
}

void bf_tile_place(bf_tile *tile, const bf_network *network, int64_t rows, double *memory)
{
    int64_t half = bf_padded(rows * network->values);
    tile->unwanted = memory + 2 * half;
    for (int l = 0; l <= network->depth; l++) {
        tile->values[l] = memory;
        tile->delta[l] = memory + half;
        memory += rows * network->layers[l].pitch;
    }
}

void bf_forward(const bf_pass *pass)
{
    const bf_network *network = pass->network;
    const bf_activation *activation = &pass->kernels->activations[network->activation];
    int last_product = network->depth - network->single_output;
    for (int l = 0; l <= last_product; l++) {
        const bf_layer *layer = &network->layers[l];
        double *values = pass->tile->values[l];
        bf_operand input = bf_layer_input(pass, l),
                   weights = {pass->theta + layer->weights, layer->pitch};
        if (pass->rows == 1) {
            pass->kernels->copy(pass->theta + layer->biases, values, layer->span);
            bf_add_row_product(layer->span, layer->inputs, input.data, weights, values);
        } else {
            bf_product(pass->rows, layer->span, layer->inputs + 1, input, weights, values,
                       layer->pitch);
        }
        if (l < network->depth)
            activation->apply(values, (pass->rows - 1) * layer->pitch + layer->span);
        for (int64_t i = 0; l < last_product && i < pass->rows; i++)
            values[i * layer->pitch + layer->units] = 1;
    }
    if (network->single_output) {
        const bf_layer *hidden = &network->layers[last_product];
        pass->kernels->output(pass->tile->values[last_product], pass->rows, hidden->span,
                              hidden->pitch, pass->theta + hidden[1].weights,
                              pass->tile->values[network->depth]);
    }
}

void bf_pull_back(const bf_pass *pass, int l, const double *delta, double *out, int64_t pitch)
{
    const bf_layer *layer = &pass->network->layers[l];
    int64_t span = bf_padded(layer->inputs);
    if (pass->rows == 1)
        bf_matrix_vector(layer->inputs, layer->units,
                         (bf_operand){pass->theta + layer->weights, layer->pitch}, delta, out);
    else
        bf_product(pass->rows, span, layer->units, (bf_operand){delta, layer->pitch},
                   (bf_operand){pass->transposed + layer->transposed, span}, out, pitch);
}

/* From layer l's delta to that of the layer below. */
static void step_back(const bf_pass *pass, int l, const double *delta)
{
    const bf_layer *below = &pass->network->layers[l - 1];
    bf_pull_back(pass, l, delta, pass->tile->delta[l - 1], below->pitch);
    pass->kernels->activations[pass->network->activation].times_slope(
        pass->tile->values[l - 1], pass->tile->delta[l - 1],
        (pass->rows - 1) * below->pitch + below->span);
}

/* The same for a single output's layer, which also adds its weights' gradient to `sums`. */
static void step_back_fused(const bf_pass *pass, double *delta, double factor, double *sums)
{
    int depth = pass->network->depth;
    const bf_layer *hidden = &pass->network->layers[depth - 1];
    bf_output_pass fused = {.values = pass->tile->values[depth - 1],
                            .residual = pass->tile->delta[depth],
                            .weights = pass->theta + hidden[1].weights,
                            .delta = delta,
                            .sums = sums,
                            .factor = factor,
                            .rows = pass->rows,
                            .units = hidden->units,
                            .pitch = hidden->pitch};
    pass->kernels->activations[pass->network->activation].through_output(&fused);
}

void bf_backward(const bf_pass *pass, double factor, bool add, double *sums)
{
    const bf_network *network = pass->network;
    int l = network->depth;
    double *delta = pass->tile->delta[l];
    if (network->single_output) {
        const bf_layer *output = &network->layers[l--];
        if (!add)
            bf_zero(sums + output->weights, network->size - output->weights);
        double total = 0;
        for (int64_t i = 0; i < pass->rows; i++)
            total += delta[i];
        sums[output->biases] += factor * total;
        delta = pass->tile->values[l]; /* in place, to stay in the first-level cache */
        step_back_fused(pass, delta, factor, sums + output->weights);
    }
    for (; l >= 0; l--) {
        const bf_layer *layer = &network->layers[l];
        if (l > 0)
            step_back(pass, l, delta);
        bf_cross_product(layer->inputs + 1, layer->span, pass->rows, factor,
                         bf_layer_input(pass, l), (bf_operand){delta, layer->pitch}, add,
                         sums + layer->weights, layer->pitch);
        delta = l > 0 ? pass->tile->delta[l - 1] : NULL;
    }
}

void bf_differentiate(const bf_pass *pass, int64_t output)
{
    int l = pass->network->depth;
    int64_t pitch = pass->network->layers[l].pitch;
    bf_zero(pass->tile->delta[l], pass->rows * pitch);
    for (int64_t i = 0; i < pass->rows; i++)
        pass->tile->delta[l][i * pitch + output] = 1;
    if (pass->network->single_output)
        step_back_fused(pass, pass->tile->delta[--l], 0, pass->tile->unwanted);
    for (; l > 0; l--)
        step_back(pass, l, pass->tile->delta[l]);
}
