/* A penalty wraps an objective, and makes it ridged = inner + l2 |weights|^2. With sparsity it is
 *     sqrt(ridged) + sparsity * (0.15 |weights|^2 + the sum of the groups' lengths),
 * which needs a gradient. The lengths drive useless groups to 0, and the root makes one strength
 * suit any level of noise (Belloni, Chernozhukov and Wang 2011). */
#pragma once

#include "optim/objective.h"

typedef struct bf_penalty {
    double l2, sparsity;
    const bf_real *mask;        /* 1 for the entries that are weights, and 0 for the rest */
    int64_t groups, group_size; /* the vector begins with the groups */
} bf_penalty;

/* Null on an error. */
bf_objective *bf_with_penalty(bf_pool *pool, bf_objective *inner, bf_penalty penalty);

/* l2 |weights|^2, whose gradient is added to `gradient` unless that is null. */
double bf_ridge(const bf_objective *objective, double l2, const bf_real *mask, const bf_real *theta,
                bf_real *gradient);
