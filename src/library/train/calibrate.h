/* Scores for a model's intervals, from held-out errors. */
#pragma once

#include "model/interval.h"

/* Up to so many targets each have a band. More share one, so that the model stays small. */
enum { BF_FEW_TARGETS = 8 };

/* Makes the bands, and scores them. `sizes` is what each row's errors are expected to be in
 * proportion to; it may be null, and a row whose size is about 0 does not count. */
bool bf_calibrate(const bf_job *job, bendfit_model *model, const bf_predictions *held_out,
                  const double *sizes);

/* Scores one band anew. */
void bf_score_band(const bf_job *job, bf_band *band, const bf_predictions *held_out,
                   const double *sizes);

/* The root of the mean square score. */
double bf_typical_score(const bf_band *band);

/* For a deviation that is known from this many rows, raises the scores to at least the quantiles
 * of Student's t. A band that is too short for a 99% interval is lengthened with them. */
void bf_raise_scores(bf_pool *pool, bf_band *band, double deviation, double rows);
