/* The lists of columns that flags take, such as "depth,2,4-203". */
#pragma once

#include "table/dialect.h"

/* The columns' indices, as ints, in the order written and with any repeats. Each of the flag's
 * `values`, which may be null, is a name, or a list with commas of names, places and ranges of
 * places. Places count from 1, and a column's name wins over any other reading. After an error the
 * array is incomplete, but never null. */
GArray *read_column_list(const dialect *d, const char *flag, char *const *values, GError **error);
