/* The losses: how far an output f is from its target y, in a row of weight w. */
#pragma once

#include "engine/samples.h"

typedef bf_real bf_loss_function(bf_real f, bf_real y, bf_real w);

typedef struct bf_loss {
    const char *name;
    bf_loss_function *value, *slope, *curvature; /* the last two by f */
    /* Writes the slope for each of these rows and outputs, and returns the sum of the values.
     * Outputs and slopes have rows `pitch` apart, and may be the same. */
    double (*over_rows)(const bf_samples *samples, const bf_real *x, int64_t rows,
                        const bf_real *outputs, int64_t pitch, bf_real *slopes);
} bf_loss;

extern const bf_loss bf_squared_loss, bf_spread_loss;

/* Null for an unknown name. */
const bf_loss *bf_find_loss(const char *name);
