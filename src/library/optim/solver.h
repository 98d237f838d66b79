/* Solvers see a flat vector and an objective, never a network. */
#pragma once

#include "base/job.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/size.h"

/* A range of the objective's rows, in their own order or, if its count is not 0, the shuffle's.
 * `divisor` is the number that their weighted sum of squares is divided by. */
typedef struct bf_batch {
    bf_shuffle shuffle;
    int64_t first, count;
    double divisor;
} bf_batch;

/* The vector has `size` entries, a multiple of BF_LINE. Some are padding, which stays 0. */
typedef struct bf_objective bf_objective;
struct bf_objective {
    const bf_job *job;
    int64_t size;
    int64_t head;       /* where the parameters start on which the result depends linearly */
    const double *mask; /* 1 for the entries that bear the penalty, else 0 */
    int64_t groups, group_size; /* it begins with groups of entries, one for each input */
    bf_batch all;
    /* The loss, without penalty. The gradient, which may be null, has room for size + 1. */
    double (*loss)(bf_objective *self, const double *theta, bf_batch batch, double *gradient);
    /* theta -= rate * gradient, without forming the gradient; for up to `descent_rows` rows. */
    double (*descend)(bf_objective *self, double *theta, bf_batch batch, double rate);
    int64_t descent_rows;

    /* Gauss-Newton terms. The loss on all rows is the mean square of `residuals` numbers,
     * `per_row` to a row, which depend on the entries `active[0..unknowns)`. For a range of at most
     * `tile_rows` rows, linearise writes a line for each residual: its derivatives, then itself.
     * Call `prepare` once for each theta. */
    double residuals;
    int64_t per_row, unknowns, tile_rows;
    void (*list_active)(const bf_objective *self, int64_t *active);
    void (*prepare)(bf_objective *self, const double *theta);
    void (*linearise)(bf_objective *self, int seat, const double *theta, bf_range rows,
                      double *lines, int64_t pitch);
};

typedef struct bf_solver_settings {
    double momentum, l2;
    bool evidence;    /* lm sets l2 itself */
    double sparsity;  /* the strength of lbfgs's penalty on whole groups */
    double head_rate; /* adam multiplies the head's rate by this */
} bf_solver_settings;

enum { BF_SOLVER_NUMBERS = 2 };

/* All that a solver needs to go on where it stopped. */
typedef struct bf_solver_state {
    double *theta;
    double *vectors; /* `vector_count` vectors like theta */
    int64_t vector_count;
    double numbers[BF_SOLVER_NUMBERS];
} bf_solver_state;

typedef struct bf_descent {
    bf_objective *objective;
    bf_solver_settings settings;
    bf_solver_state *state; /* all zeros but theta at a fresh start */
    double *gradient;
    void *scratch;
    bool converged;
} bf_descent;

typedef struct bf_solver {
    const char *name;
    bool stochastic; /* it takes batches and a learning rate */
    int64_t (*vectors)(const bf_solver_settings *settings);
    void (*start)(bf_descent *descent, bf_pool *pool); /* may be null */
    /* One update. Returns a recent loss on the batch, without penalty. */
    double (*step)(bf_descent *descent, bf_batch batch, double rate);
} bf_solver;

extern const bf_solver bf_sgd, bf_adam, bf_lbfgs, bf_lm;

/* Null past the last, and for an unknown name. */
const bf_solver *bf_solver_at(int index);
const bf_solver *bf_find_solver(const char *name);

/* l2 |weights|^2, whose gradient is added to `gradient` unless that is null. */
double bf_penalty(const bf_objective *objective, double l2, const double *theta, double *gradient);

/* Applies an element-wise update to a vector, on the threads if it is long. */
typedef void bf_range_task(void *argument, bf_range range);
void bf_over_vector(const bf_job *job, int64_t size, int64_t cost, bf_range_task *task,
                    void *argument);
