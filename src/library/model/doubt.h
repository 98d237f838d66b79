/* A Gaussian process's own doubt, for an amplitude of 1: the deviation of a new row at u,
 *     sqrt(1 + ridge - k(u)' (K + ridge)^-1 k(u)).
 * It is taken from some of the centres, spread as widely as can be, so that its cost is bounded. */
#pragma once

#include "model/kernel_family.h"
#include "model/predict.h"

enum { BF_DOUBT_CENTRES = 512 };

/* Of a kernel core's first `centres` centres. `chosen` gets the numbers of those that it keeps. */
bool bf_doubt_of(const bf_job *job, bf_pool *pool, const bf_core *kernel, int64_t centres,
                 double ridge, int64_t *chosen, bf_doubt *doubt);

/* Writes the deviation at each row. */
void bf_doubt_at(const bf_job *job, const bf_doubt *doubt, const bf_rows *rows, double *deviations);

/* Writes at deviations[chosen[i]] what centre i's would be if it were left out. */
void bf_doubt_left_out(bf_error *error, const bf_doubt *doubt, const int64_t *chosen,
                       double *deviations);

json_t *bf_encode_doubt(const bf_doubt *doubt);
bool bf_decode_doubt(bf_pool *pool, json_t *object, int64_t inputs, bf_doubt *doubt);
