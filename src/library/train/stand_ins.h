/* Learns from the user's rows what is to stand in for a blank input. Rows of weight 0 do not
 * count. */
#pragma once

#include "model/columns.h"

/* Lists the inputs that are blank often enough to get a marker. A category gets none, since a blank
 * is one of its values. */
void bf_choose_markers(bf_pool *pool, const bendfit_data *data, bf_categories categories,
                       bf_blanks *blanks);

/* Sets the fills and the draws. A number's fill is its median, and that of a category's input is
 * the share of the rows that have its value. */
void bf_learn_fills(bf_pool *pool, const bendfit_data *data, bf_columns *columns);
