/* The automatic choice, which docs/methods.md explains:
 *     folds -> baseline -> candidates -> race -> blend or refit -> calibrate -> report. */
#pragma once

#include "train/fit.h"

bool bf_fit_automatically(const bf_fit *fit);
