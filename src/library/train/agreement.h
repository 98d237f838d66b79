/* Whether derivatives agree with the values. The checks pass a fit that has none, and refuse by
 * name a column that is clearly wrong. */
#pragma once

#include "train/fit.h"

/* From the scaled rows alone. */
bool bf_check_agreement(const bf_fit *fit);

typedef struct bf_row_pair {
    int64_t from, to;
} bf_row_pair;

/* swaps.c: the part of that which looks for one target's columns in a wrong order, from near rows.
 */
bool bf_check_order(const bf_fit *fit, const bf_row_pair *pairs, int64_t count, int64_t target);

/* misfit.c: from the finished model, which sees more if its held-out error is small. */
bool bf_check_misfit(const bf_fit *fit);
