#include "engine/stepper.h"

#include "engine/slices.h"

typedef struct stepper {
    bf_stepper shown;
    const bf_solver *solver;
    bf_descent descent;
    /* If one of these is not null, it makes the updates in the solver's place. */
    bf_blocked *blocked;
    bf_slices *slices;
} stepper;

static void start(bf_stepper *shown, bf_pool *pool)
{
    stepper *self = (stepper *)shown;
    if (self->solver->start)
        self->solver->start(&self->descent, pool);
}

static void run(bf_stepper *shown, bf_task *steps, void *argument)
{
    stepper *self = (stepper *)shown;
    if (self->slices)
        bf_slices_run(self->slices, steps, argument);
    else
        steps(argument, 0, 0);
}

static bf_losses step_plainly(bf_stepper *shown, int64_t seat, const bf_updates *updates)
{
    (void)seat;
    stepper *self = (stepper *)shown;
    self->descent.meter = shown->meter;
    double loss = self->solver->step(&self->descent, updates->rows, updates->rate);
    shown->converged = self->descent.converged;
    shown->abandoned = self->descent.abandoned;
    shown->l2 = self->descent.settings.l2;
    return (bf_losses){loss, loss};
}

static bf_losses step_blocked(bf_stepper *shown, int64_t seat, const bf_updates *updates)
{
    (void)seat;
    return bf_blocked_step(((stepper *)shown)->blocked, updates);
}

static bf_losses step_in_slices(bf_stepper *shown, int64_t seat, const bf_updates *updates)
{
    double loss = bf_slices_step(((stepper *)shown)->slices, seat, updates->rows, updates->rate);
    return (bf_losses){loss, loss};
}

static bool stalled(const bf_stepper *shown, int64_t seat)
{
    return bf_slices_stalled(((const stepper *)shown)->slices, seat);
}

static void join(bf_stepper *shown)
{
    stepper *self = (stepper *)shown;
    if (self->slices)
        bf_slices_join(self->slices);
}

static bf_descent new_descent(bf_pool *pool, const bf_training *t, bf_solver_state *state)
{
    const bf_network *network = t->of.network;
    int64_t rows = t->of.rows->count;
    bf_descent descent = {bf_network_problem(pool, t->of, bf_min(t->batch_rows, rows)), t->settings,
                          state, .gradient = bf_reals(pool, network->size + 1),
                          .pass = (double)rows * (double)bf_network_cost(network)};
    descent.problem.residuals = t->residuals;
    if (t->extend)
        t->extend(pool, t->of, &descent.problem);
    bf_penalise(pool, network, t->settings.l2, t->sparsity, &descent.problem);
    return descent;
}

/* Both blocks and slices need every row of a batch, so neither works over processes. */
static bool may_block(const bf_training *t)
{
    return t->solver == &bf_sgd && t->settings.momentum == 0 && !bf_network_bends(t->of.network) &&
           !t->of.job->processes &&
           bf_block_updates(t->of, t->batch_rows, t->highest_rate * t->settings.l2) > 1;
}

static bool may_slice(const bf_training *t)
{
    return t->solver->stochastic && t->alone && !bf_network_bends(t->of.network) &&
           !t->of.job->processes && bf_slice_count(t->of.network, t->batch_rows) > 1;
}

bf_stepper *bf_stepper_new(bf_pool *pool, const bf_training *training, bf_solver_state *state)
{
    stepper *self = bf_allocate(pool, 1, sizeof *self);
    if (!self)
        return NULL;
    int64_t batch_rows = training->batch_rows;
    *self = (stepper){{batch_rows, bf_all_rows(training->of.rows), start, run, step_plainly, NULL,
                       join, .l2 = training->settings.l2},
                      .solver = training->solver};
    if (may_block(training)) {
        self->shown.step_rows *= bf_block_updates(training->of, batch_rows, 0);
        self->shown.step = step_blocked;
        self->blocked =
            bf_blocked_new(pool, training->of, batch_rows, training->settings.l2, state->theta);
    } else if (may_slice(training)) {
        self->shown.step = step_in_slices;
        self->shown.stalled = stalled;
        self->slices = bf_slices_new(pool, training->of, batch_rows, training->solver,
                                     &training->settings, state);
    } else {
        self->descent = new_descent(pool, training, state);
    }
    return bf_ok(pool->error) ? &self->shown : NULL;
}
