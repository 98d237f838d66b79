/* A network's loss as a sum of squares, for Gauss-Newton. With the loss's slope s and curvature c
 * at an output f, the residual is s / sqrt(2 c), and its derivatives are sqrt(c / 2) times f's. */
#pragma once

#include "engine/gradient.h"

/* Null on an error. */
bf_residuals *bf_network_residuals(bf_pool *pool, bf_network_loss of);
