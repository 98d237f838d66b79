/* The steps of the automatic choice, for targets that are fitted together. */
#pragma once

#include "choose/folds.h"
#include "train/tuning.h"

/* Gives the fit's model its core, report and intervals. */
void bf_choose(const bf_folds *folds, const bf_tuning *tuning);
