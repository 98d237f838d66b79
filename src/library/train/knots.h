/* Where the inputs' curves may bend. */
#pragma once

#include "engine/bends.h"
#include "train/fit.h"

/* For the fit's scaled training rows, in its pool. Null if `knots` is 0, or on an error. */
const bf_bends *bf_place_knots(const bf_fit *fit, int64_t knots);
