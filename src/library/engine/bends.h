/* What a network may do to its inputs ahead of the first layer. Some inputs each feed two learnt
 * curves, which are sums of hard sigmoids, or ramps, of that input alone. Every input is also
 * softly clipped. The first layer reads all first curves, all second curves, and the clipped
 * inputs. */
#pragma once

#include "base/pool.h"
#include "simd/kernels.h"

enum { BF_MOST_KNOTS = 256 };

/* The part that is not learnt. */
typedef struct bf_bends {
    int64_t knots, count;
    const int64_t *inputs; /* the `count` that have curves */
    const double *ramps;   /* count x knots pairs of a start and a slope; a slope of 0 is no ramp */
    const double *clips;   /* a centre and a gain for every input */
} bf_bends;

/* The same, as a network holds it. It has no knots if there are no bends. */
typedef struct bf_bend_layer {
    bf_bends plan;
    int64_t span, pitch; /* of a row of the bent inputs, and of a tile's row of features */
    int64_t heights;     /* their offset in theta, where they lie as in a bf_bend_pass */
    bf_real *ramps, *centres, *gains;
} bf_bend_layer;

/* Where the height of a ramp in a curve lies in theta. */
static inline int64_t bf_height_at(const bf_bend_layer *layer, int64_t knot, int64_t curve)
{
    int64_t count = layer->plan.count;
    return layer->heights + (2 * knot + curve / count) * layer->span + curve % count;
}

/* Copies the plan's arrays, and lays them out for the kernels. False on an error. */
bool bf_lay_out_bends(bf_pool *pool, bf_bend_layer *layer, int64_t inputs);
