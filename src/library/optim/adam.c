/* Adam (Kingma and Ba 2015). At update t, with gradient g:
 *     m = 0.9 m + 0.1 g,   v = 0.999 v + 0.001 g^2,
 *     theta -= rate * (m / (1 - 0.9^t)) / (sqrt(v / (1 - 0.999^t)) + 1e-8).
 * Decoupled decay first takes rate * decay of theta off (Loshchilov and Hutter 2019). */
#include "optim/solver.h"
#include "simd/kernels.h"

#include <math.h>

static const double MEAN_DECAY = 0.9, SQUARE_DECAY = 0.999, EPSILON = 1e-8;

/* The state's numbers: 1 - 0.9^t and 1 - 0.999^t. */
enum { MEAN_WEIGHT, SQUARE_WEIGHT };

typedef struct update {
    const bf_descent *descent;
    bf_adam_step step;
} update;

static void apply_between(const bf_descent *descent, const bf_adam_step *step, int64_t first,
                          int64_t end)
{
    const bf_objective *objective = descent->problem.objective;
    bf_real *mean = descent->state->vectors + first;
    objective->job->kernels->adam(step, descent->gradient + first, mean, mean + objective->size,
                                  descent->state->theta + first, end - first);
}

static void apply(void *argument, bf_range range)
{
    const update *u = argument;
    int64_t end = range.first + range.count;
    int64_t head = bf_clamp(u->descent->problem.head, range.first, end);
    bf_adam_step step = u->step;
    apply_between(u->descent, &step, range.first, head);
    step.rate *= u->descent->settings.head_rate;
    apply_between(u->descent, &step, head, end);
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    bf_objective *objective = descent->problem.objective;
    double *numbers = descent->state->numbers;
    double loss =
        objective->evaluate(objective, descent->state->theta, batch, descent->gradient).loss;

    numbers[MEAN_WEIGHT] = MEAN_DECAY * numbers[MEAN_WEIGHT] + (1 - MEAN_DECAY);
    double square_decay =
        descent->settings.square_decay > 0 ? descent->settings.square_decay : SQUARE_DECAY;
    numbers[SQUARE_WEIGHT] = square_decay * numbers[SQUARE_WEIGHT] + (1 - square_decay);
    double root = sqrt(numbers[SQUARE_WEIGHT]);
    update u = {descent,
                {rate * root / numbers[MEAN_WEIGHT], EPSILON * root, MEAN_DECAY, square_decay,
                 rate * descent->settings.decay}};
    bf_over_vector(objective->job, objective->size, 6, apply, &u);
    return loss;
}

const bf_solver bf_adam = {.name = "adam",
                           .stochastic = true,
                           .vectors = 2,
                           .rate = 0.003,
                           .epoch_work = bf_stochastic_work,
                           .step = step};
