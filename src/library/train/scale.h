/* The scaling of a fit's columns and samples. */
#pragma once

#include "train/fit.h"

/* It is learnt from the training rows, unless the fit is resumed. Any derivatives are scaled too,
 * and checked against the values. */
bool bf_scale_fit(bf_fit *fit);
