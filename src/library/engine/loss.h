/* A network's weighted squared error on some rows, as an objective for the solvers:
 *     sum_i w_i |f_i - y_i|^2 / (outputs * sum_i w_i). */
#pragma once

#include "engine/network.h"
#include "engine/samples.h"
#include "optim/solver.h"

/* It gives gradients on batches of at most `batch_rows` rows, which may be 0.
 * Null on an error. It borrows its arguments. */
bf_objective *bf_loss_new(const bf_job *job, bf_pool *pool, const bf_network *network,
                          const bf_rows *rows, int64_t batch_rows);

/* 1 for the weights and 0 for the biases. */
double *bf_penalty_mask(bf_pool *pool, const bf_network *network);
