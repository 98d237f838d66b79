/* Wild cells: the rare values that lie many times the range of the rest away from all others. */
#pragma once

#include "model/columns.h"

/* Returns a row for each: its row in the user's data, its column, and its value there. Sets each
 * such row of the samples in `wild`. */
bendfit_matrix bf_find_wild_cells(bf_pool *pool, const bf_samples *samples,
                                  const bf_columns *columns, const bendfit_data *data, bool *wild);
