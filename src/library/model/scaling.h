/* Learning each column's scaling from samples, and applying it to them. */
#pragma once

#include "engine/samples.h"

typedef enum bf_scale {
    BF_SCALE_STANDARD, /* mean 0, deviation 1 */
    BF_SCALE_RANGE,    /* to [-1, 1] */
    BF_SCALE_NONE,
    BF_SCALE_MAGNITUDE, /* into [-1, 1] with no shift, for a model without intercept */
} bf_scale;

/* Sets each column's shift, scale and range. */
void bf_learn_scaling(const bf_job *job, const bf_rows *rows, bf_scale inputs, bf_scale targets,
                      bendfit_column *columns);

/* Widens each column's range to hold these rows. */
void bf_widen_ranges(const bf_job *job, const bf_rows *rows, bendfit_column *columns);

/* Scales samples whose logarithms are taken. */
bool bf_scale_samples(const bf_job *job, const bendfit_column *columns, bf_samples *samples);
