/* The kernels for the inputs' curves. Each lane takes one input. */
#pragma once

#include "simd/layer_arguments.h"
#include "simd/vector.h"

INLINE vec ramp(vec u, const bf_real *start, int64_t span)
{
    return at_most(at_least((u - load(start)) * load(start + span), 0), 1);
}

INLINE void find_curves(const bf_bend_pass *p, int64_t row, int64_t j, int rows)
{
    vec u[4], first[4], second[4];
    for (int i = 0; i < rows; i++) {
        u[i] = load(p->inputs + (row + i) * p->span + j);
        first[i] = second[i] = splat(0);
    }
    for (int64_t at = j; at < 2 * p->knots * p->span; at += 2 * p->span)
        for (int i = 0; i < rows; i++) {
            vec height = ramp(u[i], p->ramps + at, p->span);
            first[i] += height * load(p->heights + at);
            second[i] += height * load(p->heights + at + p->span);
        }
    for (int i = 0; i < rows; i++) {
        store(p->curves + (row + i) * p->pitch + j, first[i]);
        store(p->curves + (row + i) * p->pitch + p->count + j, second[i]);
    }
}

/* The last vector goes first, so that what it spills is written over. */
static void bend(const bf_bend_pass *pass)
{
    for (int64_t j = (pass->count - 1) / LANES * LANES; j >= 0 && pass->count > 0; j -= LANES) {
        int64_t row = 0;
        for (; row + 4 <= pass->rows; row += 4)
            find_curves(pass, row, j, 4);
        for (; row < pass->rows; row++)
            find_curves(pass, row, j, 1);
    }
}

INLINE void add_height_slopes(const bf_bend_pass *p, int64_t at, int64_t j, int knots,
                              bf_real factor, bf_real *sums)
{
    vec first[4], second[4];
    bits own = first_lanes(p->count - j);
    for (int k = 0; k < knots; k++)
        first[k] = second[k] = splat(0);
    for (int64_t i = 0; i < p->rows; i++) {
        vec u = load(p->inputs + i * p->span + j);
        vec one = load(p->curves + i * p->pitch + j),
            other = load(p->curves + i * p->pitch + p->count + j);
        for (int k = 0; k < knots; k++) {
            vec height = ramp(u, p->ramps + at + 2 * p->span * k, p->span);
            first[k] += height * one;
            second[k] += height * other;
        }
    }
    for (int k = 0; k < knots; k++) {
        bf_real *to = sums + at + 2 * p->span * k;
        store(to, load(to) + where(own, factor * first[k]));
        store(to + p->span, load(to + p->span) + where(own, factor * second[k]));
    }
}

static void through_bends(const bf_bend_pass *pass, bf_real factor, bf_real *sums)
{
    for (int64_t j = 0; j < pass->count; j += LANES) {
        int64_t k = 0;
        for (; k + 4 <= pass->knots; k += 4)
            add_height_slopes(pass, 2 * k * pass->span + j, j, 4, factor, sums);
        for (; k < pass->knots; k++)
            add_height_slopes(pass, 2 * k * pass->span + j, j, 1, factor, sums);
    }
}

static void clip(const bf_real *restrict u, const bf_real *restrict centres,
                 const bf_real *restrict gains, bf_real *restrict out, int64_t count)
{
    const bf_real softness = (bf_real)(1.0 / (BF_CLIP * BF_CLIP)), far = 1e9F;
    for (int64_t j = 0; j < count; j += LANES) {
        vec z = at_most(at_least((load(u + j) - load(centres + j)) * load(gains + j), -far), far);
        store(out + j, z / square_root(1 + softness * z * z));
    }
}
