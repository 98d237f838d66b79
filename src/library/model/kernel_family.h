/* f(u) = sum_i theta_i exp(-|v - centre_i|^2 / (2 bandwidth^2)), as a core. v is u or, if the model
 * has warps, each input bent and stretched by its own. With components, those sums are
 * their scores, and a last linear step mixes the outputs from them. The parameters are centres x
 * sums, and then any components x outputs. */
#pragma once

#include "model/core.h"

/* v = gain log(s), where s = 1 + bend (u - low) factor. Once s falls below half of its least value
 * in the training range, v goes on straight, at the gentlest slope that it has in that range. */
typedef struct bf_warp {
    double low, factor, bend, gain;
} bf_warp;

/* Coordinate j of centre i is values[j * pitch + i]. */
typedef struct bf_centres {
    double bandwidth;
    int64_t inputs, count, pitch;
    double *values;
    bf_warp *warps;     /* null, or one for each input */
    int64_t components; /* or 0 */
} bf_centres;

extern const bf_family bf_kernel_family;

/* With parameters of 0, and a copy of the warps. Returns the centres, to be placed, or null. */
bf_centres *bf_core_as_kernel(bf_pool *pool, bf_core *core, int64_t count, double bandwidth,
                              const bf_warp *warps, int64_t components);

/* The components or, without any, the outputs. */
int64_t bf_kernel_sums(const bf_core *core);

/* The weight of centre i in an output. */
double bf_kernel_weight(const bf_core *core, int64_t i, int64_t output);

/* Input j's dv / du or, for the second derivative, the slope of that. */
double bf_warp_slope(const bf_centres *centres, int64_t j, double u, bool second);

void bf_place_centre(const bf_centres *centres, int64_t i, const double *u);

/* Writes v, and `pitch` values: each bump's height at u. */
void bf_bumps(const struct bf_kernels *kernels, const bf_centres *centres, const double *u,
              double *v, double *out);

/* Each bump's height at each centre, as count x count. `v` is room for one centre. */
void bf_kernel_matrix(const struct bf_kernels *kernels, const bf_centres *centres, double *v,
                      double *matrix);
