/* Levenberg-Marquardt on S + decay |w|^2, where S is the sum of squares of n residuals and w the
 * penalised weights. The damping follows Nielsen (1999). With the evidence (MacKay 1992),
 *     decay = gamma S / ((n - gamma) |w|^2),
 * where S / (n - gamma) stands for the residuals' variance, unless that is known. Gamma counts the
 * parameters that the data determine. It is taken from the damped factor, which is at hand and
 * keeps gamma below n; the damping fades as the fit converges.
 *
 * A close fit lies in a narrow, curved valley, which a straight step soon leaves. A step that falls
 * short of its promise is therefore corrected, with the same Jacobian and factor, for the residuals
 * at its end (Fan 2012). That costs little, and allows far longer steps. */
#include "base/matrix.h"
#include "optim/penalty.h"
#include "optim/solver.h"

#include <math.h>

enum { MAX_TRIES = 16, MAX_CORRECTIONS = 4 };
/* Parts of the promised fall: one that needs no correction, and what a correction must gain for
 * another to follow. */
static const double GOOD_FALL = 0.9, LEAST_GAIN = 0.1;
static const double FIRST_DAMPING = 0.1, TOLERANCE = 1e-11;

/* Below this loss the damping and the decay would be lost in the rounding of a float J'J. */
static const double LEAST_SINGLE_LOSS = 1e-3;

/* The state's numbers. */
enum { DAMPING, DECAY };

typedef struct workspace {
    bf_gauss_newton *system;
    double *pull, *step, *trial, *corrected;
    double loss;
} workspace;

/* The loss at a trial, and how far the penalised sum has fallen there. */
typedef struct result {
    double loss, fall;
} result;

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
    w->corrected = bf_doubles(pool, objective->size);
    if (!bf_ok(pool->error))
        return;
    w->loss = objective->evaluate(objective, descent->state->theta, objective->all, NULL).loss;
    if (!descent->settings.evidence)
        descent->state->numbers[DECAY] = descent->settings.l2 * residuals->count;
}

/* Finds the step for the present damping, and returns the fall that it promises. */
static double propose(const bf_descent *descent, workspace *w)
{
    const bf_residuals *r = descent->problem.residuals;
    const double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double shift = numbers[DAMPING] + numbers[DECAY];
    for (int64_t j = 0; j < r->unknowns; j++)
        w->pull[j] = numbers[DECAY] / shift * r->mask[r->active[j]] * theta[r->active[j]];
    double fall = bf_gauss_newton_solve(w->system, shift, w->pull, w->step);
    for (int64_t j = 0; j < r->unknowns; j++)
        fall -= numbers[DECAY] * r->mask[r->active[j]] * w->step[j] * w->step[j];
    return fall;
}

/* Writes theta plus the step to `trial`. `value` is the penalised sum at theta. */
static result take_step(const bf_descent *descent, const workspace *w, double value, double *trial)
{
    bf_objective *objective = descent->problem.objective;
    const bf_residuals *r = descent->problem.residuals;
    bf_copy(trial, descent->state->theta, objective->size);
    for (int64_t j = 0; j < r->unknowns; j++)
        trial[r->active[j]] += w->step[j];
    bf_may_work(descent->meter, 0, descent->pass / 2);
    double loss = objective->evaluate(objective, trial, objective->all, NULL).loss;
    return (result){loss, value - r->count * loss -
                              penalty(descent, descent->state->numbers[DECAY], trial)};
}

/* Leaves in w->trial the best of the step and its corrections. */
static result follow(const bf_descent *descent, workspace *w, double value, double promised)
{
    const double *numbers = descent->state->numbers;
    result best = take_step(descent, w, value, w->trial);
    double gain = INFINITY;
    for (int i = 0; i < MAX_CORRECTIONS && best.fall < GOOD_FALL * promised &&
                    gain > LEAST_GAIN * promised && !bf_stopped(descent->problem.objective->job);
         i++) {
        bf_gauss_newton_correct(w->system, numbers[DAMPING] + numbers[DECAY], w->pull, w->trial,
                                w->step);
        result next = take_step(descent, w, value, w->corrected);
        if ((gain = next.fall - best.fall) > 0) {
            best = next;
            bf_copy(w->trial, w->corrected, descent->problem.objective->size);
        }
    }
    return best;
}

static void weigh_evidence(bf_descent *descent, const workspace *w, double gamma)
{
    double *numbers = descent->state->numbers, n = descent->problem.residuals->count;
    double size = penalty(descent, 1, descent->state->theta);
    double known = descent->problem.residuals->variance;
    double decay = known > 0 ? gamma * known / size : gamma * n * w->loss / ((n - gamma) * size);
    if (decay >= 0 && decay < 1e12 * n)
        numbers[DECAY] = decay;
    descent->settings.l2 = numbers[DECAY] / n;
}

/* Returns the mean curvature. */
static double linearise(const bf_descent *descent, const workspace *w)
{
    const double *theta = descent->state->theta;
    if (descent->problem.residuals->may_round && w->loss > LEAST_SINGLE_LOSS) {
        double curvature = bf_gauss_newton_form(w->system, descent->meter, theta, true);
        if (isfinite(curvature)) /* unscaled rows can overflow a float */
            return curvature;
    }
    return bf_gauss_newton_form(w->system, descent->meter, theta, false);
}

static double step(bf_descent *descent, bf_batch batch, double rate)
{
    (void)batch;
    (void)rate;
    bf_objective *objective = descent->problem.objective;
    workspace *w = descent->scratch;
    const bf_job *job = objective->job;
    double *theta = descent->state->theta, *numbers = descent->state->numbers;
    double n = descent->problem.residuals->count;
    double curvature = linearise(descent, w);
    double damping = numbers[DAMPING];
    if (!(numbers[DAMPING] > 0))
        numbers[DAMPING] = FIRST_DAMPING * curvature;
    double value = n * w->loss + penalty(descent, numbers[DECAY], theta);
    double first_damping = numbers[DAMPING];

    for (int tries = 1; tries <= MAX_TRIES && bf_ok(job->error) && !bf_stopped(job); tries++) {
        double promised = propose(descent, w);
        result found = promised > 0 ? follow(descent, w, value, promised) : (result){NAN, NAN};
        if (found.fall > 0) {
            double gamma =
                descent->settings.evidence
                    ? bf_gauss_newton_determined(w->system, numbers[DAMPING] + numbers[DECAY])
                    : 0;
            if (bf_stopped(job))
                break;
            bf_copy(theta, w->trial, objective->size);
            w->loss = found.loss;
            if (descent->settings.evidence)
                weigh_evidence(descent, w, gamma);
            double quality = 2 * found.fall / promised - 1;
            numbers[DAMPING] *= fmax(0.25, 1 - quality * quality * quality);
            descent->converged = found.fall <= TOLERANCE * value;
            return found.loss;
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
    return 4 * p->pass + p->residuals * p->unknowns * (0.65 * order + 60) +
           order * order * (order + 200);
}

const bf_solver bf_lm = {.name = "lm",
                         .needs_residuals = true,
                         .steps = 100,
                         .evidence = true,
                         .epoch_work = epoch_work,
                         .start = start,
                         .step = step};
