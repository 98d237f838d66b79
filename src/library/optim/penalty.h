/* Penalties, each of which wraps an objective. A mask has 1 for the entries that bear the penalty,
 * which are called the weights, and 0 for the rest. Both return null on an error. */
#pragma once

#include "optim/objective.h"

/* inner + l2 |weights|^2. */
bf_objective *bf_with_ridge(bf_pool *pool, bf_objective *inner, double l2, const double *mask);

/* sqrt(inner) + strength * (0.15 |weights|^2 + the sum of the groups' lengths), where the vector
 * begins with the groups. The lengths drive useless groups to 0, and the root makes one strength
 * suit any level of noise (Belloni, Chernozhukov and Wang 2011). It needs a gradient. */
bf_objective *bf_with_sparsity(bf_pool *pool, bf_objective *inner, double strength,
                               const double *mask, int64_t groups, int64_t group_size);

/* l2 |weights|^2, whose gradient is added to `gradient` unless that is null. */
double bf_ridge(const bf_objective *objective, double l2, const double *mask, const double *theta,
                double *gradient);
