/* The linear model, which every candidate has to beat. */
#pragma once

#include "choose/folds.h"

/* Its predictions for the held-out rows of all folds, fold by fold. */
bf_predictions bf_linear_baseline(const bf_folds *folds);

/* Those for some of these rows, which come in the same order. */
bf_predictions bf_predictions_for(const bf_fit *fit, const bf_predictions *all,
                                  const bf_rows *some);

/* Whether the loss, times a handicap, is less than the baseline's on the same rows by more than one
 * standard error of the difference. */
bool bf_clearly_better(const bf_fit *fit, const bf_predictions *own, const bf_predictions *baseline,
                       double handicap);
