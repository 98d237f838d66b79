/* The linear systems of Levenberg-Marquardt. With the Jacobian J of the residuals r, a shift s and
 * a pull u, the step is
 *     -(J'J + s)^-1 (J'r + s u)  =  -J' (JJ' + s)^-1 (r - J u) - u.
 * The first form sums J'J over tiles of rows. The second, the dual, is used when there are fewer
 * residuals than unknowns; J is then smaller than J'J would be. */
#pragma once

#include "base/meter.h"
#include "optim/objective.h"

/* A loss that near theta is the mean square of `count` residuals, `per_row` to a row. They depend
 * on the entries active[0..unknowns) of theta. */
typedef struct bf_residuals {
    const bf_job *job;
    double count;
    int64_t rows, per_row, tile_rows, unknowns;
    const int64_t *active;
    const double *mask; /* as for a penalty */
    bool may_round;     /* J'J may be summed from products in single precision */
    double variance;    /* of a residual, if the loss implies it; else 0 */
    /* To be called once for each theta. */
    void (*prepare)(struct bf_residuals *self, const double *theta);
    /* For at most `tile_rows` rows, writes a line for each residual: its derivatives, then itself.
     * If `bare`, a line has only the residual, and theta need not be prepared. */
    void (*linearise)(struct bf_residuals *self, int seat, const double *theta, bf_range rows,
                      bool bare, double *lines, int64_t pitch);
} bf_residuals;

typedef struct bf_gauss_newton bf_gauss_newton;

/* Null, with an error that gives the bytes needed, if the problem is too large. */
bf_gauss_newton *bf_gauss_newton_new(bf_residuals *residuals, bf_pool *pool);

/* Linearises at theta, and returns the mean of the diagonal of J'J. The meter also serves the calls
 * below. After each of them, its results mean nothing if the job is stopped. `single` asks for
 * single precision, and needs residuals that allow it; the dual form ignores it. */
double bf_gauss_newton_form(bf_gauss_newton *system, bf_meter *meter, const double *theta,
                            bool single);

/* Writes the step, and returns the fall in |r + J step|^2 + 2 s u'step that it promises; NaN if
 * the shift is too small for the factorisation. */
double bf_gauss_newton_solve(bf_gauss_newton *system, double shift, const double *pull,
                             double *step);

/* Adds to the last step a second one, with the same J and factor, for the residuals at `trial`,
 * where that step has led. */
void bf_gauss_newton_correct(bf_gauss_newton *system, double shift, const double *pull,
                             const double *trial, double *step);

/* The trace of J'J (J'J + s)^-1 for the last solve: how many parameters the data determine. */
double bf_gauss_newton_determined(bf_gauss_newton *system, double shift);
