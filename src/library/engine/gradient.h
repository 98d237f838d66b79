/* A network's mean loss on some rows, as a problem for the solvers:
 *     sum_i sum_k loss(f_ik, y_ik, w_i) / (outputs * sum_i w_i). */
#pragma once

#include "engine/feed.h"
#include "engine/loss.h"
#include "engine/pass.h"
#include "optim/solver.h"

typedef struct bf_network_loss {
    const bf_job *job;
    const bf_network *network;
    const bf_loss *loss;
    const bf_rows *rows;
    double dropout; /* in the gradient of a shuffled batch; see bf_pass */
} bf_network_loss;

static inline bf_batch bf_all_rows(const bf_rows *rows)
{
    return (bf_batch){.count = rows->count,
                      .divisor = (double)rows->samples->outputs * rows->weight};
}

/* It gives gradients on batches of at most `batch_rows` rows, which may be 0. Its objective is null
 * on an error. */
bf_problem bf_network_problem(bf_pool *pool, bf_network_loss of, int64_t batch_rows);

/* residuals.c: the same loss as a sum of squares. Null on an error. */
bf_residuals *bf_network_residuals(bf_pool *pool, bf_network_loss of);

/* Wraps the objective in the penalties that are not 0; sparsity acts on each input's weights. */
void bf_penalise(bf_pool *pool, const bf_network *network, double l2, double sparsity,
                 bf_problem *problem);

/* 1 for the weights and 0 for the biases. */
bf_real *bf_penalty_mask(bf_pool *pool, const bf_network *network);

/* One thread's memory for taking rows through the network. */
typedef struct bf_workspace {
    _Alignas(64) bf_tile tile;
    bf_real *gathered;
    bf_feed feed;
} bf_workspace;

/* One for each seat; null on an error. */
bf_workspace *bf_workspaces_new(bf_pool *pool, const bf_network_loss *of);
