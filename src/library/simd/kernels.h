/* Element-wise kernels. kernels.c is compiled for each instruction set and precision, and one of
 * the resulting tables is chosen at run time. */
#pragma once

#include "base/random.h"
#include "base/real.h"
#include "simd/layer_arguments.h"

#include <stdbool.h>

/* The activations: name, function in activations.h, slope at 0, value at 0, whether it is bounded,
 * and its curvature function, or 0 if it has kinks. */
#define BF_ACTIVATIONS(X)                                          \
    X("sigmoid", sigmoid, 0.25, 0.5, true, sigmoid_curvature)      \
    X("hard-sigmoid", hard_sigmoid, 0.25, 0.5, true, 0)            \
    X("tanh", hyperbolic, 1, 0, true, hyperbolic_curvature)        \
    X("relu", relu, 1, 0, false, 0)                                \
    X("softplus", softplus, 0.5, 0.693, false, softplus_curvature) \
    X("identity", identity, 1, 0, false, identity_curvature)

/* Counts are multiples of BF_LANES. Slopes are found from the activation's value. */
typedef struct bf_activation {
    const char *name;
    double slope_at_zero, value_at_zero;
    bool bounded;
    void (*apply)(bf_real *values, int64_t count);
    bf_real (*apply_corrected)(const bf_correction *correction);
    void (*times_slope)(const bf_real *values, bf_real *delta, int64_t count);
    bf_real (*through_output)(const bf_output_pass *pass);
    double (*curvature)(double value); /* act'' / act'; null if it has kinks */
} bf_activation;

typedef struct bf_adam_step {
    double rate, epsilon; /* with the bias corrections folded in */
    double mean_decay, square_decay;
    double shrinking; /* the part of each parameter that it loses */
} bf_adam_step;

typedef struct bf_kernels {
    const char *name;
    const bf_activation *activations;
    /* out[i] = weights[span] + values[i, :span] . weights[:span] */
    void (*output)(const bf_real *values, int64_t rows, int64_t span, int64_t pitch,
                   const bf_real *weights, bf_real *out);
    /* The items at places first, first + 1, ... of a shuffled list; a null list is 0, 1, ... */
    void (*shuffled)(bf_shuffle shuffle, const uint32_t *items, int64_t first, int64_t count,
                     uint32_t *out);
    /* Copies the chosen rows; may read and write up to one vector past their ends. */
    void (*gather)(const bf_real *table, int64_t pitch, const uint32_t *rows, int64_t count,
                   bf_real *out);
    /* Starts to bring the chosen rows into cache. */
    void (*fetch)(const bf_real *table, int64_t pitch, const uint32_t *rows, int64_t count);
    /* out[i, j] = left[i] * right[j]; may read and write up to one vector past their ends. */
    void (*outer)(const bf_real *left, int64_t rows, const bf_real *right, int64_t columns,
                  bf_real *out);
    /* to[j, i] = from[i, j]. Rows of both are whole vectors, and those of `to` end in zeros. */
    void (*transpose)(const bf_real *from, int64_t from_pitch, int64_t rows, int64_t columns,
                      bf_real *to, int64_t to_pitch);
    void (*copy)(const bf_real *from, bf_real *to, int64_t count);
    /* y = a x + b y */
    void (*combine)(bf_real a, const bf_real *x, bf_real b, bf_real *y, int64_t count);
    /* Returns |mask theta|^2 and, unless it is null, adds factor * mask * theta to gradient. */
    double (*penalty)(const bf_real *theta, const bf_real *mask, bf_real factor, bf_real *gradient,
                      int64_t count);
    void (*adam)(const bf_adam_step *step, const bf_real *gradient, bf_real *mean, bf_real *square,
                 bf_real *theta, int64_t count);
    /* curve = sum over the knots of height * clamp((input - start) * slope, 0, 1) */
    void (*bend)(const bf_bend_pass *pass);
    /* With a result's derivatives by the curves in their place, adds factor times those by the
     * heights. */
    void (*through_bends)(const bf_bend_pass *pass, bf_real factor, bf_real *sums);
    /* out = z / sqrt(1 + (z / BF_CLIP)^2), where z = (u - centres) * gains; may read and write up
     * to one vector past the ends. */
    void (*clip)(const bf_real *u, const bf_real *centres, const bf_real *gains, bf_real *out,
                 int64_t count);

    /* Only models need these, so they are null in single precision. */

    /* out[i] = exp(factor * |point - centres[:, i]|^2), for i below `pitch` */
    void (*bumps)(const double *point, int64_t inputs, const double *centres, int64_t pitch,
                  double factor, double *out);
    /* Sets u = (x - shifts) * factors, followed by a 1, for each row; `x` may be `u`. Returns
     * whether every x is at most `largest` in size. */
    bool (*scale)(const double *x, int64_t x_pitch, int64_t rows, int64_t columns,
                  const double *shifts, const double *factors, double largest, double *u,
                  int64_t u_pitch);
} bf_kernels;

/* Instruction sets, slowest first; null past the last. */
const char *bf_instructions_name(int index);

/* Null if this processor lacks the instruction set. */
const bf_kernels *bf_kernels_for(int index);
const bf_kernels *bf_best_kernels(void);

/* Null past the last. */
const char *bf_activation_name(int index);

/* -1 if there is none of this name. */
int bf_find_activation(const char *name);
