/* The kernel model that the user has named. */
#pragma once

#include "train/tuning.h"

enum { BF_TUNING_ROWS = 256, BF_RETUNING_ROWS = 512, BF_KERNEL_ROWS = 4096 };

/* For a tuning: the ridge that the option "l2" stands for, or NaN. */
double bf_named_ridge(const bf_fit *fit);

/* The same tuning on more of these rows, if there are more. */
bf_tuning bf_retune(const bf_fit *fit, const bf_rows *rows, const bf_tuning *tuning, double ridge);

/* The tuning is not read if the user named a bandwidth. */
bool bf_fit_kernel(const bf_fit *fit, const bf_tuning *first);
