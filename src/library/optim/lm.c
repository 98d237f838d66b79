/* Levenberg-Marquardt on S + decay |w|^2, where S is the sum of squares of n residuals and w the
 * penalised weights. The damping follows Nielsen (1999). With the evidence (MacKay 1992),
 *     decay = gamma S / ((n - gamma) |w|^2),
 * where gamma counts the parameters that the data determine. It is taken from the damped factor,
 * which is at hand and keeps gamma below n; the damping fades as the fit converges. */
#include "base/matrix.h"
#include "optim/penalty.h"
#include "optim/solver.h"

#include <math.h>

enum { MAX_TRIES = 16 };
static const double FIRST_DAMPING = 0.1, TOLERANCE = 1e-11;

/* The state's numbers. */
enum { DAMPING, DECAY };

typedef struct workspace {
    bf_gauss_newton *system;
    double *pull, *step, *trial;
    double loss;
} workspace;

static double penalty(const bf_descent *descent, double decay, const double *theta)
{
    return bf_ridge(descent->problem.objective, decay, descent->problem.residuals->mask, theta,
                    NULL);
}

static void start(bf_descent *descent, bf_pool *pool)
{
    bf_objective *objective = descent->problem.objective;
    bf_residuals *residuals = descent->problem.residuals;
    workspace *w = descent->scratch = bf_allocate(pool, 1, sizeof *w);
    if (!w)
        return;
    w->system = bf_gauss_newton_new(residuals, pool);
    w->pull = bf_doubles(pool, residuals->unknowns);
    w->step = bf_doubles(pool, residuals->unknowns);
    w->trial = bf_doubles(pool, objective->size);
    if (!bf_ok(pool->error))
        return;
    w->loss = objective->evaluate(objective, descent->state->theta, objective->all, NULL).loss;
    if (!descent->settings.evidence)
        descent->state->numbers[DECAY] = descent->settings.l2 * residuals->count;
}

/* Puts the step for the present damping in w->trial, and returns the fall that it promises. */
static double propose(const bf_descent *descent, workspace *w)
{
    const bf_residuals *r = descent->problem.residuals;
    const double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double shift = numbers[DAMPING] + numbers[DECAY];
    for (int64_t j = 0; j < r->unknowns; j++)
        w->pull[j] = numbers[DECAY] / shift * r->mask[r->active[j]] * theta[r->active[j]];
    double fall = bf_gauss_newton_solve(w->system, shift, w->pull, w->step);
    bf_copy(w->trial, theta, descent->problem.objective->size);
    for (int64_t j = 0; j < r->unknowns; j++) {
        w->trial[r->active[j]] += w->step[j];
        fall -= numbers[DECAY] * r->mask[r->active[j]] * w->step[j] * w->step[j];
    }
    return fall;
}

static void weigh_evidence(bf_descent *descent, const workspace *w, double gamma)
{
    double *numbers = descent->state->numbers, n = descent->problem.residuals->count;
    double size = penalty(descent, 1, descent->state->theta);
    double decay = gamma * n * w->loss / ((n - gamma) * size);
    if (decay >= 0 && decay < 1e12 * n)
        numbers[DECAY] = decay;
    descent->settings.l2 = numbers[DECAY] / n;
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    (void)rate;
    bf_objective *objective = descent->problem.objective;
    workspace *w = descent->scratch;
    const bf_job *job = objective->job;
    double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double n = descent->problem.residuals->count;
    double curvature = bf_gauss_newton_form(w->system, descent->meter, theta);
    double damping = numbers[DAMPING];
    if (!(numbers[DAMPING] > 0))
        numbers[DAMPING] = FIRST_DAMPING * curvature;
    double value = n * w->loss + penalty(descent, numbers[DECAY], theta);
    double first_damping = numbers[DAMPING];

    for (int tries = 1; tries <= MAX_TRIES && bf_ok(job->error) && !bf_stopped(job); tries++) {
        double promised = propose(descent, w);
        bf_may_work(descent->meter, 0, descent->pass / 2);
        double loss =
            promised > 0 ? objective->evaluate(objective, w->trial, batch, NULL).loss : NAN;
        double fall = value - n * loss - penalty(descent, numbers[DECAY], w->trial);
        if (fall > 0) {
            double gamma =
                descent->settings.evidence
                    ? bf_gauss_newton_determined(w->system, numbers[DAMPING] + numbers[DECAY])
                    : 0;
            if (bf_stopped(job))
                break;
            bf_copy(theta, w->trial, objective->size);
            w->loss = loss;
            if (descent->settings.evidence)
                weigh_evidence(descent, w, gamma);
            double quality = 2 * fall / promised - 1;
            numbers[DAMPING] *= fmax(0.25, 1 - quality * quality * quality);
            descent->converged = fall <= TOLERANCE * value;
            return loss;
        }
        numbers[DAMPING] = ldexp(numbers[DAMPING], tries);
    }
    descent->abandoned = bf_stopped(job);
    descent->converged = !descent->abandoned;
    numbers[DAMPING] = descent->abandoned ? damping : first_damping;
    return w->loss;
}

static double epoch_work(const bf_problem_size *p)
{
    double order = fmin(p->unknowns, p->residuals);
    return 2 * p->pass + p->residuals * p->unknowns * (0.65 * order + 30) +
           order * order * (order + 200);
}

const bf_solver bf_lm = {.name = "lm",
                         .needs_residuals = true,
                         .steps = 100,
                         .evidence = true,
                         .epoch_work = epoch_work,
                         .start = start,
                         .step = step};
