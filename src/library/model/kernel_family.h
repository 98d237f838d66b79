/* f(u) = sum_i theta_i exp(-|u - centre_i|^2 / (2 bandwidth^2)), as a core. */
#pragma once

#include "model/core.h"

/* Input j of centre i is values[j * pitch + i]. */
typedef struct bf_centres {
    double bandwidth;
    int64_t count, pitch;
    double *values;
} bf_centres;

extern const bf_family bf_kernel_family;

/* With parameters of 0. Returns the centres, to be filled in, or null. */
bf_centres *bf_core_as_kernel(bf_pool *pool, bf_core *core, int64_t count, double bandwidth);

/* Writes `pitch` values: each bump's height at u. */
void bf_bumps(const struct bf_kernels *kernels, const bf_centres *centres, int64_t inputs,
              const double *u, double *out);
