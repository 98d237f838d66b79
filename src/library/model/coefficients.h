/* Parameters in the user's units. */
#pragma once

#include "model/model.h"

/* If the model has coefficients, sets them from its parameters plus `correction`, which may be
 * null. Going from Chebyshev form to powers cancels digits, so the sum is kept in extended
 * precision. */
void bf_find_coefficients(bf_error *error, const bendfit_model *model, const double *correction);

/* A network layer's weights and biases, with the scaling folded into the first and the last. */
void bf_read_layer(const bendfit_model *model, int layer, const bendfit_buffer *weights);
