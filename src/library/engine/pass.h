/* The forward and backward pass over one tile of rows. Prediction, derivatives and every solver go
 * through here, so memory never grows as rows x width. */
#pragma once

#include "engine/network.h"
#include "linalg/products.h"
#include "simd/kernels.h"

/* For each layer, rows of its values, and of the result's derivative by its sums. */
typedef struct bf_tile {
    bf_real *values[BENDFIT_MAX_LAYERS + 1], *delta[BENDFIT_MAX_LAYERS + 1];
    bf_real *unwanted; /* takes the output layer's sums when nobody asked for them */
    /* With bends: the inputs that have curves, what the first layer reads, and the delta of that.
     */
    bf_real *bent, *features, *feature_delta;
} bf_tile;

/* As many rows as keep a tile in cache. */
int64_t bf_tile_rows(const bf_network *network);
int64_t bf_tile_reals(const bf_network *network, int64_t rows);
void bf_tile_place(bf_tile *tile, const bf_network *network, int64_t rows, bf_real *memory);

typedef struct bf_pass {
    const bf_network *network;
    const bf_kernels *kernels;
    const bf_tile *tile;
    const bf_real *theta;
    const bf_real *transposed; /* needed to go backward over several rows */
    bf_operand x;              /* each row's inputs are followed by a 1 */
    int64_t rows;
    /* Only for ReLU: the part of the hidden values that is set to 0, and a key that says which. */
    double dropout;
    uint64_t key;
} bf_pass;

/* Fills the tile's values; those of the last layer are the outputs. */
void bf_forward(const bf_pass *pass);

/* From the last layer's delta, sets `sums` to factor times the gradient, plus what it held if
 * `add`. `sums` may be theta itself. Destroys the tile's values. */
void bf_backward(const bf_pass *pass, bf_real factor, bool add, bf_real *sums);

/* The two passes without the first layer. One starts from its values, and the other returns its
 * delta. */
void bf_forward_after_first(const bf_pass *pass);
const bf_real *bf_backward_to_first(const bf_pass *pass, bf_real factor, bool add, bf_real *sums);

/* Sets every layer's delta to the derivative of one output, and keeps the values. */
void bf_differentiate(const bf_pass *pass, int64_t output);

/* Takes layer l's delta back through its weights, to rows `pitch` apart. */
void bf_pull_back(const bf_pass *pass, int l, const bf_real *delta, bf_real *out, int64_t pitch);

/* Takes the first layer's delta back to the curves, in the tile's `feature_delta`. */
void bf_pull_back_to_curves(const bf_pass *pass, const bf_real *delta);

/* What a layer reads. */
static inline bf_operand bf_layer_input(const bf_pass *pass, int layer)
{
    if (layer == 0)
        return bf_network_bends(pass->network)
                   ? (bf_operand){pass->tile->features, pass->network->bends.pitch}
                   : pass->x;
    return (bf_operand){pass->tile->values[layer - 1], pass->network->layers[layer - 1].pitch};
}
