/* Solvers see a flat vector and an objective, never a network. */
#pragma once

#include "optim/gauss_newton.h"

typedef struct bf_problem {
    bf_objective *objective;
    /* theta -= rate * gradient, without forming the gradient, for up to `shortcut_rows` rows.
     * Returns the loss. */
    double (*shortcut)(bf_objective *objective, bf_real *theta, bf_batch batch, double rate);
    int64_t shortcut_rows;
    bf_residuals *residuals; /* only for a solver that asks */
    int64_t head;            /* where the entries start on which the result depends linearly */
} bf_problem;

typedef struct bf_solver_settings {
    double momentum, l2;
    bool evidence;    /* lm sets l2 itself */
    double head_rate; /* adam multiplies the head's rate by this */
    double decay,
        square_decay; /* adam's: of the parameters, and in place of 0.999 if it is not 0 */
} bf_solver_settings;

enum { BF_SOLVER_NUMBERS = 2 };

/* All that a solver needs to go on where it stopped. */
typedef struct bf_solver_state {
    bf_real *theta;
    bf_real *vectors; /* `vector_count` vectors like theta */
    int64_t vector_count;
    double numbers[BF_SOLVER_NUMBERS];
} bf_solver_state;

typedef struct bf_descent {
    bf_problem problem;
    bf_solver_settings settings;
    bf_solver_state *state; /* all zeros but theta at a fresh start */
    bf_real *gradient;
    void *scratch;
    bool converged;
    /* For a solver that is not stochastic: the work of the gradient, and the present step's meter.
     * A step that meets a stop may leave the state as it was, and then says so. */
    double pass;
    bf_meter *meter;
    bool abandoned;
} bf_descent;

/* `pass` is the work of the gradient on all rows, and `updates` counts those in an epoch. */
typedef struct bf_problem_size {
    double size, unknowns, residuals, pass, updates;
} bf_problem_size;

typedef struct bf_solver {
    const char *name;
    bool stochastic; /* it takes batches and a learning rate */
    bool takes_momentum, needs_residuals;
    int64_t vectors; /* in its state; momentum adds one */
    /* Defaults. A stochastic solver without a rate is stable only below one that depends on the
     * objective's curvature. */
    double rate;
    int64_t steps;
    bool evidence;
    double (*epoch_work)(const bf_problem_size *problem); /* in multiply-adds */
    void (*start)(bf_descent *descent, bf_pool *pool);    /* may be null */
    /* One update. Returns a recent loss on the batch, without penalty. */
    double (*step)(bf_descent *descent, bf_batch batch, double rate);
} bf_solver;

extern const bf_solver bf_sgd, bf_adam, bf_lbfgs, bf_lm;
extern const bf_solver *const bf_solvers[]; /* ends with null */

/* Null for an unknown name. */
const bf_solver *bf_find_solver(const char *name);

static inline double bf_stochastic_work(const bf_problem_size *problem)
{
    return problem->pass + problem->updates * (24 * problem->size + 8000);
}
