/* The smallest network that keeps the bound of the option "max-error". */
#pragma once

#include "train/fit.h"

/* From a fit that is not yet scaled. If no network keeps the bound, the error says how near one
 * came. */
bool bf_fit_within_bound(bf_fit *fit);
