/* A network's shape, and where its parameters lie.
 *
 * A layer is a row of weights for each input and then a row of biases. Rows are padded with zeros
 * to whole vectors, which keeps OpenBLAS off its slow edge code. A single output's layer is instead
 * one padded row of weights, followed by its bias. The heights of any bends come last. The public
 * flat vector has no padding, and begins with those heights. */
#pragma once

#include "base/error.h"
#include "base/size.h"
#include "engine/bends.h"

typedef struct bf_layer {
    int64_t inputs, units;
    int64_t span;                        /* units, rounded up to whole vectors */
    int64_t pitch;                       /* between rows, of the weights and of a tile's values */
    int64_t weights, biases, transposed; /* offsets */
} bf_layer;

typedef struct bf_network {
    int64_t inputs;
    bf_bend_layer bends;
    int activation;
    int depth; /* hidden layers; layers[depth] is the output layer */
    bool single_output;
    int64_t size, transposed_size; /* with padding */
    int64_t parameters;            /* without */
    int64_t values;                /* the sum of the pitches */
    bf_layer layers[BENDFIT_MAX_LAYERS + 1];
} bf_network;

typedef struct bf_widths {
    int depth;
    int64_t units[BENDFIT_MAX_LAYERS];
} bf_widths;

/* Refuses a shape past the limits, before anything is allocated. The bends may be null;
 * others are only borrowed, until bf_lay_out_bends. */
bool bf_network_shape(bf_error *error, bf_network *network, int64_t inputs, const bf_bends *bends,
                      const bf_widths *hidden, int64_t outputs, int activation);

/* Null if it has none. */
static inline const bf_bends *bf_network_bends(const bf_network *network)
{
    return network->bends.plan.knots > 0 ? &network->bends.plan : NULL;
}

bf_widths bf_network_widths(const bf_network *network);

/* Where the weight from an input to a unit lies; input layer->inputs is the bias. */
static inline int64_t bf_weight_at(const bf_layer *layer, int64_t input, int64_t unit)
{
    return (input < layer->inputs ? layer->weights + input * layer->pitch : layer->biases) + unit;
}

/* Each layer's weights from `first` on, or all if there are bends, as units x inputs, for the
 * products that run backward: OpenBLAS takes a transposed operand there at half the speed. */
void bf_transpose_with(const bf_kernels *kernels, const bf_network *network, int first,
                       const bf_real *theta, bf_real *transposed);
/* The same for a caller that has no kernels: any give the same result. */
void bf_network_transpose(const bf_network *network, int first, const bf_real *theta,
                          bf_real *transposed);

/* The time to train on one row, counted in multiply-adds of doubles. */
int64_t bf_network_cost(const bf_network *network);
