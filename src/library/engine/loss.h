/* The losses: how far a row's outputs f are from its targets y, if its weight is w. Every user
 * takes the mean over the outputs too, so a loss of the whole row counts once for each output. */
#pragma once

#include "engine/samples.h"

typedef struct bf_loss {
    const char *name;
    bool classes; /* the outputs are logits, and the targets 1 for the row's class and else 0 */
    double (*of_row)(const bf_real *f, const bf_real *y, int64_t outputs, bf_real w);
    /* Writes the slope for each of these rows and outputs, and returns the sum of the values.
     * Outputs and slopes have rows `pitch` apart, and may be the same. */
    double (*over_rows)(const bf_samples *samples, const bf_real *x, int64_t rows,
                        const bf_real *outputs, int64_t pitch, bf_real *slopes);
    /* For Gauss-Newton, at a weight of 1. Half the loss's curvature is taken to be
     * sum_k (roots_k)^2 d_k d_k', where d_k picks output k, less for classes the mean output under
     * the probabilities. Half its gradient is sum_k residuals_k roots_k d_k. */
    void (*as_squares)(const bf_real *f, const bf_real *y, int64_t outputs, bf_real *roots,
                       bf_real *residuals);
} bf_loss;

extern const bf_loss bf_squared_loss, bf_huber_loss, bf_cross_entropy_loss, bf_spread_loss;

/* The losses that a user can name, in the order of the option's values; null past the last. */
const bf_loss *bf_named_loss(int index);

/* Any loss; null for an unknown name. */
const bf_loss *bf_find_loss(const char *name);

/* Writes p = exp(f) / sum exp(f), which may replace f. */
void bf_softmax(const bf_real *f, int64_t count, bf_real *p);
