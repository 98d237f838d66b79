/* The arguments of the loops in layer_loops.h and bend_loops.h that take many. */
#pragma once

#include "base/real.h"

#include <stdint.h>

/* The way back through a single output's layer. For unit j and row i it sets
 *     delta[i, j] = residual[i] * weights[j] * act'(i, j)
 *     sums[j] += factor * sum_i residual[i] * values[i, j]
 * and returns the sum of the residuals. `delta` may be `values`, and `sums` may be `weights`. */
typedef struct bf_output_pass {
    const bf_real *values, *residual, *weights;
    bf_real *delta, *sums;
    bf_real factor;
    int64_t rows, units, pitch;
} bf_output_pass;

/* One row's activations, from sums that still lack some terms. For unit j it sets
 *     values[j] = act(values[j] + sum_i factors[i] * terms[i, j])
 * and returns what the kernel `output` would, or 0 if `weights` is null. */
typedef struct bf_correction {
    bf_real *values;
    const bf_real *factors, *terms, *weights;
    int64_t count, span, pitch;
} bf_correction;

/* A soft clip stays within this many deviations. */
#define BF_CLIP 3

/* Two curves of each of `count` inputs. For each knot, `ramps` has a row of starts and one of
 * slopes, and `heights` a row for each curve; those rows and the inputs' are `span` long. A row of
 * `curves` is every first curve and then every second one, and has room for a further vector. */
typedef struct bf_bend_pass {
    const bf_real *inputs, *ramps, *heights;
    bf_real *curves;
    int64_t rows, count, knots, span, pitch;
} bf_bend_pass;
