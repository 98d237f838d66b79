/* Plain descent on very small batches, a block of them at a time.
 *
 * A product with one row reads all of the first layer's weights W to use each once. But update j
 * only adds u_j' d_j to W, where d_j is the derivative by that layer's sums and u_j is the row's
 * inputs x_j times minus the rate. So a later row's sums are
 *     x_i W_i = x_i W_0 + sum_{j < i} (x_i . u_j) d_j.
 * One product gives every x_i W_0 of the block, one gives the Gram matrix x_i . u_j, and one adds
 * all of the updates to W. In between, each batch goes through the other layers as usual.
 *
 * A penalty also shrinks W at each update, by c_i in all before row i. Then x_i stands for c_i x_i
 * and u_j for u_j / c_{j+1}, and W shrinks once, at the end. The biases' entries keep their size.
 */
#pragma once

#include "engine/gradient.h"

/* Updates on consecutive batches. The divisor is that of all their rows together. */
typedef struct bf_updates {
    bf_batch rows;
    double rate, fall; /* the first update's, and how much less each next one's is */
} bf_updates;

typedef struct bf_losses {
    double first, mean; /* of the first batch, and over all rows */
} bf_losses;

typedef struct bf_blocked bf_blocked;

/* How many batches make a block; 1 if blocks would not pay, or if the highest rate times l2 is so
 * large that c could vanish. */
int64_t bf_block_updates(bf_network_loss of, int64_t batch_rows, double rate_times_l2);

/* Null on an error. */
bf_blocked *bf_blocked_new(bf_pool *pool, bf_network_loss of, int64_t batch_rows, double l2,
                           bf_real *theta);

/* At most one block. */
bf_losses bf_blocked_step(bf_blocked *self, const bf_updates *updates);
