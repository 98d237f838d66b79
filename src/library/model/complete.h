/* Copies of the user's data that have no blanks. Data that needs no change is not copied. */
#pragma once

#include "model/columns.h"

bool bf_has_blank(const bendfit_matrix *matrix, int64_t row);

/* With the markers among the inputs and, if `fill` allows, the blanks filled. */
bendfit_data bf_completed(bf_pool *pool, const bf_columns *columns, const bendfit_data *data,
                          bool fill);

/* With some known value of its column for each blank input. With `drop` also for each blank target,
 * and a row that had a blank gets the weight 0. */
bendfit_data bf_without_blanks(bf_pool *pool, const bendfit_data *data, bool drop);
