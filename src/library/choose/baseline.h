/* The linear model, which every candidate has to beat, and how two sets of predictions compare. */
#pragma once

#include "choose/folds.h"

/* Its predictions for the held-out rows of as many folds as the budget allows. Where it is found by
 * descent, the fit's model gets the first fold's core to go on from, so that a stop leaves it no
 * worse than was reported. */
bf_predictions bf_linear_baseline(const bf_folds *folds);

/* Those of `all` that are for rows which `some` has too. */
bf_predictions bf_predictions_for(const bf_fit *fit, const bf_predictions *all,
                                  const bf_rows *some);

/* Mean losses on the rows that both have. */
typedef struct bf_comparison {
    double own, other;
    double uncertainty; /* the standard error of their difference; infinite for very few rows */
} bf_comparison;

/* The first loss is multiplied by the handicap. */
bf_comparison bf_compare(const bf_fit *fit, const bf_predictions *own, const bf_predictions *other,
                         double handicap);
