/* The loops of kernels.h. The build defines INSTRUCTIONS as the name of the instruction set. */
#include "simd/kernels.h"

#include "simd/bend_loops.h"
#include "simd/layer_loops.h"

#include <stddef.h>

#define DEFINE_LOOPS(name, function, ...)                                                    \
    static void function##_apply(bf_real *values, int64_t count)                             \
    {                                                                                        \
        apply(function, values, count);                                                      \
    }                                                                                        \
    static bf_real function##_apply_corrected(const bf_correction *correction)               \
    {                                                                                        \
        return apply_corrected(function, *correction);                                       \
    }                                                                                        \
    static void function##_times_slope(const bf_real *values, bf_real *delta, int64_t count) \
    {                                                                                        \
        times_slope(function##_slope, values, delta, count);                                 \
    }                                                                                        \
    static bf_real function##_through_output(const bf_output_pass *pass)                     \
    {                                                                                        \
        return through_output(function##_slope, *pass);                                      \
    }
BF_ACTIVATIONS(DEFINE_LOOPS)

#define TABLE_ROW(name, function, slope, value, bounded, curvature) \
    {name,                                                          \
     slope,                                                         \
     value,                                                         \
     bounded,                                                       \
     function##_apply,                                              \
     function##_apply_corrected,                                    \
     function##_times_slope,                                        \
     function##_through_output,                                     \
     curvature},
static const bf_activation activations[] = {BF_ACTIVATIONS(TABLE_ROW){0}};

static void output(const bf_real *values, int64_t rows, int64_t span, int64_t pitch,
                   const bf_real *weights, bf_real *out)
{
    int64_t i = 0;
    for (; i + 4 <= rows; i += 4, values += 4 * pitch) {
        vec a = splat(0), b = a, c = a, d = a;
        for (int64_t j = 0; j < span; j += LANES) {
            vec weight = load(weights + j);
            a += load(values + j) * weight;
            b += load(values + pitch + j) * weight;
            c += load(values + 2 * pitch + j) * weight;
            d += load(values + 3 * pitch + j) * weight;
        }
        store_totals(out + i, a, b, c, d, weights[span]);
    }
    for (; i < rows; i++, values += pitch) {
        vec sum = splat(0);
        for (int64_t j = 0; j < span; j += LANES)
            sum += load(values + j) * load(weights + j);
        out[i] = total(sum) + weights[span];
    }
}

INLINE void shuffle_places(bf_shuffle shuffle, uint32_t rounds, uint32_t first, uint32_t count,
                           uint32_t *restrict out)
{
    uint32_t past = 0;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = bf_shuffle_once(shuffle, first + i, rounds);
        past |= out[i] >= shuffle.count;
    }
    for (uint32_t i = 0; past && i < count; i++)
        while (out[i] >= shuffle.count)
            out[i] = bf_shuffle_once(shuffle, out[i], rounds);
}

static void shuffled(bf_shuffle shuffle, const uint32_t *items, int64_t first, int64_t count,
                     uint32_t *restrict out)
{
    if (shuffle.bits > BF_SHORT_SIDE_BITS)
        shuffle_places(shuffle, BF_FEW_ROUNDS, (uint32_t)first, (uint32_t)count, out);
    else
        shuffle_places(shuffle, BF_MANY_ROUNDS, (uint32_t)first, (uint32_t)count, out);
    for (int64_t i = 0; items && i < count; i++)
        out[i] = items[out[i]];
}

static void gather(const bf_real *table, int64_t pitch, const uint32_t *rows, int64_t count,
                   bf_real *out)
{
    for (int64_t i = 0; i < count; i++, out += pitch) {
        const bf_real *row = table + rows[i] * pitch;
        int64_t j = 0;
        for (; j + LANES < pitch; j += LANES)
            store(out + j, load(row + j));
        j = pitch > LANES ? pitch - LANES : 0; /* the last vector touches no further line */
        store(out + j, load(row + j));
    }
}

/* The processor follows a long row by itself, once it has seen the start. */
static void fetch(const bf_real *table, int64_t pitch, const uint32_t *rows, int64_t count)
{
    int64_t last = bf_min(pitch, INT64_C(4) * BF_CACHE_LINE) - 1;
    for (int64_t i = 0; i < count; i++) {
        const bf_real *row = table + rows[i] * pitch;
        for (int64_t j = 0; j < last - 1; j += BF_CACHE_LINE)
            __builtin_prefetch(row + j, 0, 2);
        __builtin_prefetch(row + last, 0, 2);
    }
}

/* Unlike memcpy's, these stores are whole vectors, which the next loads can read at once. */
static void copy(const bf_real *from, bf_real *to, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        store(to + i, load(from + i));
        __asm__(""); /* or the compiler would call memcpy */
    }
}

static void outer(const bf_real *left, int64_t rows, const bf_real *right, int64_t columns,
                  bf_real *out)
{
    for (int64_t i = 0; i < rows; i++) {
        vec factor = splat(left[i]);
        for (int64_t j = 0; j < columns; j += LANES)
            store(out + i * columns + j, factor * load(right + j));
    }
}

/* One round moves each lane's lowest bit of place to the top of its vector's number, and the lowest
 * bit of that number to the top of its place. When all bits have moved, the two have swapped. */
INLINE void transpose_square(vec *square)
{
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) {
        vec next[LANES];
        for (int64_t k = 0; k < LANES / 2; k++) {
            next[k] = even_lanes(square[2 * k], square[2 * k + 1]);
            next[k + LANES / 2] = odd_lanes(square[2 * k], square[2 * k + 1]);
        }
        for (int64_t k = 0; k < LANES; k++)
            square[k] = next[k];
    }
}

static void transpose(const bf_real *from, int64_t from_pitch, int64_t rows, int64_t columns,
                      bf_real *to, int64_t to_pitch)
{
    for (int64_t i = 0; i < to_pitch; i += LANES)
        for (int64_t j = 0; j < columns; j += LANES) {
            vec square[LANES];
#pragma GCC unroll 16
            for (int64_t k = 0; k < LANES; k++)
                square[k] = i + k < rows ? load(from + (i + k) * from_pitch + j) : splat(0);
            transpose_square(square);
#pragma GCC unroll 16
            for (int64_t k = 0; k < LANES; k++)
                if (j + k < columns)
                    store(to + (j + k) * to_pitch + i, square[k]);
        }
}

static void combine(bf_real a, const bf_real *x, bf_real b, bf_real *y, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store(y + i, a * load(x + i) + b * load(y + i));
}

static double penalty(const bf_real *theta, const bf_real *mask, bf_real factor, bf_real *gradient,
                      int64_t count)
{
    vec sum = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        vec weight = load(theta + i) * load(mask + i);
        sum += weight * weight;
        if (gradient)
            store(gradient + i, load(gradient + i) + factor * weight);
    }
    return total(sum);
}

static void adam(const bf_adam_step *step, const bf_real *restrict gradient, bf_real *restrict mean,
                 bf_real *restrict square, bf_real *restrict theta, int64_t count)
{
    /* A dead unit's moments would decay into subnormal numbers, on which many processors crawl. */
    const bf_real floor = BF_BY_PRECISION(1e-280, 1e-30F);
    bf_real rate = (bf_real)step->rate, epsilon = (bf_real)step->epsilon,
            kept = (bf_real)(1 - step->shrinking);
    bf_real mean_decay = (bf_real)step->mean_decay, mean_gain = (bf_real)(1 - step->mean_decay);
    bf_real square_decay = (bf_real)step->square_decay,
            square_gain = (bf_real)(1 - step->square_decay);
    for (int64_t i = 0; i < count; i++) {
        bf_real g = gradient[i];
        mean[i] = mean_decay * mean[i] + mean_gain * g + floor - floor;
        square[i] = square_decay * square[i] + (square_gain * g * g + floor);
        theta[i] =
            kept * theta[i] - rate * mean[i] / (BF_BY_PRECISION(sqrt, sqrtf)(square[i]) + epsilon);
    }
}

#ifndef BF_SINGLE
static void bumps(const double *point, int64_t inputs, const double *centres, int64_t pitch,
                  double factor, double *out)
{
    for (int64_t i = 0; i < pitch; i += LANES) {
        vec distance = splat(0);
        for (int64_t j = 0; j < inputs; j++) {
            vec step = load(centres + j * pitch + i) - point[j];
            distance += step * step;
        }
        store(out + i, factor * distance);
    }
    apply(exponential, out, pitch);
}

static bool scale(const double *x, int64_t x_pitch, int64_t rows, int64_t columns,
                  const double *shifts, const double *factors, double largest, double *u,
                  int64_t u_pitch)
{
    vec faults = splat(0);
    bool usable = true;
    for (int64_t i = 0; i < rows; i++, x += x_pitch, u += u_pitch) {
        int64_t j = 0;
        for (; j + LANES <= columns; j += LANES) {
            faults += where(~(bits)(magnitude(load(x + j)) <= largest), splat(1));
            store(u + j, (load(x + j) - load(shifts + j)) * load(factors + j));
        }
        for (; j < columns; j++) {
            usable &= fabs(x[j]) <= largest;
            u[j] = (x[j] - shifts[j]) * factors[j];
        }
        u[columns] = 1;
    }
    return usable && total(faults) == 0;
}
#endif

#define TABLE_NAMED(set)                                                        \
    const bf_kernels bf_kernels_##set = {.name = #set,                          \
                                         .activations = activations,            \
                                         .output = output,                      \
                                         .shuffled = shuffled,                  \
                                         .gather = gather,                      \
                                         .fetch = fetch,                        \
                                         .outer = outer,                        \
                                         .transpose = transpose,                \
                                         .copy = copy,                          \
                                         .combine = combine,                    \
                                         .penalty = penalty,                    \
                                         .adam = adam,                          \
                                         .bend = bend,                          \
                                         .through_bends = through_bends,        \
                                         .clip = clip,                          \
                                         .bumps = BF_BY_PRECISION(bumps, NULL), \
                                         .scale = BF_BY_PRECISION(scale, NULL)}
#define TABLE(name) TABLE_NAMED(name)
TABLE(INSTRUCTIONS);
