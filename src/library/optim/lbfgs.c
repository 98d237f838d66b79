/* L-BFGS (Nocedal and Wright, Numerical Optimization, algorithms 7.4 and 7.5). The last pairs
 * s = change of theta and y = change of gradient stand for the inverse Hessian. The line search
 * accepts a step that meets the weak Wolfe conditions, which also suits kinked activations. */
#include "base/matrix.h"
#include "linalg/products.h"
#include "optim/solver.h"
#include "simd/kernels.h"

#include <float.h>
#include <math.h>

enum { PAIRS = 32, MAX_TRIES = 30 };
static const double DECREASE = 1e-4, CURVATURE = 0.9;

/* The state's one number: the pairs stored since the memory was last cleared. */
enum { STORED };

typedef struct point {
    bf_real *theta, *gradient;
    bf_value value;
} point;

typedef struct workspace {
    point here, trial;
    bf_real *direction;
    double sy[PAIRS];
} workspace;

/* s; y follows it. */
static bf_real *pair(const bf_descent *descent, int64_t number)
{
    return descent->state->vectors + number % PAIRS * 2 * descent->problem.objective->size;
}

static void evaluate(const bf_descent *descent, point *at)
{
    bf_objective *objective = descent->problem.objective;
    at->value = objective->evaluate(objective, at->theta, objective->all, at->gradient);
}

static void start(bf_descent *descent, bf_pool *pool)
{
    int64_t size = descent->problem.objective->size;
    workspace *w = descent->scratch = bf_allocate(pool, 1, sizeof *w);
    if (!w)
        return;
    w->here = (point){.theta = descent->state->theta, .gradient = descent->gradient};
    w->trial = (point){.theta = bf_reals(pool, size), .gradient = bf_reals(pool, size + 1)};
    w->direction = bf_reals(pool, size);
    if (!bf_ok(pool->error))
        return;
    if (descent->state->numbers[STORED] > 1e15) /* only an edited file says so */
        descent->state->numbers[STORED] = 0;
    for (int64_t i = 0; i < PAIRS; i++)
        w->sy[i] = bf_dot(pair(descent, i), pair(descent, i) + size, size);
    evaluate(descent, &w->here);
}

static void find_direction(const bf_descent *descent, workspace *w)
{
    const bf_kernels *kernels = descent->problem.objective->job->kernels;
    int64_t size = descent->problem.objective->size,
            stored = (int64_t)descent->state->numbers[STORED];
    int64_t oldest = bf_max(0, stored - PAIRS);
    double alpha[PAIRS] = {0};
    bf_real *d = w->direction;
    bf_copy(d, w->here.gradient, size);
    for (int64_t i = stored - 1; i >= oldest; i--) {
        alpha[i % PAIRS] = bf_dot(pair(descent, i), d, size) / w->sy[i % PAIRS];
        kernels->combine((bf_real)-alpha[i % PAIRS], pair(descent, i) + size, 1, d, size);
    }
    const bf_real *y = stored ? pair(descent, stored - 1) + size : NULL;
    double scale = stored ? w->sy[(stored - 1) % PAIRS] / bf_dot(y, y, size)
                          : 1 / fmax(1, sqrt(bf_dot(d, d, size)));
    kernels->combine(0, d, (bf_real)scale, d, size);
    for (int64_t i = oldest; i < stored; i++) {
        double beta = bf_dot(pair(descent, i) + size, d, size) / w->sy[i % PAIRS];
        kernels->combine((bf_real)(alpha[i % PAIRS] - beta), pair(descent, i), 1, d, size);
    }
    kernels->combine(0, d, -1, d, size);
}

/* Leaves a better point in w->trial, if it finds one. */
static bool search_line(bf_descent *descent, workspace *w)
{
    const bf_job *job = descent->problem.objective->job;
    int64_t size = descent->problem.objective->size;
    double slope = bf_dot(w->here.gradient, w->direction, size);
    double length = 1, low = 0, high = INFINITY;
    for (int tries = 0; tries < MAX_TRIES && slope < 0 && bf_ok(job->error); tries++) {
        bf_may_work(descent->meter, 0, descent->pass);
        descent->abandoned = tries > 0 && bf_stopped(job);
        if (descent->abandoned)
            return false;
        bf_copy(w->trial.theta, w->here.theta, size);
        job->kernels->combine((bf_real)length, w->direction, 1, w->trial.theta, size);
        evaluate(descent, &w->trial);
        double change = w->trial.value.total - w->here.value.total;
        if (!(change <= DECREASE * length * slope))
            high = length;
        else if (bf_dot(w->trial.gradient, w->direction, size) < CURVATURE * slope)
            low = length;
        else
            return true;
        if (isinf(high))
            length *= 4;
        else if (low > 0)
            length = (low + high) / 2;
        else /* the lowest point of the parabola through what is known */
            length *= fmax(0.1, -slope * length / (2 * (change - slope * length)));
    }
    return slope < 0 && w->trial.value.total < w->here.value.total;
}

static void accept(bf_descent *descent, workspace *w)
{
    const bf_kernels *kernels = descent->problem.objective->job->kernels;
    int64_t size = descent->problem.objective->size,
            stored = (int64_t)descent->state->numbers[STORED];
    bf_real *s = pair(descent, stored), *y = s + size;
    bf_copy(s, w->trial.theta, size);
    bf_copy(y, w->trial.gradient, size);
    kernels->combine(-1, w->here.theta, 1, s, size);
    kernels->combine(-1, w->here.gradient, 1, y, size);
    w->sy[stored % PAIRS] = bf_dot(s, y, size);
    descent->state->numbers[STORED] = w->sy[stored % PAIRS] > 0 ? (double)(stored + 1) : 0;
    descent->converged =
        w->here.value.total - w->trial.value.total <= 4 * DBL_EPSILON * w->here.value.total;
    bf_copy(w->here.theta, w->trial.theta, size);
    bf_copy(w->here.gradient, w->trial.gradient, size);
    w->here.value = w->trial.value;
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    (void)batch;
    (void)rate;
    workspace *w = descent->scratch;
    find_direction(descent, w);
    if (search_line(descent, w)) {
        accept(descent, w);
    } else if (!descent->abandoned) { /* Try steepest descent next; if that was it, this is a
                                         minimum. */
        descent->converged = descent->state->numbers[STORED] == 0;
        descent->state->numbers[STORED] = 0;
    }
    return w->here.value.loss;
}

static double epoch_work(const bf_problem_size *problem)
{
    return 1.1 * problem->pass + 5 * PAIRS * problem->size;
}

const bf_solver bf_lbfgs = {.name = "lbfgs",
                            .vectors = INT64_C(2) * PAIRS,
                            .steps = 1000,
                            .epoch_work = epoch_work,
                            .start = start,
                            .step = step};
