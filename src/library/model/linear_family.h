/* f(u) = sum_t theta_t term_t(u), as a core. */
#pragma once

#include "model/basis.h"
#include "model/core.h"

typedef struct bf_linear {
    bf_basis basis;
    int64_t terms;
    double *coefficients; /* like theta, but in the user's units */
} bf_linear;

extern const bf_family bf_linear_family;

/* With parameters of 0. */
bool bf_core_as_linear(bf_pool *pool, bf_core *core, bf_basis_choice choice);

/* Null if the core is something else. */
const bf_linear *bf_linear_of(const bf_core *core);
