/* Principal components of many targets. */
#pragma once

#include "train/fit.h"

/* Gives the fit's samples components, if they have many targets without derivatives, and a few
 * components hold all of them but noise. False on an error. */
bool bf_find_components(bf_fit *fit);

/* Gives other samples with the same targets the same components, which may be null. */
void bf_share_components(bf_pool *pool, const bf_components *components, bf_samples *samples);
