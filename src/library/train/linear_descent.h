/* A linear model under a loss that least squares cannot solve: logistic regression, or Huber's.
 * L-BFGS minimises the mean loss plus l2 times the squares of all weights but the constant's. */
#pragma once

#include "engine/samples.h"
#include "model/basis.h"
#include "model/model.h"

/* To convergence, with the model's coefficients and report. If the model has a core already, that
 * is on the same basis, and is the start. */
bool bf_descend_fully(const bf_job *job, bendfit_model *model, bf_basis_choice choice,
                      const bf_rows *rows, double l2);

/* On the plain basis, and only as far as a baseline's held-out error can tell. */
bool bf_descend_roughly(const bf_job *job, bendfit_model *model, const bf_rows *rows, double l2);

/* An estimate of its multiply-adds. */
double bf_rough_descent_work(const bf_rows *rows);
