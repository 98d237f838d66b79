/* Levenberg-Marquardt on S + decay |w|^2, where S is the sum of squares of n residuals and w the
 * penalised weights. The damping follows Nielsen (1999). With the evidence (MacKay 1992),
 *     decay = gamma S / ((n - gamma) |w|^2),
 * where gamma counts the parameters that the data determine. It is taken from the damped factor,
 * which is at hand and keeps gamma below n; the damping fades as the fit converges. */
#include "base/matrix.h"
#include "optim/gauss_newton.h"

#include <math.h>

enum { MAX_TRIES = 16 };
static const double FIRST_DAMPING = 0.1, TOLERANCE = 1e-11;

/* The state's numbers. */
enum { DAMPING, DECAY };

typedef struct workspace {
    bf_gauss_newton *system;
    int64_t *active;
    double *pull, *step, *trial;
    double loss;
} workspace;

static int64_t vectors(const bf_solver_settings *settings)
{
    (void)settings;
    return 0;
}

static void start(bf_descent *descent, bf_pool *pool)
{
    bf_objective *objective = descent->objective;
    workspace *w = descent->scratch = bf_allocate(pool, 1, sizeof *w);
    if (!w)
        return;
    w->system = bf_gauss_newton_new(objective, pool);
    w->active = bf_allocate(pool, objective->unknowns, sizeof *w->active);
    w->pull = bf_doubles(pool, objective->unknowns);
    w->step = bf_doubles(pool, objective->unknowns);
    w->trial = bf_doubles(pool, objective->size);
    if (!bf_ok(pool->error))
        return;
    objective->list_active(objective, w->active);
    w->loss = objective->loss(objective, descent->state->theta, objective->all, NULL);
    if (!descent->settings.evidence)
        descent->state->numbers[DECAY] = descent->settings.l2 * objective->residuals;
}

/* Puts the step for the present damping in w->trial, and returns the fall that it promises. */
static double propose(const bf_descent *descent, workspace *w)
{
    const bf_objective *objective = descent->objective;
    const double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double shift = numbers[DAMPING] + numbers[DECAY];
    for (int64_t j = 0; j < objective->unknowns; j++)
        w->pull[j] = numbers[DECAY] / shift * objective->mask[w->active[j]] * theta[w->active[j]];
    double fall = bf_gauss_newton_solve(w->system, shift, w->pull, w->step);
    bf_copy(w->trial, theta, objective->size);
    for (int64_t j = 0; j < objective->unknowns; j++) {
        w->trial[w->active[j]] += w->step[j];
        fall -= numbers[DECAY] * objective->mask[w->active[j]] * w->step[j] * w->step[j];
    }
    return fall;
}

static void weigh_evidence(bf_descent *descent, const workspace *w)
{
    double *numbers = descent->state->numbers, n = descent->objective->residuals;
    double gamma = bf_gauss_newton_determined(w->system, numbers[DAMPING] + numbers[DECAY]);
    double size = bf_penalty(descent->objective, 1, descent->state->theta, NULL);
    double decay = gamma * n * w->loss / ((n - gamma) * size);
    if (decay >= 0 && decay < 1e12 * n)
        numbers[DECAY] = decay;
    descent->settings.l2 = numbers[DECAY] / n;
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    (void)rate;
    bf_objective *objective = descent->objective;
    workspace *w = descent->scratch;
    double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double n = objective->residuals;
    double curvature = bf_gauss_newton_form(w->system, theta);
    if (!(numbers[DAMPING] > 0))
        numbers[DAMPING] = FIRST_DAMPING * curvature;
    double value = n * w->loss + bf_penalty(objective, numbers[DECAY], theta, NULL);
    double damping = numbers[DAMPING];

    for (int tries = 1; tries <= MAX_TRIES && bf_ok(objective->job->error); tries++) {
        double promised = propose(descent, w);
        double loss = promised > 0 ? objective->loss(objective, w->trial, batch, NULL) : NAN;
        double fall = value - n * loss - bf_penalty(objective, numbers[DECAY], w->trial, NULL);
        if (fall > 0) {
            bf_copy(theta, w->trial, objective->size);
            w->loss = loss;
            if (descent->settings.evidence)
                weigh_evidence(descent, w);
            double quality = 2 * fall / promised - 1;
            numbers[DAMPING] *= fmax(0.25, 1 - quality * quality * quality);
            descent->converged = fall <= TOLERANCE * value;
            return loss;
        }
        numbers[DAMPING] = ldexp(numbers[DAMPING], tries);
    }
    numbers[DAMPING] = damping;
    descent->converged = true;
    return w->loss;
}

const bf_solver bf_lm = {.name = "lm", .vectors = vectors, .start = start, .step = step};
