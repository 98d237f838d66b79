/* The loops of kernels.h. The build defines INSTRUCTIONS as the name of the instruction set. */
#include "simd/kernels.h"

#include "simd/activations.h"

typedef vec vec_function(vec);

/* Several vectors at a time, because one activation is a long chain of dependent operations. */
INLINE void apply(vec_function *function, double *values, int64_t count)
{
    enum { WAYS = 4, STEP = WAYS * LANES };
    int64_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        vec results[WAYS];
        for (int64_t k = 0; k < WAYS; k++)
            results[k] = function(load(values + i + k * LANES));
        for (int64_t k = 0; k < WAYS; k++)
            store(values + i + k * LANES, results[k]);
    }
    for (; i < count; i += LANES)
        store(values + i, function(load(values + i)));
}

INLINE void times_slope(vec_function *slope, const double *values, double *delta, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store(delta + i, load(delta + i) * slope(load(values + i)));
}

/* Takes `ways` vectors of units down all rows, with their weights and sums in registers. */
INLINE void output_strip(vec_function *slope, bf_output_pass pass, int64_t first, int64_t ways)
{
    vec weights[4], sums[4];
    for (int64_t k = 0; k < ways; k++) {
        weights[k] = load(pass.weights + first + k * LANES);
        sums[k] = splat(0);
    }
    for (int64_t i = 0; i < pass.rows; i++) {
        vec residual = splat(pass.residual[i]);
        for (int64_t k = 0; k < ways; k++) {
            int64_t at = i * pass.pitch + first + k * LANES;
            vec value = load(pass.values + at);
            sums[k] += residual * value;
            store(pass.delta + at, residual * weights[k] * slope(value));
        }
    }
    for (int64_t k = 0; k < ways; k++) {
        int64_t at = first + k * LANES;
        vec real_units = where(first_lanes(pass.units - at), sums[k]);
        store(pass.sums + at, load(pass.sums + at) + pass.factor * real_units);
    }
}

INLINE void through_output(vec_function *slope, bf_output_pass pass)
{
    int64_t span = (pass.units + 7) / 8 * 8, first = 0, lanes = LANES;
    for (; first + 4 * lanes <= span; first += 4 * lanes)
        output_strip(slope, pass, first, 4);
    for (; first + 2 * lanes <= span; first += 2 * lanes)
        output_strip(slope, pass, first, 2);
    if (first < span)
        output_strip(slope, pass, first, 1);
}

#define DEFINE_LOOPS(name, function, ...)                                                  \
    static void function##_apply(double *values, int64_t count)                            \
    {                                                                                      \
        apply(function, values, count);                                                    \
    }                                                                                      \
    static void function##_times_slope(const double *values, double *delta, int64_t count) \
    {                                                                                      \
        times_slope(function##_slope, values, delta, count);                               \
    }                                                                                      \
    static void function##_through_output(const bf_output_pass *pass)                      \
    {                                                                                      \
        through_output(function##_slope, *pass);                                           \
    }
BF_ACTIVATIONS(DEFINE_LOOPS)

#define TABLE_ROW(name, function, slope, value, bounded, curvature) \
    {name,                                                          \
     slope,                                                         \
     value,                                                         \
     bounded,                                                       \
     function##_apply,                                              \
     function##_times_slope,                                        \
     function##_through_output,                                     \
     curvature},
static const bf_activation activations[] = {BF_ACTIVATIONS(TABLE_ROW){0}};

INLINE void output_rows(const double *values, int64_t ways, int64_t span, int64_t pitch,
                        const double *weights, double *out)
{
    vec sums[4] = {{0}};
    for (int64_t j = 0; j < span; j += LANES)
        for (int64_t k = 0; k < ways; k++)
            sums[k] += load(values + k * pitch + j) * load(weights + j);
    for (int64_t k = 0; k < ways; k++)
        out[k] = weights[span] + total(sums[k]);
}

static void output(const double *values, int64_t rows, int64_t span, int64_t pitch,
                   const double *weights, double *out)
{
    int64_t i = 0;
    for (; i + 4 <= rows; i += 4)
        output_rows(values + i * pitch, 4, span, pitch, weights, out + i);
    for (; i < rows; i++)
        output_rows(values + i * pitch, 1, span, pitch, weights, out + i);
}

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

static void gather(const double *table, int64_t pitch, const uint32_t *rows, int64_t count,
                   double *out)
{
    for (int64_t i = 0; i < count; i++, out += pitch) {
        const double *row = table + rows[i] * pitch;
        int64_t j = 0;
        for (; j + LANES < pitch; j += LANES)
            store(out + j, load(row + j));
        j = pitch > LANES ? pitch - LANES : 0; /* the last vector touches no further line */
        store(out + j, load(row + j));
    }
}

/* The processor follows a long row by itself, once it has seen the start. */
static void fetch(const double *table, int64_t pitch, const uint32_t *rows, int64_t count)
{
    int64_t last = (pitch < 32 ? pitch : 32) - 1;
    for (int64_t i = 0; i < count; i++) {
        const double *row = table + rows[i] * pitch;
        for (int64_t j = 0; j < last - 1; j += 8)
            __builtin_prefetch(row + j, 0, 2);
        __builtin_prefetch(row + last, 0, 2);
    }
}

/* Unlike memcpy's, these stores are whole vectors, which the next loads can read at once. */
static void copy(const double *from, double *to, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        store(to + i, load(from + i));
        __asm__(""); /* or the compiler would call memcpy */
    }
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

static void outer(const double *left, int64_t rows, const double *right, int64_t columns,
                  double *out)
{
    for (int64_t i = 0; i < rows; i++) {
        vec factor = splat(left[i]);
        for (int64_t j = 0; j < columns; j += LANES)
            store(out + i * columns + j, factor * load(right + j));
    }
}

static void combine(double a, const double *x, double b, double *y, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store(y + i, a * load(x + i) + b * load(y + i));
}

static double penalty(const double *theta, const double *mask, double factor, double *gradient,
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

static void adam(const bf_adam_step *step, const double *restrict gradient, double *restrict mean,
                 double *restrict square, double *restrict theta, int64_t count)
{
    /* A dead unit's moments would decay into subnormal numbers, on which many processors crawl. */
    const double floor = 1e-280;
    bf_adam_step s = *step;
    for (int64_t i = 0; i < count; i++) {
        double g = gradient[i];
        mean[i] = s.mean_decay * mean[i] + (1 - s.mean_decay) * g + floor - floor;
        square[i] = s.square_decay * square[i] + ((1 - s.square_decay) * g * g + floor);
        theta[i] -= s.rate * mean[i] / (sqrt(square[i]) + s.epsilon);
    }
}

#define TABLE_NAMED(set)                                             \
    const bf_kernels bf_kernels_##set = {.name = #set,               \
                                         .activations = activations, \
                                         .output = output,           \
                                         .bumps = bumps,             \
                                         .shuffled = shuffled,       \
                                         .gather = gather,           \
                                         .fetch = fetch,             \
                                         .outer = outer,             \
                                         .copy = copy,               \
                                         .scale = scale,             \
                                         .combine = combine,         \
                                         .penalty = penalty,         \
                                         .adam = adam}
#define TABLE(name) TABLE_NAMED(name)
TABLE(INSTRUCTIONS);
