/* Gradient descent with optional momentum (Polyak 1964):
 *     velocity = momentum * velocity + gradient,   theta -= rate * velocity. */
#include "optim/solver.h"
#include "simd/kernels.h"

typedef struct update {
    const bf_descent *descent;
    double rate;
} update;

static int64_t vectors(const bf_solver_settings *settings)
{
    return settings->momentum > 0;
}

static void apply(void *argument, bf_range range)
{
    const update *u = argument;
    const bf_descent *descent = u->descent;
    const bf_kernels *kernels = descent->objective->job->kernels;
    const double *direction = descent->gradient + range.first;
    if (descent->settings.momentum > 0) {
        double *velocity = descent->state->vectors + range.first;
        kernels->combine(1, direction, descent->settings.momentum, velocity, range.count);
        direction = velocity;
    }
    kernels->combine(-u->rate, direction, 1, descent->state->theta + range.first, range.count);
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    bf_objective *objective = descent->objective;
    double *theta = descent->state->theta;
    bool plain = descent->settings.momentum == 0 && descent->settings.l2 == 0;
    if (plain && batch.count <= objective->descent_rows)
        return objective->descend(objective, theta, batch, rate);
    double loss = objective->loss(objective, theta, batch, descent->gradient);
    bf_penalty(objective, descent->settings.l2, theta, descent->gradient);
    bf_over_vector(objective->job, objective->size, 1, apply, &(update){descent, rate});
    return loss;
}

const bf_solver bf_sgd = {.name = "sgd", .stochastic = true, .vectors = vectors, .step = step};
