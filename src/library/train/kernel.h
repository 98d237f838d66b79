/* Kernel ridge regression with one bandwidth. */
#pragma once

#include "train/fit.h"

bool bf_fit_kernel(const bf_fit *fit);
