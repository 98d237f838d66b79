/* Gradient descent with optional momentum (Polyak 1964):
 *     velocity = momentum * velocity + gradient,   theta -= rate * velocity. */
#include "optim/solver.h"
#include "simd/kernels.h"

typedef struct update {
    const bf_descent *descent;
    double rate;
} update;

static void apply(void *argument, bf_range range)
{
    const update *u = argument;
    const bf_descent *descent = u->descent;
    const bf_kernels *kernels = descent->problem.objective->job->kernels;
    const bf_real *direction = descent->gradient + range.first;
    if (descent->settings.momentum > 0) {
        bf_real *velocity = descent->state->vectors + range.first;
        kernels->combine(1, direction, (bf_real)descent->settings.momentum, velocity, range.count);
        direction = velocity;
    }
    kernels->combine((bf_real)-u->rate, direction, 1, descent->state->theta + range.first,
                     range.count);
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    bf_objective *objective = descent->problem.objective;
    bf_real *theta = descent->state->theta;
    if (descent->settings.momentum == 0 && batch.count <= descent->problem.shortcut_rows)
        return descent->problem.shortcut(objective, theta, batch, rate);
    double loss = objective->evaluate(objective, theta, batch, descent->gradient).loss;
    bf_over_vector(objective->job, objective->size, 1, apply, &(update){descent, rate});
    return loss;
}

const bf_solver bf_sgd = {.name = "sgd",
                          .stochastic = true,
                          .takes_momentum = true,
                          .epoch_work = bf_stochastic_work,
                          .step = step};
