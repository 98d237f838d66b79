/* Order statistics. */
#pragma once

#include <stdint.h>

/* For qsort, on anything that begins with a double. */
int ascending(const void *left, const void *right);

/* Sorts the values. Between two of them, the result is interpolated. */
double quantile(double *values, int64_t count, double fraction);
