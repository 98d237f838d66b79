/* Brings rows to a tile, in their own order or shuffled, and compares outputs with their targets.
 * Each thread has a feed of its own. */
#pragma once

#include "engine/samples.h"
#include "linalg/blas.h"
#include "simd/kernels.h"

typedef struct bf_feed {
    const bf_rows *rows;
    const bf_kernels *kernels;
    /* The numbers of the rows at some places of one shuffle. */
    uint32_t *numbers, key;
    bf_range known;
} bf_feed;

/* For ranges of at most `most` rows. */
bf_feed bf_feed_new(const bf_job *job, bf_pool *pool, const bf_rows *rows, int64_t most);

/* The rows where they lie or, if they are scattered, copied into `room`. */
bf_operand bf_feed_rows(bf_feed *feed, bf_shuffle shuffle, bf_range places, double *room);

/* Asks memory for one half, 0 or 1, of some shuffled rows that will be wanted soon: the processor
 * drops requests that come too thick. Places past the end are passed over. */
void bf_feed_ahead(bf_feed *feed, bf_shuffle shuffle, bf_range places, int half);

/* Writes weight * (output - target) for each row and output, and returns the weighted sum of
 * squares. Outputs and residuals have rows `pitch` apart, and may be the same. */
static inline double bf_residuals(const bf_samples *samples, const double *x, int64_t rows,
                                  const double *outputs, int64_t pitch, double *residuals)
{
    double squares = 0;
    for (int64_t k = 0; k < samples->outputs; k++) {
        const double *row = x;
        for (int64_t i = 0, at = k; i < rows; i++, at += pitch, row += samples->pitch) {
            double error = outputs[at] - bf_targets(samples, row)[k];
            double weighted = bf_weight(samples, row) * error;
            residuals[at] = weighted;
            squares += weighted * error;
        }
    }
    return squares;
}
