/* A solver at work on a network, as the training loop sees it. Nothing in a bf_stepper depends on
 * the precision, nor on whether the updates are made one by one, in blocks or in slices. */
#pragma once

#include "engine/blocked.h"

typedef struct bf_training {
    bf_network_loss of;
    const bf_solver *solver;
    bf_solver_settings settings;
    double sparsity, highest_rate;
    int64_t batch_rows;      /* over all processes */
    bool alone;              /* it has all the threads */
    bf_residuals *residuals; /* only for a solver that asks */
    /* Adds further terms to the loss; may be null. Only for whole batches, in double precision. */
    void (*extend)(bf_pool *pool, bf_network_loss of, bf_problem *problem);
} bf_training;

typedef struct bf_stepper bf_stepper;

struct bf_stepper {
    /* The rows of one step, which are one batch or a block of them. */
    int64_t step_rows;
    /* All of this process's rows, as one batch. */
    bf_batch all;
    /* Must come before the first step. */
    void (*start)(bf_stepper *self, bf_pool *pool);
    /* Calls `steps` once on each thread that takes part, with its seat as the index. All must make
     * the same steps, and end after one that has stalled. */
    void (*run)(bf_stepper *self, bf_task *steps, void *argument);
    bf_losses (*step)(bf_stepper *self, int64_t seat, const bf_updates *updates);
    bool (*stalled)(const bf_stepper *self, int64_t seat); /* null if it never does */
    /* Brings the solver's state up to date. */
    void (*join)(bf_stepper *self);

    /* As in a bf_descent. */
    bf_meter *meter;
    bool converged, abandoned;
    double l2;
};

/* Null on an error. */
bf_stepper *bf_stepper_new(bf_pool *pool, const bf_training *training, bf_solver_state *state);
