/* Minibatch training on several threads without moving weights between them.
 *
 * Sharing out a small batch's rows costs a gradient and a copy of the weights from core to core at
 * every update, which takes about as long as the update. But a network with one hidden layer and
 * one output is the sum of slices of its units, and sgd and adam treat each parameter by itself. So
 * each slice has its own weights and solver state, and threads exchange only the slices' outputs.
 * The slices depend on the shape alone, and any thread can take any of them, with the same bits. */
#pragma once

#include "engine/gradient.h"

typedef struct bf_slices bf_slices;

/* Into how many slices this problem is cut; 1 if that would not pay. */
int bf_slice_count(const bf_network *network, int64_t batch_rows);

/* Takes a copy of the state, which from then on is out of date. Null on an error. */
bf_slices *bf_slices_new(bf_pool *pool, bf_network_loss of, int64_t batch_rows,
                         const bf_solver *solver, const bf_solver_settings *settings,
                         bf_solver_state *state);

/* Brings the state up to date. */
void bf_slices_join(bf_slices *slices);

/* Calls `updates` once on each thread that takes part, with its seat as the index. All must make
 * the same calls of bf_slices_step, which is one update, and end when bf_slices_stalled says so. */
void bf_slices_run(bf_slices *slices, bf_task *updates, void *argument);
double bf_slices_step(bf_slices *slices, int64_t seat, bf_batch batch, double rate);
bool bf_slices_stalled(const bf_slices *slices, int64_t seat);
