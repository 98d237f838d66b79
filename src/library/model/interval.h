/* Conformal prediction intervals (Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018). Of n
 * held-out absolute errors, a new one exceeds the ceil(level (n + 1))-th smallest with probability
 * at most 1 - level. That error is the half-width, in scaled units, so a logarithmic target gets a
 * relative one. At a distance d outside the training inputs it is widened by (1 + 5 d)^2. */
#pragma once

#include "model/score.h"

/* Stores the errors of held-out predictions. With `leverages` the predictions are instead those of
 * a linear smoother on its own rows. Rows of weight 0 do not count. */
bool bf_calibrate(const bf_job *job, bendfit_model *model, const bf_predictions *held_out,
                  const double *leverages);

/* From predictions y at x. */
bool bf_interval(bf_error *error, const bendfit_model *model, const bendfit_matrix *x, double level,
                 const bendfit_buffer *y, const bendfit_buffer *lower, const bendfit_buffer *upper);
