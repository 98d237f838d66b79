/* Targets of very different noise. One loss over all of them would see only the noisy ones, so each
 * kind gets an automatic choice of its own, and the model is the sum of those. */
#pragma once

#include "choose/folds.h"
#include "choose/look.h"

/* False, having done nothing, if the targets are alike or must share one network. */
bool bf_choose_by_noise(const bf_folds *folds, const bf_look *look);
