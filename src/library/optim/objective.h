/* What a solver minimises: a function of a flat vector, which is a mean over rows. */
#pragma once

#include "base/pool.h"
#include "base/processes.h"
#include "base/random.h"

/* A range of the objective's rows, in their own order or, if its count is not 0, the shuffle's.
 * `divisor` is the number that the sum of their losses is divided by. */
typedef struct bf_batch {
    bf_shuffle shuffle;
    int64_t first, count;
    double divisor;
} bf_batch;

typedef struct bf_value {
    double loss, total; /* without and with the penalties */
} bf_value;

/* The vector has `size` entries, a multiple of BF_LANES. Some are padding, which stays 0. */
typedef struct bf_objective {
    const bf_job *job;
    int64_t size;
    bf_batch all;
    /* The gradient, which may be null, is that of the total, and has room for size + 1. */
    bf_value (*evaluate)(struct bf_objective *self, const bf_real *theta, bf_batch batch,
                         bf_real *gradient);
} bf_objective;
