/* The loops of bf_activation. They are compiled anew for each activation, so they make no calls. */
#pragma once

#include "base/size.h"
#include "simd/activations.h"
#include "simd/layer_arguments.h"

typedef vec vec_function(vec);

/* Several vectors at a time, because one activation is a long chain of dependent operations. */
enum { WAYS = 4, STRIP = WAYS * LANES };

INLINE void apply(vec_function *function, bf_real *values, int64_t count)
{
    int64_t i = 0;
    for (; i + STRIP <= count; i += STRIP) {
        vec results[WAYS];
        for (int64_t k = 0; k < WAYS; k++)
            results[k] = function(load(values + i + k * LANES));
        for (int64_t k = 0; k < WAYS; k++)
            store(values + i + k * LANES, results[k]);
    }
    for (; i < count; i += LANES)
        store(values + i, function(load(values + i)));
}

/* A lone row has only its own vectors to overlap, so it takes as many as the registers hold. */
enum { ROW_WAYS = sizeof(vec) == 64 ? 8 : WAYS, ROW_STRIP = ROW_WAYS * LANES };

/* Returns these units' part of the output, by lanes. */
INLINE vec corrected_strip(vec_function *function, bf_correction c, int64_t first, int64_t ways)
{
    vec sums[ROW_WAYS], outputs[2] = {splat(0), splat(0)};
    for (int64_t k = 0; k < ways; k++)
        sums[k] = load(c.values + first + k * LANES);
    for (int64_t i = 0; i < c.count; i++)
        for (int64_t k = 0; k < ways; k++)
            sums[k] += c.factors[i] * load(c.terms + i * c.pitch + first + k * LANES);
#pragma GCC unroll 8
    for (int64_t k = 0; k < ways; k++)
        sums[k] = function(sums[k]);
    for (int64_t k = 0; k < ways; k++)
        store(c.values + first + k * LANES, sums[k]);
    if (!c.weights)
        return splat(0);
    for (int64_t k = 0; k < ways; k++)
        outputs[k % 2] += sums[k] * load(c.weights + first + k * LANES);
    return outputs[0] + outputs[1];
}

INLINE bf_real apply_corrected(vec_function *function, bf_correction c)
{
    vec output = splat(0);
    int64_t first = 0;
    for (; first + ROW_STRIP <= c.span; first += ROW_STRIP)
        output += corrected_strip(function, c, first, ROW_WAYS);
#pragma GCC unroll 8
    for (int64_t ways = 1; ways < ROW_WAYS; ways++) /* so that each count is a constant */
        if (first + ways * LANES == c.span)
            output += corrected_strip(function, c, first, ways);
    return c.weights ? total(output) + c.weights[c.span] : 0;
}

INLINE void times_slope(vec_function *slope, const bf_real *values, bf_real *delta, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store(delta + i, load(delta + i) * slope(load(values + i)));
}

INLINE void output_row(vec_function *slope, const bf_output_pass *pass, int64_t row, int64_t first,
                       int64_t ways, const vec *weights, vec *sums)
{
    vec residual = splat(pass->residual[row]);
    for (int64_t k = 0; k < ways; k++) {
        int64_t at = row * pass->pitch + first + k * LANES;
        vec value = load(pass->values + at);
        sums[k] += residual * value;
        store(pass->delta + at, residual * (weights[k] * slope(value)));
    }
}

/* Takes `ways` vectors of units down all rows, with their weights and sums in registers. Returns
 * the sum of the residuals. A lone sum would keep each row waiting for the last, so it gets a twin.
 */
INLINE bf_real output_strip(vec_function *slope, bf_output_pass pass, int64_t first, int64_t ways)
{
    vec weights[WAYS], sums[WAYS];
    for (int64_t k = 0; k < ways; k++) {
        weights[k] = load(pass.weights + first + k * LANES);
        sums[k] = splat(0);
    }
    bf_real residuals = 0;
    int64_t i = 0;
    if (ways == 1) {
        vec twin = splat(0);
        for (; i + 1 < pass.rows; i += 2) {
            residuals += pass.residual[i] + pass.residual[i + 1];
            output_row(slope, &pass, i, first, 1, weights, sums);
            output_row(slope, &pass, i + 1, first, 1, weights, &twin);
        }
        sums[0] += twin;
    }
    for (; i < pass.rows; i++) {
        residuals += pass.residual[i];
        output_row(slope, &pass, i, first, ways, weights, sums);
    }
    for (int64_t k = 0; k < ways; k++) {
        int64_t at = first + k * LANES;
        if (at + LANES > pass.units)
            sums[k] = where(first_lanes(pass.units - at), sums[k]);
        store(pass.sums + at, load(pass.sums + at) + pass.factor * sums[k]);
    }
    return residuals;
}

INLINE bf_real output_strips(vec_function *slope, bf_output_pass pass)
{
    int64_t span = bf_padded(pass.units), first = 0;
    for (; first + STRIP < span; first += STRIP)
        output_strip(slope, pass, first, WAYS);
    switch ((span - first) / LANES) {
    case 1:
        return output_strip(slope, pass, first, 1);
    case 2:
        return output_strip(slope, pass, first, 2);
    case 3:
        return output_strip(slope, pass, first, 3);
    default:
        return output_strip(slope, pass, first, WAYS);
    }
}

INLINE bf_real through_output(vec_function *slope, bf_output_pass pass)
{
    if (pass.rows > 1)
        return output_strips(slope, pass);
    pass.rows = 1; /* as a constant, which leaves a lone row no loops over rows */
    return output_strips(slope, pass);
}
