/* Conformal prediction intervals (Lei, G'Sell, Rinaldo, Tibshirani and Wasserman 2018). A held-out
 * error's score is its size over the size that was expected of it,
 *     the target's scale * exp(spread(u, f)) * doubt(u),
 * where the spread is a small network of the scaled inputs and prediction. Of n scores, a new one
 * exceeds the ceil(level (n + 1))-th smallest with probability at most 1 - level. That score times
 * the expected size is the half-width, in scaled units, so a logarithmic target gets a relative
 * one. At a distance d outside the training inputs it is widened by (1 + 5 d)^2. A row's blanks add
 * to its square that of a normal error with the variance of blank_spread.h. */
#pragma once

#include "model/score.h"

enum { BF_MOST_SCORES = 999 };

/* From predictions y at x. */
void bf_interval(const bf_job *job, const bendfit_model *model, const bendfit_matrix *x,
                 double level, const bendfit_buffer *y, const bendfit_buffer *lower,
                 const bendfit_buffer *upper);

json_t *bf_encode_bands(const bendfit_model *model);
void bf_decode_bands(bendfit_model *model, const json_t *array);
