/* A one-layer network's square errors in the known slopes, as further residuals of its loss. The
 * loss becomes the mean over both kinds. */
#pragma once

#include "engine/gradient.h"

/* Wraps the problem's objective, which then takes only whole batches, and its residuals, if any. */
void bf_add_slope_loss(bf_pool *pool, bf_network_loss of, bf_problem *problem);
