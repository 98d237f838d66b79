#include "engine/pass.h"

#include "base/matrix.h"
#include "linalg/block_sizes.h"

/* In a row of a tile. */
static int64_t bend_values(const bf_network *network)
{
    return network->bends.span + 2 * network->bends.pitch;
}

int64_t bf_tile_rows(const bf_network *network)
{
    bf_block_sizes sizes = bf_block_sizes_in_use();
    int64_t vectors = bf_divide_up(network->values, BF_LANES);
    int64_t fewest = network->size / BF_LANES > BF_SECOND_LEVEL_VECTORS ? sizes.large_tile
                     : vectors > BF_NARROW_VECTORS                      ? sizes.wide_tile
                                                                        : sizes.narrow_tile;
    int64_t rows = bf_clamp((int64_t)BF_FIRST_LEVEL_VECTORS * BF_LANES / network->values, fewest,
                            BF_MOST_TILE_ROWS);
    return bf_clamp(BF_MOST_TILE_VALUES / (network->values + bend_values(network)), 2, rows);
}

int64_t bf_tile_reals(const bf_network *network, int64_t rows)
{
    return 2 * bf_padded(rows * network->values) + network->layers[network->depth - 1].span +
           rows * bend_values(network);
}

void bf_tile_place(bf_tile *tile, const bf_network *network, int64_t rows, bf_real *memory)
{
    int64_t half = bf_padded(rows * network->values);
    tile->unwanted = memory + 2 * half;
    tile->bent = tile->unwanted + network->layers[network->depth - 1].span;
    tile->features = tile->bent + rows * network->bends.span;
    tile->feature_delta = tile->features + rows * network->bends.pitch;
    for (int l = 0; l <= network->depth; l++) {
        tile->values[l] = memory;
        tile->delta[l] = memory + half;
        memory += rows * network->layers[l].pitch;
    }
}

/* Layer l's weighted sums, in the place of its values. */
static inline void find_sums(const bf_pass *pass, int l)
{
    const bf_layer *layer = &pass->network->layers[l];
    bf_real *sums = pass->tile->values[l];
    bf_operand input = bf_layer_input(pass, l),
               weights = {pass->theta + layer->weights, layer->pitch};
    if (pass->rows == 1) {
        pass->kernels->copy(pass->theta + layer->biases, sums, layer->span);
        bf_add_row_product(layer->span, layer->inputs, input.data, weights, sums);
    } else {
        bf_product(pass->rows, layer->span, layer->inputs + 1, input, weights, sums, layer->pitch);
    }
}

/* The rest grow to make up for them. */
static void drop_out(const bf_pass *pass, int l)
{
    const bf_layer *layer = &pass->network->layers[l];
    bf_real *values = pass->tile->values[l];
    int64_t count = (pass->rows - 1) * layer->pitch + layer->span;
    pass->kernels->combine(0, values, (bf_real)(1 / (1 - pass->dropout)), values, count);
    uint64_t state = bf_mix(pass->key, (uint64_t)l);
    for (int64_t left = (int64_t)(pass->dropout * (double)count); left > 0; left--) {
        state = state * UINT64_C(6364136223846793005) + 1; /* Knuth's generator */
        values[(state >> 32) * (uint64_t)count >> 32] = 0;
    }
}

static inline void activate(const bf_pass *pass, int l)
{
    const bf_layer *layer = &pass->network->layers[l];
    pass->kernels->activations[pass->network->activation].apply(
        pass->tile->values[l], (pass->rows - 1) * layer->pitch + layer->span);
    if (pass->dropout > 0)
        drop_out(pass, l);
}

static inline __attribute__((always_inline)) void forward_after_first(const bf_pass *pass)
{
    const bf_network *network = pass->network;
    for (int l = 1; l <= network->depth; l++) {
        const bf_layer *below = &network->layers[l - 1];
        bf_real *inputs = pass->tile->values[l - 1];
        if (network->single_output && l == network->depth) {
            pass->kernels->output(inputs, pass->rows, below->span, below->pitch,
                                  pass->theta + below[1].weights, pass->tile->values[l]);
            return;
        }
        for (int64_t i = 0; i < pass->rows; i++)
            inputs[i * below->pitch + below->units] = 1;
        find_sums(pass, l);
        if (l < network->depth)
            activate(pass, l);
    }
}

static bf_bend_pass bend_pass(const bf_pass *pass, bf_real *curves)
{
    const bf_bend_layer *layer = &pass->network->bends;
    return (bf_bend_pass){pass->tile->bent,
                          layer->ramps,
                          pass->theta + layer->heights,
                          curves,
                          pass->rows,
                          layer->plan.count,
                          layer->plan.knots,
                          layer->span,
                          layer->pitch};
}

static void find_features(const bf_pass *pass)
{
    const bf_bend_layer *layer = &pass->network->bends;
    int64_t count = layer->plan.count, inputs = pass->network->inputs;
    for (int64_t i = 0; i < pass->rows; i++)
        for (int64_t b = 0; b < count; b++)
            pass->tile->bent[i * layer->span + b] =
                pass->x.data[i * pass->x.pitch + layer->plan.inputs[b]];
    bf_bend_pass curves = bend_pass(pass, pass->tile->features);
    pass->kernels->bend(&curves);
    for (int64_t i = 0; i < pass->rows; i++) {
        bf_real *clipped = pass->tile->features + i * layer->pitch + 2 * count;
        pass->kernels->clip(pass->x.data + i * pass->x.pitch, layer->centres, layer->gains, clipped,
                            inputs);
        clipped[inputs] = 1;
    }
}

void bf_forward(const bf_pass *pass)
{
    if (bf_network_bends(pass->network))
        find_features(pass);
    find_sums(pass, 0);
    activate(pass, 0);
    forward_after_first(pass);
}

void bf_forward_after_first(const bf_pass *pass)
{
    forward_after_first(pass);
}

/* To the layer's first `count` inputs. */
static inline void pull_back(const bf_pass *pass, int l, const bf_real *delta, int64_t count,
                             bf_real *out, int64_t pitch)
{
    const bf_layer *layer = &pass->network->layers[l];
    if (pass->rows == 1)
        bf_matrix_vector(count, layer->units,
                         (bf_operand){pass->theta + layer->weights, layer->pitch}, delta, out);
    else
        bf_product(pass->rows, bf_padded(count), layer->units, (bf_operand){delta, layer->pitch},
                   (bf_operand){pass->transposed + layer->transposed, bf_padded(layer->inputs)},
                   out, pitch);
}

void bf_pull_back(const bf_pass *pass, int l, const bf_real *delta, bf_real *out, int64_t pitch)
{
    pull_back(pass, l, delta, pass->network->layers[l].inputs, out, pitch);
}

void bf_pull_back_to_curves(const bf_pass *pass, const bf_real *delta)
{
    const bf_bend_layer *layer = &pass->network->bends;
    pull_back(pass, 0, delta, 2 * layer->plan.count, pass->tile->feature_delta, layer->pitch);
}

/* From layer l's delta to that of the layer below. */
static void step_back(const bf_pass *pass, int l, const bf_real *delta)
{
    const bf_layer *below = &pass->network->layers[l - 1];
    bf_pull_back(pass, l, delta, pass->tile->delta[l - 1], below->pitch);
    pass->kernels->activations[pass->network->activation].times_slope(
        pass->tile->values[l - 1], pass->tile->delta[l - 1],
        (pass->rows - 1) * below->pitch + below->span);
}

/* The same for a single output's layer, which also adds its weights' gradient to `sums`, and
 * returns its bias's. */
static inline bf_real step_back_fused(const bf_pass *pass, bf_real *delta, bf_real factor,
                                      bf_real *sums)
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
    return pass->kernels->activations[pass->network->activation].through_output(&fused);
}

static inline void add_gradient(const bf_pass *pass, int l, const bf_real *delta, bf_real factor,
                                bool add, bf_real *sums)
{
    const bf_layer *layer = &pass->network->layers[l];
    bf_cross_product(layer->inputs + 1, layer->span, pass->rows, factor, bf_layer_input(pass, l),
                     (bf_operand){delta, layer->pitch}, add, sums + layer->weights, layer->pitch);
}

const bf_real *bf_backward_to_first(const bf_pass *pass, bf_real factor, bool add, bf_real *sums)
{
    const bf_network *network = pass->network;
    int l = network->depth;
    bf_real *delta = pass->tile->delta[l];
    if (network->single_output) {
        const bf_layer *output = &network->layers[l--];
        if (!add)
            bf_zero(sums + output->weights, output->biases + BF_LANES - output->weights);
        delta = pass->tile->values[l]; /* in place, to stay in the first-level cache */
        bf_real bias_gradient = step_back_fused(pass, delta, factor, sums + output->weights);
        sums[output->biases] += factor * bias_gradient;
    }
    for (; l > 0; l--) {
        step_back(pass, l, delta);
        add_gradient(pass, l, delta, factor, add, sums);
        delta = pass->tile->delta[l - 1];
    }
    return delta;
}

void bf_backward(const bf_pass *pass, bf_real factor, bool add, bf_real *sums)
{
    const bf_real *delta = bf_backward_to_first(pass, factor, add, sums);
    const bf_bend_layer *layer = &pass->network->bends;
    if (layer->plan.count > 0) {
        bf_pull_back_to_curves(pass, delta);
        if (!add)
            bf_zero(sums + layer->heights, pass->network->size - layer->heights);
        bf_bend_pass curves = bend_pass(pass, pass->tile->feature_delta);
        pass->kernels->through_bends(&curves, factor, sums + layer->heights);
    }
    add_gradient(pass, 0, delta, factor, add, sums);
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
